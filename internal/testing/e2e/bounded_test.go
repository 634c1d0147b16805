package e2e

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cclgen/cclgen/internal/build"
)

func TestBoundedCollectivesGiveTheBitsOfUnboundedOnes(t *testing.T) {
	t.Parallel()
	binary := harness(t, awkward("transfers"), build.Request{})
	for _, flags := range [][]string{
		on("3", "bound=24"), // one i64 for each rank
		on("4", "m=12 n=8 bound=100"),
		on("2", "m=9 n=301 k=13 bound=20000"),
		append(sizeFlags("bound=333"), "--ranks", "4", "--blocks", "m=0,5,0,2", "--blocks", "n=7,0,1,2"),
	} {
		path := filepath.Join(t.TempDir(), "outputs.safetensors")
		passes(t, binary, append(flags, "--outputs", path)...)
		header, data := readEntries(t, path)
		for _, name := range []string{"moved", "dealt", "inner", "summed"} {
			bounded, whole := header[name].Offsets, header[name+"_whole"].Offsets
			require.Greater(t, bounded[1], bounded[0])
			assert.Equal(t, data[whole[0]:whole[1]], data[bounded[0]:bounded[1]], "%s with %v", name, flags)
		}
	}
}

func TestNoRoundExceedsTheBound(t *testing.T) {
	t.Parallel()
	const bound = 240
	for _, dialect := range sweep(bothDialects[:1], bothDialects) {
		binary := harness(t, awkward("transfers"), build.Request{Check: true, Dialect: dialect})
		for _, sizes := range []string{"b=2 h=1 m=7 n=20 k=2", "b=2 h=1 m=6 n=21 k=2"} {
			path := filepath.Join(t.TempDir(), "trace.json")
			passes(t, binary, append(sizeFlags(fmt.Sprint(sizes, " bound=", bound)), "--ranks", "3", "--iters", "1", "--trace", path)...)
			largest := map[string]int{}
			for _, work := range decode[struct {
				TraceEvents []struct {
					Args struct {
						Step, What string
						Bytes      int
					}
				}
			}](t, readFile(t, path)).TraceEvents {
				if step, _, _ := strings.Cut(work.Args.Step, " "); strings.Contains(work.Args.What, "nccl") {
					largest[step] = max(largest[step], work.Args.Bytes)
				}
			}
			// The trace adds up what a round sends and what it receives.
			for _, step := range boundedSteps {
				assert.Positive(t, largest[step], step)
				assert.LessOrEqual(t, largest[step], 2*bound, step)
			}
			assert.Greater(t, largest["moved_whole"], 2*bound)
		}
	}
}

var boundedSteps = strings.Fields("moved turned joined stacked dealt inner summed plain top seen mean sliced " +
	"told handed striped fetched piled folded added")

type progressReport struct {
	Step                         string
	Done, Total, Written, Length int
}

// watch returns, for each call with a listener on each rank, the reports of each step.
func watch(t *testing.T, binary, sizes string) []map[string][]progressReport {
	t.Helper()
	got := succeeds(t, binary, strings.Fields(sizes)...)
	var watched []map[string][]progressReport
	for _, calls := range decode[[][3][]progressReport](t, got.stdout) {
		assert.Empty(t, calls[2])
		for _, call := range calls[:2] {
			steps := map[string][]progressReport{}
			for _, report := range call {
				steps[report.Step] = append(steps[report.Step], report)
			}
			watched = append(watched, steps)
		}
	}
	return watched
}

func TestProgressCountsOnlyFinishedElements(t *testing.T) {
	for name, check := range map[string]bool{"fast": false, "checked": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			binary := harness(t, awkward("transfers"), build.Request{Check: check, Main: mainOf(t, "watcher")})
			for _, sizes := range []string{"b=2 h=1 m=7 n=10 k=2 bound=24", "b=1 h=1 m=2 n=6 k=1 bound=24"} {
				for _, steps := range watch(t, binary, sizes) {
					require.Len(t, steps, len(boundedSteps))
					assert.Greater(t, len(steps["plain"]), 1)
					for step, reports := range steps {
						assert.LessOrEqual(t, len(reports), 64, step)
						done := -1
						for _, report := range reports {
							require.Greater(t, report.Done, done, step)
							done = report.Done
							if report.Length >= 0 {
								require.Equal(t, report.Length, report.Total, step)
								require.LessOrEqual(t, report.Done, report.Written, step)
							}
						}
						assert.Equal(t, reports[0].Total, done, step)
					}
					if first := steps["plain"][0]; !check {
						assert.Less(t, first.Written, first.Total, "the report came only after the work")
					}
				}
			}
			panicked := execute(t, binary)
			assert.Equal(t, 1, panicked.code)
			assert.Contains(t, panicked.stderr, "the progress callback panicked: no sizes")
		})
	}
}

func TestProgressThatIgnoresItsEventsRunsAhead(t *testing.T) {
	onlyInLongTests(t)
	t.Parallel()
	binary := harness(t, awkward("transfers"), build.Request{
		Check: true, Main: mainOf(t, "watcher"), Edit: replacing(t, "cudaEventQuery(events[reported])", "cudaSuccess"),
	})
	reports := watch(t, binary, "b=1 h=1 m=2 n=6 k=1 bound=24")[0]["plain"]
	assert.True(t, slices.ContainsFunc(reports, func(r progressReport) bool { return r.Done > r.Written }), reports)
}

func TestStagingOfALargeReduceScatterStaysNearTheBound(t *testing.T) {
	const mebibyte = 1 << 20
	for name, c := range map[string]struct{ dtype, axis, sizes string }{
		"f32":              {"f32", "m", "m: 8193, n: 8192"}, // even blocks need no staging at all
		"bf16_second_axis": {"bf16", "n", "m: 16384, n: 8192"},
	} {
		t.Run(name, func(t *testing.T) {
			allocated := func(option string) (total int) {
				binary := harness(t, writeRecipe(t, fmt.Sprintf(`
cclgen: 1
name: large
sizes: {%[3]s}
inputs: {x: {dtype: %[1]s, shape: [m, n], partial: sum}}
outputs: {out: {dtype: %[1]s, shape: [m, n], split: %[2]s}}
steps: {out: {reduce_scatter: x, split: %[2]s%[4]s}}
`, c.dtype, c.axis, c.sizes, option)), build.Request{
					Edit: replacing(t, "capacity = size;", `capacity = size; std::fprintf(stderr, "workspace of %zu\n", size);`),
				})
				got := passes(t, binary, "--ranks", "2", "--iters", "1")
				for _, match := range regexp.MustCompile(`workspace of (\d+)`).FindAllStringSubmatch(got.stderr, -1) {
					size, _ := strconv.Atoi(match[1])
					total += size
				}
				return total / 2
			}
			staging := allocated(", max_bytes: 1MiB")
			assert.Positive(t, staging)
			assert.LessOrEqual(t, staging, 2*mebibyte)
			if long {
				assert.GreaterOrEqual(t, allocated(""), 127*mebibyte)
			}
		})
	}
}
