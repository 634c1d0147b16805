package e2e

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cclgen/cclgen/internal/build"
	"github.com/cclgen/cclgen/internal/build/toolchain"
)

// A subject is a shipped recipe to plant faults in, at sizes where each synchronisation is needed.
type subject struct {
	recipe  string
	chunked bool
	flags   []string
	faults  []fault // besides the dropping of each synchronisation
}

var (
	unevenBlocks = on("3", "n=1001")
	smallMoE     = on("3", "tokens=25 hidden=16 experts=5")
	sharedGroups = on("3", "batch=4 channels=8 pixels=101 groups=2")

	reduceScatterSubject = subject{recipe: "reduce_scatter", flags: unevenBlocks,
		faults: slices.Concat(reduceScatterFaults, groupFaults, resourceFaults)}

	subjects = []subject{
		reduceScatterSubject,
		{recipe: "moe", flags: smallMoE, faults: slices.Concat(moeFaults, groupFaults, resourceFaults)},
		{recipe: "groupnorm", flags: sharedGroups, faults: slices.Concat(normFaults, resourceFaults)},
		{recipe: "reduce_scatter", chunked: true, flags: unevenBlocks},
		{recipe: "moe", chunked: true, flags: smallMoE},
		{recipe: "groupnorm", chunked: true, flags: sharedGroups},
	}
)

// inChunks writes a shipped recipe whose communicating step runs in 3 chunks.
func inChunks(t *testing.T, name string) string {
	t.Helper()
	text := readFile(t, shipped(name))
	step := regexp.MustCompile(`(\{(reduce_scatter|dispatch|group_norm): .*)\}`)
	require.Len(t, step.FindAllString(text, -1), 1)
	return writeRecipe(t, step.ReplaceAllString(text, "$1, chunks: 3}"))
}

// mutated is a subject's binary, which holds all of its mutants.
type mutated struct {
	subject
	dialect toolchain.Backend
	binary  string
	file    string
	source  string // before the edits
	lines   []string
	mutants []mutant
}

func (s subject) mutate(t *testing.T, dialect toolchain.Backend) mutated {
	t.Helper()
	if s.chunked {
		return s.mutateRecipe(t, inChunks(t, s.recipe), dialect)
	}
	return s.mutateRecipe(t, shipped(s.recipe), dialect)
}

func (s subject) mutateRecipe(t *testing.T, recipe string, dialect toolchain.Backend) mutated {
	t.Helper()
	m := mutated{subject: s, dialect: dialect}
	m.file = s.recipe + map[toolchain.Backend]string{toolchain.CUDA: ".cu", toolchain.HIP: ".hip"}[dialect]
	m.binary = harness(t, recipe, build.Request{Check: true, Dialect: dialect, Edit: func(files map[string][]byte) {
		var edited string
		m.source = string(files[m.file])
		edited, m.mutants = schemata(t, m.source, dialect, slices.Concat(synchronisation, s.faults))
		m.lines = strings.Split(strings.TrimPrefix(edited, schemataPrelude), "\n")
		files[m.file] = []byte(edited)
	}})
	return m
}

func (m mutated) flagsOf(mu mutant) []string {
	if mu.flags != nil {
		return mu.flags
	}
	return m.flags
}

// catches requires that a mutant's first finding is the expected one, and points at the right places.
func (m mutated) catches(t *testing.T, mu mutant, seed int) {
	t.Helper()
	got := execute(t, "env", slices.Concat(strings.Fields(mu.env), []string{mutantVariable + "=" + strconv.Itoa(mu.id), m.binary,
		"--json", "--timeout", "30", "--iters", "2", "--warmup", "0", "--case", "none", "--seed", strconv.Itoa(seed)}, m.flagsOf(mu))...)
	require.Equal(t, 1, got.code, "seed %d: %s", seed, got)
	report := decode[checkedReport](t, got.stdout)
	require.NotEmpty(t, report.Findings, "seed %d: %s", seed, got)
	first := report.Findings[0]
	for i := 1; mu.races && first.Rule == "race" && i < len(report.Findings); i++ {
		first = report.Findings[i]
	}
	if mu.early && first.Rule == "out-of-bounds" { // what had not arrived was the index of a dispatched row
		mu.rules, mu.blames = first.Rule, blames("line_rows_tokens")
	}
	require.Contains(t, strings.Fields(mu.rules), first.Rule, "seed %d: %+v", seed, first)
	hangs := slices.Contains([]string{"deadlock", "unmatched-send", "skipped-split", "driver-stall"}, first.Rule)
	assert.Equal(t, map[bool]string{true: "HANG", false: "FAIL"}[hangs], report.Verdict)
	assert.NotEmpty(t, first.Ranks)

	var statements, steps []string
	for _, p := range first.Places {
		for _, line := range p.linesIn(m.file) {
			statements = append(statements, statementAt(m.lines, line))
		}
		steps = append(steps, p.Step)
	}
	for _, pattern := range mu.blames {
		assert.Regexp(t, "(?i)"+respell(pattern, m.dialect), strings.Join(statements, "\n"), "seed %d: %+v", seed, first)
	}
	if !mu.stepless {
		assert.Regexp(t, `\w+ \(\w+\.yaml:\d+\)`, strings.Join(steps, "\n"), "seed %d: %+v", seed, first)
	}
	if strings.HasSuffix(first.Rule, "race") || first.Rule == "mismatch" {
		assert.GreaterOrEqual(t, len(first.Places), 2, "both sides: %+v", first)
	}
}

func TestEveryMutantIsCaught(t *testing.T) {
	t.Parallel()
	for _, s := range subjects {
		name, sample := s.recipe, bothDialects[:1]
		if s.chunked {
			name, sample = name+" in chunks", bothDialects[1:]
		}
		for _, dialect := range sweep(sample, bothDialects) {
			t.Run(name+"/"+string(dialect), func(t *testing.T) {
				t.Parallel()
				m := s.mutate(t, dialect)
				succeeds(t, "env", slices.Concat([]string{"NCCL_COMM_BLOCKING=0", m.binary}, m.flags)...)
				dropped, tried := 0, map[string]bool{}
				for _, mu := range m.mutants {
					if flags := m.flagsOf(mu); !tried[strings.Join(flags, " ")] {
						tried[strings.Join(flags, " ")] = true
						passesChecked(t, m.binary, 0, flags...)
					}
					if mu.each {
						dropped++
					}
					t.Run(mu.name, func(t *testing.T) {
						for seed := range sweep([]int{0}, []int{0, 1, 2, 3, 4}) {
							m.catches(t, mu, seed)
						}
					})
				}
				assert.Len(t, regexp.MustCompile(anySynchronisation).FindAllString(m.source, -1), dropped,
					"each synchronisation has a mutant")
				assert.Len(t, m.mutants, dropped+len(s.faults))
			})
		}
	}
}
