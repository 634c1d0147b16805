package e2e

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cclgen/cclgen/internal/build"
	"github.com/cclgen/cclgen/internal/build/export"
	"github.com/cclgen/cclgen/internal/build/toolchain"
	"github.com/cclgen/cclgen/internal/compiler/emit/gpu"
	"github.com/cclgen/cclgen/internal/tools/starter"
)

// judgingExport builds a recipe's export, between two pieces of text, and returns the arguments with
// which env has a harness judge it at small sizes.
func judgingExport(t *testing.T, recipe string, dialect toolchain.Backend, before, after string) []string {
	t.Helper()
	files, err := export.Files(load(t, recipe), gpu.Dialect(dialect), nil)
	require.NoError(t, err)
	source := writeFile(t, files[0].Name, before+string(files[0].Text)+after)
	return slices.Concat([]string{
		kernelObject(t, recipe, build.Request{Dialect: dialect}, source), harness(t, recipe, build.Request{}),
		"--kernel", source, "--iters", "2", "--warmup", "0",
	}, smallSizes(t, recipe))
}

func exportPasses(t *testing.T, judging []string, flags ...string) {
	t.Helper()
	got := succeeds(t, "env", slices.Concat(judging, flags)...)
	require.Contains(t, got.stdout, "PASS")
}

func TestExportsPassTheJudge(t *testing.T) {
	t.Parallel()
	for _, name := range sweep([]string{"moe"}, starter.Names()) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			judging := judgingExport(t, shipped(name), bothDialects[slices.Index(starter.Names(), name)%2], "", "")
			exportPasses(t, judging, "--ranks", "3")
			exportPasses(t, judging, "--ranks", "4")
		})
	}
}

// The sample has fixed sizes, a local one, and one that is split in some tensors and whole in another.
func TestExportsForHPCAgentBenchPassTheJudge(t *testing.T) {
	t.Parallel()
	for _, recipe := range sweep(glob(t, "testdata", "hpcagent", "dist_moe_dispatch.yaml"), glob(t, "testdata", "hpcagent", "*.yaml")) {
		t.Run(filepath.Base(recipe), func(t *testing.T) {
			t.Parallel()
			judging := judgingExport(t, recipe, toolchain.HIP, "", "")
			exportPasses(t, judging, "--ranks", "3")
			exportPasses(t, judging, "--ranks", "4")
			if strings.HasSuffix(recipe, "moe_dispatch.yaml") {
				exportPasses(t, judging, "--blocks", "num_tokens=20,0,2")
				got := execute(t, "env", append(judging, "--blocks", "num_experts=1,6")...)
				assert.Equal(t, 2, got.code, "%s", got)
				assert.Contains(t, got.stderr, "is not told the blocks of num_experts")
			}
		})
	}
}

// Such a step keeps a reference to the world, for its progress.
func TestAnExportRunsInRounds(t *testing.T) {
	t.Parallel()
	exportPasses(t, judgingExport(t, writeRecipe(t, `
cclgen: 1
name: rounds
sizes: {n: 35}
inputs: {x: {dtype: f64, shape: [n], root: 0}}
outputs: {out: {dtype: f64, shape: [n]}}
steps: {out: {broadcast: x, max_bytes: 64}}
`), toolchain.CUDA, "", ""), "--ranks", "3")
}

func TestAnExportServesOtherHosts(t *testing.T) {
	t.Parallel()
	judging := judgingExport(t, shipped("groupnorm"), toolchain.CUDA, "#define groupnorm_mpi exported_mpi\n", readFile(t, "testdata/export_host.inc"))
	exportPasses(t, judging, "--ranks", "3")
	exportPasses(t, judging, "--ranks", "4", "--blocks", "channels=13,0,2,7")

	got := execute(t, "env", append(judging, "--ranks", "3", "--param", "eps=1")...)
	assert.NotZero(t, got.code)
	assert.Regexp(t, `groupnorm.cu:\d+: bad sizes: the ranks disagree on pixels`, got.stderr)
	assert.Contains(t, got.String(), "MPI_Abort")
}
