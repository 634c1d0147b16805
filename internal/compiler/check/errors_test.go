package check_test

import (
	"flag"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cclgen/cclgen/internal/compiler/check"
	"github.com/cclgen/cclgen/internal/compiler/diag"
)

var update = flag.Bool("update", false, "rewrite the messages in testdata")

// TestErrors runs the cases of errors.txt, which blank lines separate. A case's first lines each
// start with a section's name and ">", and add an entry to that section of the fixture. The rest is
// the exact report.
func TestErrors(t *testing.T) { errorCases(t, "testdata/errors.txt", blockStyle.Replace(fixture)) }

// TestMeshErrors does the same for a recipe with a mesh.
func TestMeshErrors(t *testing.T) { errorCases(t, "testdata/mesh_errors.txt", meshFixture) }

func errorCases(t *testing.T, path, fixture string) {
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	addition := regexp.MustCompile(`(?m)^(\w+)> (.*)\n`)
	var cases []string
	for _, want := range strings.Split(strings.TrimSpace(string(data)), "\n\n") {
		text, got := fixture, ""
		additions := addition.FindAllStringSubmatch(want+"\n", -1)
		for _, m := range additions {
			got += m[0]
		}
		for i := range additions {
			m := additions[len(additions)-1-i]
			text = strings.Replace(text, "\n"+m[1]+":\n", "\n"+m[1]+":\n  "+m[2]+"\n", 1)
		}
		_, err := check.Source("r.yaml", []byte(text))
		var list diag.List
		require.ErrorAs(t, err, &list, got)
		for _, e := range list {
			assert.NotEmpty(t, e.Hint, "%v must say how to fix it", e)
		}
		got += list.Error()
		if cases = append(cases, got); !*update {
			assert.Equal(t, want, got)
		}
	}
	if *update {
		require.NoError(t, os.WriteFile(path, []byte(strings.Join(cases, "\n\n")+"\n"), 0o644))
	}
}

var blockStyle = strings.NewReplacer(
	"sizes: {m: 4, n: 8, k: 6, t: 5, s: 2, e: 3}", "sizes:\n  m: 4\n  n: 8\n  k: 6\n  t: 5\n  s: 2\n  e: 3",
	"params: {eps: 1e-5}", "params:\n  eps: 1e-5",
)

// TestDamagedRecipes drops each byte of a recipe in turn. Whatever comes of it must be a program
// or a report with a place, and never a panic.
func TestDamagedRecipes(t *testing.T) {
	text := fixture + `  y: {matmul: [rows, w], over: n}
  z: {combine: y, weights: gate, as: f16}
  v: where(z > 0, -z, max(z, 1e-3)) * index(k)
`
	refused := 0
	for i := range len(text) {
		_, err := check.Source("r", []byte(text[:i]+text[i+1:]))
		if err != nil {
			refused++
			require.Regexp(t, `^r:\d+:\d+: `, err.Error())
		}
	}
	assert.Greater(t, refused, len(text)/2)
}
