package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/cclgen/cclgen/internal/build"
)

// The oracle takes far longer over this recipe than its kernel does.
const dearRecipe = `
cclgen: 1
name: dear
sizes: {n: 1000}
params: {offset: 2}
inputs: {x: {dtype: f32, shape: [n], split: n}}
outputs: {out: {dtype: f32, shape: [n], split: n}}
steps: {out: sqrt(sqrt(sqrt(sqrt(sqrt(sqrt(sqrt(sqrt(sqrt(sqrt(sqrt(sqrt(x + offset))))))))))))}
cases: {far: {x: {uniform: [100, 200]}}}
`

func TestTooLittleJudgedIsNoVerdict(t *testing.T) {
	binary := harness(t, writeRecipe(t, dearRecipe), build.Request{})
	assert.Regexp(t, `checked all 1000 output elements, within 0\.000\d+% of the output's scale`, passes(t, binary).stdout)
	assert.Regexp(t, `checked 9\d\d of 1000 .*\n(?s).*rest:  \d\d elements do not count`, passes(t, binary, "--param", "offset=0.9").stdout)

	got := execute(t, binary, "--param", "offset=-2")
	assert.Equal(t, 4, got.code)
	assert.Regexp(t, `^NO VERDICT dear .*output out.*make NaN of 1000 of the 1000 .*fill`, got.stdout)
	report := decode[map[string]any](t, execute(t, binary, "--param", "offset=-2", "--json").stdout)
	assert.Equal(t, []any{"NO VERDICT", nil}, []any{report["verdict"], report["time_us"]})

	got = execute(t, binary, "bench", "--param", "offset=-2", "-n", "1", "-w", "0")
	assert.Equal(t, 4, got.code)
	assert.Contains(t, got.stdout, "UNCHECKED")
	assert.Contains(t, got.stderr, "NO VERDICT")
}

func TestACaseThatShowsNothingIsNotPassed(t *testing.T) {
	binary := harness(t, writeRecipe(t, `
cclgen: 1
name: wave
sizes: {n: 100}
inputs: {x: {dtype: f32, shape: [n], split: n}}
outputs: {out: {dtype: f32, shape: [n], split: n}}
steps: {out: sin(x * 0.3)}
cases: {fast: {x: {scale: 1.0e+9}}, slow: {x: {scale: 0.5}}}
`), build.Request{})
	assert.Contains(t, passes(t, binary).stdout, "cases: slow\n  note:  too little could be judged in: fast;")
	got := execute(t, binary, "--case", "fast")
	assert.Equal(t, 4, got.code)
	assert.Regexp(t, `^NO VERDICT.*accept nearly any value.*case fast`, got.stdout)
}

func TestVerifyingKeepsToTheTimeout(t *testing.T) {
	onlyInLongTests(t)
	binary := harness(t, writeRecipe(t, dearRecipe), build.Request{})
	flags := []string{"--size", "n=100000000", "--timeout", "6", "--case", "none"}
	assert.Contains(t, passes(t, binary, flags...).stdout, "only screened for poison")
	got := execute(t, binary, append(flags, "--compare-all")...)
	assert.Equal(t, 4, got.code)
	assert.Contains(t, got.stdout, "did not finish within 6s; raise --timeout")
}

// The kernel is slightly wrong in one element, and only in the call of the case, which gets a small sample.
const nearlyDear = `
#include <cuda_runtime.h>
#include <mpi.h>
#include <cmath>
#include <cstdint>
#include <vector>
extern "C" void dear_mpi(float* out, const float* x, int64_t n, double offset, MPI_Fint, uint8_t*, int64_t) {
  std::vector<float> y(n);
  cudaMemcpy(y.data(), x, n * 4, cudaMemcpyDeviceToHost);
  bool far = y[0] > 50;
  for (float& v : y) v = std::pow(v + offset, 1.0 / 4096);
  if (far) y[n / 3] *= 1.0001f;
  cudaMemcpy(out, y.data(), n * 4, cudaMemcpyHostToDevice);
  cudaDeviceSynchronize();
}
`

func TestAJudgedKernelIsHeldAgainstTheGeneratedOneOutsideTheSample(t *testing.T) {
	line := judgeLine(t, writeRecipe(t, dearRecipe), build.Request{}, writeFile(t, "dear.cu", nearlyDear))
	got := execute(t, "env", append(line, "--ranks", "1", "--size", "n=1500000", "--iters", "1", "--warmup", "0", "--case", "far")...)
	assert.Regexp(t, `^FAIL .*out\[500000\].*\(1 wrong of \d{6} checked`, got.stdout, got)
}
