package matrix

import (
	"encoding/json"
	"fmt"
	"strings"
	"unicode"

	"github.com/cclgen/cclgen/internal/base/exit"
)

// Verdict is how an entry ended.
type Verdict string

// The verdicts.
const (
	Pass  Verdict = "PASS"
	Fail  Verdict = "FAIL"
	Hang  Verdict = "HANG"
	Skip  Verdict = "SKIP"
	Error Verdict = "ERROR"

	NoVerdict Verdict = "NO VERDICT" // nothing was wrong, but too little could be judged
)

var verdicts = []Verdict{Pass, Fail, Hang, Skip, Error, NoVerdict}

const (
	linesShown   = 12
	columnsShown = 600
)

// Entry is one recipe on one rank count with one worker count.
type Entry struct {
	Recipe  string          `json:"recipe"`
	Ranks   int             `json:"ranks"`
	Workers int             `json:"workers"`
	Verdict Verdict         `json:"verdict"`
	Detail  string          `json:"detail"` // the reason, or a pass's figures
	Seconds float64         `json:"seconds"`
	Command []string        `json:"command,omitempty"`
	Output  string          `json:"output,omitempty"`
	Result  json.RawMessage `json:"result,omitempty"` // the harness's own object

	code int // what a command with only this entry would exit with
}

func (e *Entry) end(verdict Verdict, code int, detail string) {
	if verdict == Skip {
		code = 0
	}
	e.Verdict, e.code, e.Detail = verdict, code, strings.TrimSpace(detail)
}

// Name tells the entries of a recipe apart.
func (e *Entry) Name() string { return fmt.Sprintf("ranks=%d workers=%d", e.Ranks, e.Workers) }

// Text is the entry's line, then the rest of its reason. A process with no verdict shows its output.
func (e *Entry) Text() string {
	lines := strings.Split(e.Detail, "\n")
	if output := strings.TrimSpace(e.Output); e.Result == nil && output != "" {
		lines = append(lines, strings.Split(output, "\n")...)
	}
	if more := len(lines) - linesShown; more > 1 {
		lines = append(lines[:linesShown], fmt.Sprintf("and %d more lines, which --json and --junit have", more))
	}
	lines[0] = fmt.Sprintf("%-5s %s %s: %s", e.Verdict, e.Recipe, e.Name(), lines[0])
	for i, line := range lines {
		lines[i] = fmt.Sprintf("%.*s", columnsShown, strings.Map(printable, line))
	}
	return strings.Join(lines, "\n      ") + "\n"
}

// printable keeps a name or a crash's output from steering the terminal.
func printable(r rune) rune {
	if unicode.IsControl(r) && r != '\t' {
		return ' '
	}
	return r
}

// Report is all entries, in the order of their running.
type Report struct{ Entries []*Entry }

func (r *Report) totals() map[Verdict]int {
	totals := map[Verdict]int{}
	for _, verdict := range verdicts {
		totals[verdict] = 0
	}
	for _, e := range r.Entries {
		totals[e.Verdict]++
	}
	return totals
}

// ExitCode is the lowest of the entries' codes other than 0. A matrix in which nothing ran is no pass.
func (r *Report) ExitCode() int {
	code := 0
	for _, e := range r.Entries {
		if e.code != 0 && (code == 0 || e.code < code) {
			code = e.code
		}
	}
	if code == 0 && r.totals()[Pass] == 0 {
		return exit.Environment
	}
	return code
}

// Summary is the closing line.
func (r *Report) Summary() string {
	totals := r.totals()
	var counts []string
	for _, verdict := range verdicts {
		if verdict != NoVerdict || totals[verdict] > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", totals[verdict], verdict))
		}
	}
	text := strings.Join(counts, ", ")
	if totals[Skip] == len(r.Entries) {
		text += "; nothing ran, which is not a pass"
	}
	return text + "\n"
}

// MarshalJSON adds the totals, and the worst verdict as that of the whole.
func (r *Report) MarshalJSON() ([]byte, error) {
	totals, worst := r.totals(), Skip
	for _, verdict := range []Verdict{Pass, NoVerdict, Error, Hang, Fail} {
		if totals[verdict] > 0 {
			worst = verdict
		}
	}
	return json.Marshal(struct {
		Verdict Verdict         `json:"verdict"`
		Totals  map[Verdict]int `json:"totals"`
		Entries []*Entry        `json:"entries"`
	}{worst, totals, r.Entries})
}
