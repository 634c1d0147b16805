package e2e

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cclgen/cclgen/internal/build"
	"github.com/cclgen/cclgen/internal/build/toolchain"
	"github.com/cclgen/cclgen/internal/options"
)

func judgeUnasked(path string, flags ...string) outcome {
	return runCLI(slices.Concat([]string{"run", shipped("all_reduce"), "--kernel", path, "--ranks", "2", "--iters", "1"}, flags)...)
}

func TestRightValuesAreFollowedByACheckedRun(t *testing.T) {
	t.Setenv("CUDA_HOME", t.TempDir())
	type verdict struct {
		Verdict string
		Kernel  options.FollowUp
	}
	got := judgeUnasked(misbehaving, sizeOf("none", 1000))
	require.Equal(t, 0, got.code, got)
	assert.Regexp(t, `^PASS .*a checked run had no findings\n(?s).*no vendor's compiler.*CUDA_HOME`, got.stdout)

	got = judgeUnasked(misbehaving, sizeOf("reads_early", 1000), "--json")
	assert.Equal(t, 1, got.code, got)
	assert.Equal(t, "FAIL", decode[verdict](t, got.stdout).Verdict)
	assert.Regexp(t, `race on`, got.stderr)

	got = judgeUnasked(misbehaving, sizeOf("reads_early", 1000), "--values-only")
	assert.Regexp(t, `^PASS .*only values were compared\n`, got.stdout)

	if long {
		got = judgeUnasked(misbehaving, sizeOf("reads_early", 9_000_000), "--json")
		require.Equal(t, 0, got.code, got)
		assert.False(t, decode[verdict](t, got.stdout).Kernel.CheckedRun)
		assert.Contains(t, decode[verdict](t, got.stdout).Kernel.NotChecked, "add --check")
	}
}

func TestAVendorsCompilerBlamesOnlyTheFile(t *testing.T) {
	t.Parallel()
	p := load(t, shipped("all_reduce"))
	const entry = "\nextern \"C\" void all_reduce_mpi(float*, float*, long, int, char*, long) {}\n"
	for dialect, start := range map[toolchain.Backend][2]string{
		toolchain.CUDA: {"mine.cu", ""},
		toolchain.HIP:  {"mine.hip", "#include <hip/hip_runtime.h>\n"},
	} {
		t.Run(string(dialect), func(t *testing.T) {
			_, err := toolchain.FindCompiler(dialect)
			skipUnlessCI(t, err)
			compile := func(text string) (build.VendorResult, error) {
				path := writeFile(t, start[0], start[1]+text+entry)
				return build.VendorCompile(t.Context(), build.Request{Program: p, Dialect: dialect}, path)
			}
			_, err = compile("float half_of(float x) { return x / 2; }\n__global__ void k(float* x) { *x = half_of(*x); }")
			require.ErrorAs(t, err, new(build.KernelError))
			assert.Regexp(t, `(?s)does not compile.*mine\.\w+.*half_of`, err.Error())

			result, err := compile("#include <not_installed.h>")
			require.NoError(t, err)
			assert.Contains(t, result.WhyNot, "lacks <not_installed.h>")

			if long {
				result, err = compile("")
				require.NoError(t, err)
				assert.NotEmpty(t, result.Compiler)
			}
		})
	}
}
