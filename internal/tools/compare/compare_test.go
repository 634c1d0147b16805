package compare

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/cclgen/cclgen/runtime/result"
)

func compareTwo(reference, candidate *result.File) *Report {
	return Files([]*result.File{reference}, []*result.File{candidate}, Defaults())
}

func TestEachClassHasItsThreshold(t *testing.T) {
	m := quiet(1)
	m.sizes = []int64{64<<10 - 1, 64 << 10, 16<<20 - 1, 16 << 20}
	assert.Equal(t, []Outcome{Same, Same, Same, Same}, outcomesOf(m.compare(8, 1.05)))
	assert.Equal(t, []Outcome{Same, Same, Same, Regression}, outcomesOf(m.compare(8, 1.09)))
	assert.Equal(t, []Outcome{Same, Regression, Regression, Regression}, outcomesOf(m.compare(8, 1.12)))
	assert.Equal(t, []Outcome{Same, Faster, Faster, Faster}, outcomesOf(m.compare(8, 1/1.12)))
}

func TestSingleRunsGetAVerdict(t *testing.T) {
	m := quiet(2)
	assert.Equal(t, Pass, m.compare(1, 1).Verdict)
	assert.Equal(t, Pass, m.compare(1, 0.5).Verdict)
	assert.Equal(t, Regressed, m.compare(1, 1.3).Verdict)
	m.sampleSpread = 0
	assert.Equal(t, Pass, m.compare(1, 1).Verdict)
	assert.Equal(t, Regressed, m.compare(1, 1.3).Verdict)
}

func TestNothingUnmeasuredPasses(t *testing.T) {
	type file = *result.File
	noisy := quiet(3)
	noisy.sampleSpread = 1
	for reason, spoil := range map[string]func(file){
		"no points in common":        func(f file) { f.Recipe = "other" },
		"has no points":              func(f file) { f.Points = nil },
		"ended early":                func(f file) { f.Complete = false },
		"too much noise":             func(f file) { f.Points[2] = noisy.run(1).Points[2] },
		"too few samples":            func(f file) { f.Points[0].Samples, f.Points[0].Rounds = []float64{1, 1, 1, 1}, nil },
		"too short for the clock":    func(f file) { clear(f.Points[0].Samples) },
		"failed verification at":     func(f file) { f.Points[0].Verdict, f.Points[0].Samples = result.Fail, nil },
		"was not verified":           func(f file) { f.Points[1].Verdict = result.Unchecked },
		"different backends":         func(f file) { f.Provenance.Backend = "cuda" },
		"machines: devices":          func(f file) { f.Provenance.Device = "EPYC" },
		"machines: core counts":      func(f file) { f.Provenance.Cores = 4 },
		"machines: host counts":      func(f file) { f.Provenance.Hosts = []string{"a", "b"} },
		"different launchers":        func(f file) { f.Provenance.Launcher = "mpi" },
		"different data paths":       func(f file) { f.Provenance.DataPath = "Gloo" },
		"different networks":         func(f file) { f.Provenance.Network = "Socket" },
		"methods: tools":             func(f file) { f.Provenance.Tool = "nccl-tests 2" },
		"methods: clocks":            func(f file) { f.Provenance.Clock = "device events" },
		"methods: -a":                func(f file) { f.Provenance.AcrossRanks = "mean" },
		"methods: -m":                func(f file) { f.Provenance.Aggregated = 8 },
		"methods: -z":                func(f file) { f.Provenance.Blocking = true },
		"methods: flushed":           func(f file) { f.Provenance.Flushed = true },
		"different rank counts":      func(f file) { f.Points[0].Ranks = 4 },
		"different work: types":      func(f file) { f.Points[0].Type = "half" },
		"different work: sizes":      func(f file) { f.Points[0].Sizes = map[string]int64{"n": 1} },
		"different work: routings":   func(f file) { f.Points[0].Traffic = []result.Traffic{{Routing: "zipf"}} },
		"different work: reductions": func(f file) { f.Points[0].Op = "max" },
	} {
		m := quiet(3)
		good, bad := m.run(1), m.run(1)
		spoil(bad)
		for _, report := range []*Report{compareTwo(good, bad), compareTwo(bad, good)} {
			assert.Equal(t, NoVerdict, report.Verdict, reason)
			assert.Contains(t, report.Text(), reason)
			assert.Contains(t, report.Markdown(), reason)
			_, err := json.Marshal(report)
			assert.NoError(t, err, reason)
		}
	}
}

func TestARunIsNotJudgedAgainstItself(t *testing.T) {
	reference, candidate := quiet(3).turns(6, 1)
	assert.Equal(t, Pass, Files(reference, candidate, Defaults()).Verdict)
	for _, report := range []*Report{
		compareTwo(reference[0], reference[0]), Files(reference, append(candidate, reference[2]), Defaults()),
	} {
		assert.Equal(t, NoVerdict, report.Verdict)
		assert.Contains(t, report.Text(), "both sides hold the same run")
	}
}

func TestRoutingFilesMustSendAlike(t *testing.T) {
	m := quiet(3)
	routed := func(routing string, rows ...[]int64) *result.File {
		file := m.run(1)
		file.Points[0].Traffic = []result.Traffic{{Routing: routing, Rows: rows}}
		return file
	}
	even, skewed := []int64{4, 4}, []int64{8, 0}
	assert.Equal(t, Pass, compareTwo(routed("file", even, even), routed("file", even, even)).Verdict)
	assert.Equal(t, Pass, compareTwo(routed("uniform", even, even), routed("uniform", even, skewed)).Verdict, "another seed")
	report := compareTwo(routed("file", even, even), routed("file", even, skewed))
	assert.Equal(t, NoVerdict, report.Verdict)
	assert.Contains(t, report.Text(), "traffic from a routing file")
}

func TestCoreCountsMisleadNoOne(t *testing.T) {
	m := quiet(3)
	bound, logged := m.run(1), m.run(1)
	bound.Provenance.Launcher, bound.Provenance.Cores, logged.Provenance.Cores = "mpi", 1, 0
	assert.Contains(t, compareTwo(m.run(1), bound).Text(), "different launchers")
	assert.Contains(t, compareTwo(m.run(1), logged).Text(), `2 in the reference, "unknown" in the candidate`)
}

func TestWhatMayDiffer(t *testing.T) {
	m := quiet(4)
	reference, candidate := m.run(1), m.run(1)
	p := &candidate.Provenance
	p.Hosts, p.Tool, p.Aggregated, p.RecipeHash, p.Settings = []string{"b"}, "cclgen v2", 1, "new", map[string]string{"NCCL_ALGO": "Tree"}
	report := compareTwo(reference, candidate)
	assert.Equal(t, Pass, report.Verdict)
	assert.Equal(t, []string{"the recipe changed", `NCCL_ALGO changed from "" to "Tree"`}, report.Recipes[0].Notes)
}

func TestRunsOfOneSideMustBeAlike(t *testing.T) {
	reference, candidate := quiet(5).turns(6, 1)
	reference[3].Provenance.Device, candidate[3].Provenance.Device = "EPYC", "EPYC"
	assert.Equal(t, NoVerdict, Files(reference, candidate, Defaults()).Verdict)
}

func TestMissingAndNew(t *testing.T) {
	m := quiet(6)
	whole, part, other := m.run(1), m.run(1), m.run(1)
	part.Points, other.Recipe = part.Points[:2], "other"
	verdict := func(reference, candidate []*result.File) Verdict {
		return Files(reference, candidate, Defaults()).Verdict
	}

	assert.Equal(t, []Outcome{Same, Same, Missing}, outcomesOf(compareTwo(whole, part)))
	assert.Equal(t, NoVerdict, compareTwo(whole, part).Verdict)
	assert.Equal(t, []Outcome{Same, Same, New}, outcomesOf(compareTwo(part, whole)))
	assert.Equal(t, Pass, compareTwo(part, whole).Verdict)
	assert.Equal(t, NoVerdict, verdict([]*result.File{whole, other}, []*result.File{m.run(1)}))
	assert.Equal(t, Pass, verdict([]*result.File{m.run(1)}, []*result.File{whole, other}))
	assert.Equal(t, Regressed, verdict([]*result.File{whole, other}, []*result.File{m.run(2)}), "a gap hides no regression")

	other.Points[0].Verdict = result.Fail
	assert.Equal(t, NoVerdict, verdict([]*result.File{m.run(1)}, []*result.File{whole, other}), "a new recipe that is wrong")
}

func TestAWrongKernelHasNoTimes(t *testing.T) {
	m := quiet(7)
	reference, candidate := m.run(1), m.run(2)
	candidate.Points[0].Verdict = result.Fail
	assert.Equal(t, []Outcome{Inconclusive, Inconclusive, Inconclusive}, outcomesOf(compareTwo(reference, candidate)))
}

func TestNamesStayText(t *testing.T) {
	m := quiet(8)
	reference, candidate := m.run(1), m.run(2)
	for _, file := range []*result.File{reference, candidate} {
		file.Recipe, file.Points[0].Name = "<b>@all|`x`\n# y\x1b[2J", `a\|b`
	}
	report := compareTwo(reference, candidate)
	assert.Contains(t, report.Markdown(), "\n| `` <b>@all\\|`x` # y [2J `` | `cpu backend on Xeon` | REGRESSION | 3 regressions |")
	assert.Contains(t, report.Markdown(), "\n### `` <b>@all|`x` # y [2J ``\n")
	assert.Contains(t, report.Markdown(), "\n| `a\\ \\|b` |")
	assert.True(t, strings.HasPrefix(report.Text(), "<b>@all|`x` # y [2J, cpu backend on Xeon: REGRESSION\n"))
}

func TestMarkdownListsRegressionsFirst(t *testing.T) {
	m := quiet(9)
	for size := range int64(27) {
		m.sizes = append(m.sizes, 9+size)
	}
	reference, candidate := m.run(1), m.run(0.5)
	candidate.Points[29] = m.run(2).Points[29]
	markdown := compareTwo(reference, candidate).Markdown()
	assert.Contains(t, markdown, "---|\n| `bytes=35` |")
	assert.Contains(t, markdown, "Not listed: 10 faster.")
}
