package matrix

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/cclgen/cclgen/internal/base/exit"
)

// result is what the matrix reads of a harness's --json object.
type result struct {
	Verdict  Verdict
	Error    string
	GPUs     *int
	Failures []struct{ Message string }
	Time     *struct{ Median float64 } `json:"time_us"`
	Check    bool
	Network  *struct{ Name, Provider, Fault string }
	Launcher string
	DataPath string `json:"data_path"`

	text json.RawMessage
}

// findResults also returns the other lines. A launcher may tag lines and add its own.
func findResults(stdout string) (results []result, rest string) {
	others := &ends{each: outputKept}
	for line := range strings.Lines(stdout) {
		var r result
		if start := strings.Index(line, `{"verdict"`); start >= 0 {
			r.text = json.RawMessage(strings.TrimSpace(line[start:]))
		}
		if json.Unmarshal(r.text, &r) == nil && slices.Contains(verdicts, r.Verdict) {
			results = append(results, r)
		} else {
			_, _ = others.Write([]byte(line))
		}
	}
	return results, others.String()
}

// judge gives a pass only for one PASS together with exit code 0.
func (m *Matrix) judge(e *Entry, ended ending) {
	results, rest := findResults(ended.stdout)
	e.Output = rest + ended.stderr
	switch {
	case ended.startErr != nil:
		e.end(Error, exit.Environment, "cannot start: "+ended.startErr.Error())
	case ended.late:
		e.end(Hang, exit.Fail, fmt.Sprintf("still running after %v, and was stopped; if it is only slow, raise --limit", m.Limit))
	case len(results) == 0:
		e.end(Error, exit.Fail, "ended with no verdict ("+ended.status+")")
	case len(results) > 1 && results[0].Verdict == Pass:
		e.end(Error, exit.Environment, fmt.Sprintf("%d processes each gave a verdict, so they did not run as one job; "+
			"choose a launcher that --launcher knows", len(results)))
	default:
		e.Result = results[0].text
		m.adopt(e, results[0], ended)
		e.Detail = results[0].withLauncher(e.Detail)
	}
}

func (m *Matrix) adopt(e *Entry, r result, ended ending) {
	reason := r.Error
	if reason == "" && len(r.Failures) > 0 {
		reason = r.Failures[0].Message
	}
	switch {
	case m.ranAlone(e, r):
		e.end(Error, exit.Environment, fmt.Sprintf("the harness found no launcher, and ran all ranks in one process (%s); "+
			"give --launch a command that starts a process for each rank, such as 'mpirun -np %s'", r.Verdict, RanksPlaceholder))
	case r.Verdict == Pass && ended.code != 0:
		e.end(Error, exit.Fail, "passed, but then ended badly ("+ended.status+")")
	case r.Verdict == Pass:
		e.end(Pass, 0, r.summary())
	case r.Verdict == Error && r.GPUs != nil && *r.GPUs < e.Ranks && len(m.Launch) == 0:
		e.end(Skip, 0, reason)
	case r.Verdict == Error && (ended.code == exit.BadInput || ended.code == exit.Environment):
		e.end(Error, ended.code, reason)
	case r.Verdict == NoVerdict:
		e.end(NoVerdict, exit.NoVerdict, reason)
	default:
		e.end(r.Verdict, exit.Fail, reason)
	}
}

func (r result) summary() string {
	text := "no findings"
	if !r.Check && r.Time != nil {
		text = fmt.Sprintf("median %.1f us", r.Time.Median)
	}
	if n := r.Network; n != nil {
		text += ", network " + strings.TrimSuffix(n.Name+"/"+n.Provider, "/")
		if n.Fault != "" {
			text += "\nlikely environment fault: " + n.Fault
		}
	}
	return text
}
