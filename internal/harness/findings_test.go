//go:build cclgen_check && !cuda && !hip

package harness

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cclgen/cclgen/internal/base/exit"
)

// The test kernel reduces into host memory, which only the fast device lets it do.
func TestCheckedFailureHasFindingsAndATrace(t *testing.T) {
	t.Chdir(t.TempDir())
	code, r := runJSON(t, "--trace t.json --outputs out --seed 3")
	require.Equal(t, []any{exit.Fail, "FAIL", true, "t.json"}, []any{code, r.Verdict, r.Check, r.Trace}, r)
	require.NotEmpty(t, r.Findings)
	assert.Equal(t, "pageable-pointer", r.Findings[0].Rule)
	assert.Equal(t, []string{"t.json"}, files(t))
	trace, err := os.ReadFile("t.json")
	require.NoError(t, err)
	assert.True(t, json.Valid(trace))

	_, stdout, _ := run("--seed 3")
	assert.Regexp(t, `(?s)^FAIL probe .* findings?\n  pageable-pointer on rank \d: .*\n    rank \d: .*seed: 3\n`, stdout)
}
