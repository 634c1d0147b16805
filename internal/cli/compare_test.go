package cli

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cclgen/cclgen/runtime/result"
)

func TestCompareExitCodes(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.Mkdir("runs", 0o777))
	for name, us := range map[string]float64{"old": 100, "again": 101, "slow": 130, "runs/1": 129, "runs/2": 130, "runs/3": 131} {
		file := result.File{
			Version: result.Version, Recipe: "sum", Complete: true, Provenance: result.Provenance{Backend: "cpu"},
			Points: []result.Point{{Name: "n=1", Ranks: 2, Bytes: 1 << 20, Verdict: result.Pass, Samples: slices.Repeat([]float64{us}, 20)}},
		}
		require.NoError(t, file.WriteFile(name+".json"))
	}
	old, err := os.ReadFile("old.json")
	require.NoError(t, err)
	for name, text := range map[string]string{
		"cut":    string(old[:len(old)/2]),
		"newer":  fmt.Sprintf(`{"cclgen_result": %d}`, result.Version+1),
		"rounds": strings.Replace(string(old), `"samples_us"`, `"rounds": [15, 15], "samples_us"`, 1),
	} {
		require.NoError(t, os.WriteFile(name+".json", []byte(text), 0o666))
	}
	for _, c := range []struct {
		args string
		code int
		says string
	}{
		{"old.json again.json", 0, "PASS: 1 same"},
		{"old.json old.json", 4, "both sides hold the same run"},
		{"slow.json old.json", 0, "PASS: 1 faster"},
		{"old.json slow.json", 1, "REGRESSION: 1 regression"},
		{"old.json runs", 1, "3 runs"},
		{"--markdown old.json slow.json", 1, "## Benchmarks: REGRESSION"},
		{"old.json slow.json --json", 1, `{"verdict":"REGRESSION"`},
		{"old.json slow.json --middle 30", 4, "NO VERDICT"},
		{"old.json slow.json --drift 30", 4, "NO VERDICT"},
		{"old.json slow.json --threshold 50%", 0, "PASS"},
		{"old.json slow.json --middle 10 --threshold 50", 1, "REGRESSION"},
		{"old.json slow.json --small 50 --small-below 2M", 0, "PASS"},
		{"old.json slow.json --large 50 --large-from 1M", 0, "PASS"},
		{"old.json cut.json", 2, "the candidate: cut.json: damaged"},
		{"old.json rounds.json", 2, "the candidate: rounds.json: damaged"},
		{"newer.json old.json", 2, "newer cclgen"},
		{"old.json absent.json", 2, "the candidate: absent.json: there is no such file or folder"},
		{"old.json", 2, "two files or folders"},
		{"old.json old.json --json --markdown", 2, "drop one"},
		{"old.json old.json --small NaN", 2, `--small "NaN": give a percentage`},
		{"old.json old.json --confidence 0.95", 2, "from 60 to 99.999"},
		{"old.json old.json --large-from big", 2, `--large-from "big"`},
		{"old.json old.json --large-from 1K", 2, "above --large-from"},
	} {
		var output strings.Builder
		assert.Equal(t, c.code, Main(strings.Fields("compare "+c.args), &output, &output), c.args)
		assert.Contains(t, output.String(), c.says, c.args)
	}
}
