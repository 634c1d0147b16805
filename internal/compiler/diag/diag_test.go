package diag_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cclgen/cclgen/internal/compiler/diag"
	"github.com/cclgen/cclgen/internal/program"
)

func TestErrorsAreSortedAndShownOnce(t *testing.T) {
	r := diag.NewReporter("r.yaml", "é:\tb\nc: \x1b[2J\n")
	require.NoError(t, r.Err())
	_ = r.Errorf(program.Pos{Line: 2, Column: 1}, "second \x1b")
	r.Errorf(program.Pos{Line: 1, Column: 4}, "first").Fix("mend %s", "it")
	_ = r.Errorf(program.Pos{Line: 1, Column: 4}, "first")
	assert.EqualError(t, r.Err(), `r.yaml:1:4: first
    é: b
       ^
  fix: mend it
r.yaml:2:1: second ?
    c: ?[2J
    ^`)
}

func TestLongReportsAreCut(t *testing.T) {
	r := diag.NewReporter("r", strings.Repeat("a", 500)+"X"+strings.Repeat("b", 500))
	for i := range 25 {
		_ = r.Errorf(program.Pos{Line: 1, Column: 501 + i}, "bad")
	}
	lines := strings.Split(r.Err().Error(), "\n")
	assert.Less(t, len(lines[1]), 160)
	assert.Equal(t, strings.Index(lines[1], "X"), strings.Index(lines[2], "^"))
	assert.Equal(t, "and 5 more", lines[len(lines)-1])
}

func TestNear(t *testing.T) {
	choices := []string{"n", "split", "shape", "all_reduce", "hidden", "hidden_out"}
	for name, want := range map[string]string{
		"spilt": "split", "allreduce": "all_reduce", "N": "n", "hiden": "hidden", "hidden_ou": "hidden_out",
		"m": "", "tokens": "",
	} {
		assert.Equal(t, want, diag.Near(name, choices), name)
	}
}
