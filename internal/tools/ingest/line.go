package ingest

import (
	"regexp"
	"strings"
)

var (
	// Colours, and Open MPI's tags, which also land in the middle of a row.
	decoration = regexp.MustCompile(`\x1b\[[0-9;]*[A-Za-z]|(?:\[[^\[\]]*\d+,\d+\])+<std(?:out|err)>:`)
	linePrefix = regexp.MustCompile(`^(?:\s*(?:` + strings.Join([]string{
		`\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:[\d:.,]+(?:Z|[+-][\d:]+)?:?`, // time stamps
		`\w{3} \w{3} [ \d]\d [\d:]{8} \d{4}`,
		`[\w.-]+:(?:\s|$)`,    // srun --label, pdsh
		`\[[^\]]*\]:?`,        // MPICH's -prepend-rank, torchrun, kubectl
		`\([^)]*\)`,           // Ray
		`[A-Za-z][\w.-]* +\|`, // docker compose
		`>`,
	}, "|") + `))+`)
	// The lines that are known behind any prefix.
	headerStart = regexp.MustCompile(`# +(?:nThread \d|Rank +\d|size +count|Out of bounds values|Collective test )|rccl-tests: `)
	// srun --unbuffered --label repeats its label for each piece of a row.
	innerLabel = regexp.MustCompile(`\s\d+:\s`)
	// The library's own messages, which start with host:pid:tid.
	libraryMessage = regexp.MustCompile(`(?:\[\d{4}-[^\]]*\] )?(\S*):\d+:\d+ \[-?\d+\] (?:\S+ )*?NCCL (?:INFO|WARN|TRACE|CALL)\b(.*)`)

	// What a test says as it gives up, and what launchers and shells say of one that died.
	testFailure   = regexp.MustCompile(`(\S*): (Test (?:\w+ failure|timeout)\b.*)`)
	launchFailure = regexp.MustCompile(`(?:slurmstepd\S*|srun): error: .*(?:CANCELLED|[Kk]ill|Exited|fault|Aborted|Terminated|Memory).*|` +
		`(?:mpirun|mpiexec|prterun) (?:noticed|detected) that .*|BAD TERMINATION OF .*|(?:Segmentation fault|Bus error|Aborted) +\(core dumped\)`)
)

// logLine is a line of a log, taken apart.
type logLine struct {
	text    string // the test's own, without its # and with single spaces
	comment bool   // it had the #
	message string // of the library
	failure string
	byTest  bool // the test itself reported the failure
}

// splitLine needs the hosts, because one that opens a message may be glued to a column.
func splitLine(text string, hosts []string) (line logLine) {
	if strings.ContainsAny(text, "\x1b<") {
		text = decoration.ReplaceAllString(text, " ")
	}
	cutAt := func(at []int) string {
		said := strings.TrimSpace(text[at[4]:])
		text = text[:at[0]] + beforeHost(text[at[2]:at[3]], hosts)
		return said
	}
	if at := matchWith(libraryMessage, text, "NCCL "); at != nil {
		line.message = cutAt(at)
	}
	if at := matchWith(testFailure, text, ": Test "); at != nil {
		line.failure, line.byTest = cutAt(at), true
	} else if at := launchFailure.FindStringIndex(text); at != nil {
		text, line.failure = text[:at[0]], strings.TrimSpace(text[at[0]:])
	}
	if at := headerStart.FindStringIndex(text); at != nil {
		text = text[at[0]:]
	} else {
		text = innerLabel.ReplaceAllString(linePrefix.ReplaceAllString(text, ""), " ")
	}
	text = strings.Join(strings.Fields(strings.ReplaceAll(text, "|", " ")), " ")
	line.text = strings.TrimLeft(text, `\# `) // Markdown escapes a #
	line.comment = line.text != text
	return line
}

// matchWith spares most lines a slow search.
func matchWith(pattern *regexp.Regexp, text, mark string) []int {
	if !strings.Contains(text, mark) {
		return nil
	}
	return pattern.FindStringSubmatchIndex(text)
}

var figureBeforeLetter = regexp.MustCompile(`^(N/A|-?[\d.]+)[A-Za-z]`)

// beforeHost gives what a host's name was glued to.
func beforeHost(glued string, hosts []string) string {
	host := ""
	for _, known := range hosts {
		if strings.HasSuffix(glued, known) && len(known) > len(host) {
			host = known
		}
	}
	if host != "" {
		return strings.TrimSuffix(glued, host)
	}
	if match := figureBeforeLetter.FindStringSubmatch(glued); match != nil {
		return match[1]
	}
	return ""
}
