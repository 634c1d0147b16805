package matrix

import (
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/cclgen/cclgen/internal/base/exit"
)

// RanksPlaceholder stands for an entry's rank count in a launcher's command.
const RanksPlaceholder = "{ranks}"

const (
	mostCounts   = 1024
	largestCount = 1 << 16
)

// ParseCounts reads a list such as 1,2,4-8. It keeps the order and drops repeats.
func ParseCounts(list string) ([]int, error) {
	var counts []int
	for item := range strings.SplitSeq(list, ",") {
		from, to, isRange := strings.Cut(item, "-")
		if !isRange {
			to = from
		}
		first, errFirst := strconv.Atoi(strings.TrimSpace(from))
		last, errLast := strconv.Atoi(strings.TrimSpace(to))
		if errFirst != nil || errLast != nil || first < 1 || first > last || last > largestCount {
			return nil, fmt.Errorf("%q is neither a number from 1 to %d nor a rising range; write a list such as 1,2,4-8",
				item, largestCount)
		}
		for n := first; n <= last; n++ {
			if !slices.Contains(counts, n) {
				counts = append(counts, n)
			}
			if len(counts) > mostCounts {
				return nil, fmt.Errorf("give at most %d numbers", mostCounts)
			}
		}
	}
	return counts, nil
}

// SplitWords splits a command at spaces. Quotes and backslashes protect them, and nothing is expanded.
func SplitWords(command string) ([]string, error) {
	var words []string
	var quote rune
	inWord, escaped := false, false
	for _, r := range command {
		if !inWord && !unicode.IsSpace(r) {
			words, inWord = append(words, ""), true
		}
		switch {
		case escaped:
			words[len(words)-1] += string(r)
			escaped = false
		case r == '\\' && quote != '\'':
			escaped = true
		case quote != 0 && r == quote:
			quote = 0
		case quote == 0 && (r == '\'' || r == '"'):
			quote = r
		case quote == 0 && unicode.IsSpace(r):
			inWord = false
		default:
			words[len(words)-1] += string(r)
		}
	}
	if quote != 0 || escaped {
		return nil, errors.New("a quote is not closed, or a backslash comes last")
	}
	if len(words) == 0 {
		return nil, errors.New("give a command, such as 'mpirun -np " + RanksPlaceholder + "'")
	}
	return words, nil
}

// ParseLaunch reads the value of --launch, whose program must be there.
func ParseLaunch(command string) ([]string, error) {
	words, err := SplitWords(command)
	if err != nil {
		return nil, fmt.Errorf("--launch %q: %w", command, err)
	}
	if _, err := exec.LookPath(words[0]); err != nil {
		return nil, exit.Unfit(fmt.Errorf("--launch: %q: %w; install it, or give its path", words[0], errors.Unwrap(err)))
	}
	return words, nil
}
