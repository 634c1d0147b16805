//go:build !cuda && !hip

package harness

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/cclgen/cclgen/internal/harness/cases"
	"github.com/cclgen/cclgen/internal/harness/oracle"
	"github.com/cclgen/cclgen/internal/program"
	"github.com/cclgen/cclgen/internal/testing/testkernel"
)

var withCases = testkernel.Define("probe", fmt.Sprintf(`cases:
  loud:    {a: {scale: 100}}
  holes:   {grad: {constant: nan, lone: true}}
  wrong:   {fault: %d}
  broken:  {fault: %d}
  padding: false`, testkernel.WrongValue, testkernel.VendorError))

func runCases(args string) (code int, text string) {
	var out bytes.Buffer
	return Main(withCases, strings.Fields(args+" --iters 1 --warmup 0"), &out, &out), out.String()
}

func TestCasesFollowTheOrdinaryCalls(t *testing.T) {
	t.Chdir(t.TempDir())
	writeInputs(t, f32("grad", 2, 4), f32("a", 2), f32("b", 2))
	for _, c := range []struct {
		args string
		code int
		want string
	}{
		{"--case all", 1, `^FAIL .*got 1000.*in call 5\); this was case wrong \(fault: 6\), which --case wrong runs without the other cases\n`},
		{"--case wrong --json", 1, `in call 3(?s).*"failed_case":"wrong"`},
		{"--case broken", 1, `^ERROR .*someCall.*this was case broken`},
		{"--case all --param fault=7", 1, `in call 2\)\n`},
		{"--case loud,holes", 0, `^PASS .*checked all 16 (?s).*\n  cases: loud, holes\n`},
		{"--case loud --case holes --workers 2 --json", 0, `"cases":\[{"name":"loud","inputs":"a: {scale: 100}","calls":1},{"name":"holes"`},
		{"--case none", 0, `slowest rank\n  sizes`},
		{"--inputs in", 0, `slowest rank\n  sizes`},
		{"--inputs in --case loud", 0, `cases: loud\n`},
		{"--case lod", 2, `no case "lod"; use one of loud, holes, wrong, broken, all, none\n`},
		{"--case large", 2, `no step calls for it.*: loud, holes, wrong, broken;`},
		{"--case padding", 2, `the recipe turns it off`},
		{"--case none,loud", 2, `none goes with no other`},
	} {
		code, text := runCases(c.args)
		assert.Equal(t, c.code, code, c.args)
		assert.Regexp(t, c.want, text, c.args)
	}
}

func TestCasesThatAreLeftOutAreNamed(t *testing.T) {
	first, second, third := &cases.Case{Name: "first", Calls: 3}, &cases.Case{Name: "second", Calls: 1}, &cases.Case{Name: "third", Calls: 1}
	j := &job{manifest: &program.Manifest{Program: &program.Program{}}}
	j.further.kinds, j.further.calls = []*cases.Case{first, second, third}, []laterCall{{kind: first}, {kind: second}, {kind: third}}
	var r casesReport
	r.recordCases(j, []result{{CaseCalls: 2, Ways: oracle.NewTally(j.manifest.Program).Ways()}})
	assert.Equal(t, "  cases: first, second\n  note:  left out for time or memory: 2 more calls of first, third; --case all runs every case\n", r.casesText())
}

func TestTheRestSaysHowEachElementWasScreened(t *testing.T) {
	var rank result
	rank.add(0, "y", oracle.Report{Total: 10, Screened: 7, ByPeer: 7})
	rank.add(0, "y", oracle.Report{Total: 10, Screened: 5})
	r := report{Verdict: "PASS", Elements: totalOf([]result{rank, rank}).coverage()}
	assert.Regexp(t, `14 elements were only held against the generated .*\n.* 10 elements were only screened`, r.restText())
}
