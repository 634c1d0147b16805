package diag

import (
	"strings"
	"unicode/utf8"

	"github.com/agext/levenshtein"
)

const maxListed = 48 // more than there are ops

// Near returns the choice that name is most likely a misspelling of, or "".
func Near(name string, choices []string) string {
	name = strings.ToLower(name)
	// A third of the letters may be wrong, so that one short name is never taken for another.
	best, limit := "", (utf8.RuneCountInString(name)+1)/3
	for _, choice := range choices {
		if d := distance(name, strings.ToLower(choice), limit); d <= limit {
			best, limit = choice, d-1
		}
	}
	return best
}

// distance is the edit distance where that is at most limit, with one swap of neighbours as 1.
func distance(a, b string, limit int) int {
	if len(a)-len(b) > limit || len(b)-len(a) > limit {
		return limit + 1
	}
	for i := 0; len(a) == len(b) && i+1 < len(a); i++ {
		if a[i] != b[i] {
			if a[i] == b[i+1] && a[i+1] == b[i] && a[i+2:] == b[i+2:] {
				return 1
			}
			break
		}
	}
	return levenshtein.Distance(a, b, nil)
}

// Suggest sets the fix for an unknown name: the near choice, or else all of them.
func (e *Error) Suggest(name string, choices []string) {
	switch near := Near(name, choices); {
	case near != "":
		e.Fix("did you mean %q?", near)
	case len(choices) > maxListed:
		e.Fix("use one of %s, ...", strings.Join(choices[:maxListed], ", "))
	case len(choices) == 0:
		e.Fix("declare it first")
	default:
		e.Fix("use one of %s", strings.Join(choices, ", "))
	}
}
