package ingest

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/cclgen/cclgen/runtime/result"
)

// The files in testdata have the vendors' layouts and made-up figures.
func fixture(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	require.NoError(t, err)
	return string(data)
}

func read(t *testing.T, text, name string, ranks int) *Set {
	t.Helper()
	set := &Set{}
	require.NoError(t, set.add([]byte(text), name, ranks))
	return set
}

// parse is for a text that must be read whole.
func parse(data []byte, name string) ([]*result.File, error) {
	set := &Set{}
	err := set.add(data, name, 0)
	if len(set.Unread) > 0 {
		err = set.Unread[0]
	}
	return set.Files(), err
}

func one(t *testing.T, text string) *result.File {
	t.Helper()
	files, err := parse([]byte(text), "run.log")
	require.NoError(t, err)
	require.Len(t, files, 1)
	return files[0]
}

func points(f *result.File) (lines []string) {
	for _, p := range f.Points {
		lines = append(lines, fmt.Sprint(p.Name, " ", p.Samples, " ", p.Verdict))
	}
	return lines
}

func TestALogAmidOtherOutput(t *testing.T) {
	for _, tag := range []string{
		"[1,0]<stdout>:", "", " 0: ", "[0] ", "[default0]:", "[prterun-north-9@1,0]<stdout>: ", "2026-01-02T03:04:05.6Z ",
		"north: ", "(worker1, rank=1, pid=7) ", "job-1  | ", "> ", "2026-01-02 03:04:05,678 ", "[pod/launcher-x/main] ",
	} {
		text := strings.ReplaceAll(fixture(t, "tagged.log"), "\n[1,0]<stdout>:", "\r\n"+tag)
		f := one(t, text)
		assert.Equal(t, []string{
			"bytes=1048576/type=float/op=sum/ranks=4 [50] PASS", "bytes=1048576/type=float/op=sum/ranks=4/in-place [40] PASS",
			"bytes=2097152/type=float/op=sum/ranks=4 [80] PASS", "bytes=2097152/type=float/op=sum/ranks=4/in-place [64] PASS",
			"bytes=4194304/type=float/op=sum/ranks=4 [100] PASS", "bytes=4194304/type=float/op=sum/ranks=4/in-place [128] FAIL",
		}, points(f), tag)
		assert.InDelta(t, 62.91, f.Points[4].BusBW(f.Collective), 0.01)
		assert.Equal(t, result.Provenance{
			Tool: "nccl-tests 2.17.1", Backend: "cuda", Device: "NVIDIA Made-up", Hosts: []string{"7north", "south"}, Network: "IB",
			Libraries: map[string]string{"NCCL": "2.28.7+cuda12.9"}, Settings: map[string]string{"NCCL_ALGO": "Ring"}, Clock: "host", AcrossRanks: "mean",
		}, f.Provenance, tag)
		assert.True(t, f.Complete)
	}
}

func TestAnOldLogHasItsVerdictInTheFooter(t *testing.T) {
	text := fixture(t, "old.log")
	f := one(t, text)
	assert.Equal(t, result.AllGather, f.Collective)
	assert.Equal(t, []string{
		"bytes=0/type=float/ranks=2 [10 12] PASS", "bytes=0/type=float/ranks=2/in-place [11 13] PASS",
		"bytes=2000000/type=float/ranks=2 [100] PASS", "bytes=2000000/type=float/ranks=2/in-place [80] PASS",
	}, points(f))
	failed := one(t, strings.Replace(text, "0 OK", "1 FAILED", 1))
	assert.Equal(t, []string{result.Fail, result.Pass}, []string{failed.Points[2].Verdict, failed.Points[3].Verdict})
	cut := one(t, text[:strings.Index(text, "# Out")])
	assert.Equal(t, result.Unchecked, cut.Points[2].Verdict)
	assert.False(t, cut.Complete)
}

func TestRCCL(t *testing.T) {
	f := one(t, fixture(t, "rccl.log"))
	assert.Equal(t, []string{"broadcast", "hip", "rccl-tests develop:0000000"}, []string{f.Collective, f.Provenance.Backend, f.Provenance.Tool})
	assert.Equal(t, 4, f.Provenance.Aggregated)
	assert.Equal(t, "hip", one(t, strings.Replace(fixture(t, "rccl.log"), "RCCL version", "", 1)).Provenance.Backend)
	assert.Equal(t, "bytes=1000000/type=bfloat16/root=1/ranks=2 [25] UNCHECKED", points(f)[0])
}

func TestAnUnnamedTestIsNeverGuessed(t *testing.T) {
	text := strings.NewReplacer("0e+00", "N/A", "2e-07", "N/A").Replace(fixture(t, "old.log"))
	_, err := parse([]byte(text), "run.log")
	assert.ErrorContains(t, err, "may be all_gather or alltoall")
	files, err := parse([]byte(text), "AllToAll-2.log")
	require.NoError(t, err)
	assert.Equal(t, result.AllToAll, files[0].Collective)
	assert.Equal(t, result.AllGather, one(t, "$ ./all_gather_perf -g 2\n"+text).Collective)

	other := one(t, "$ ./hypercube_perf -g 2\n"+text)
	assert.Equal(t, []string{"hypercube", ""}, []string{other.Recipe, other.Collective})
	assert.InDelta(t, 10, other.Points[2].BusBW(""), 1e-6)
}

func TestSeveralRunsInOneLog(t *testing.T) {
	files, err := parse([]byte(fixture(t, "old.log")+fixture(t, "tagged.log")+fixture(t, "rccl.log")), "all.log")
	require.NoError(t, err)
	var found []string
	for _, f := range files {
		found = append(found, fmt.Sprint(f.Collective, " ", f.Provenance.Backend, " ", len(f.Points)))
	}
	assert.Equal(t, []string{"all_gather cuda 4", "all_reduce cuda 6", "broadcast hip 2"}, found)
}

func TestNCCLTestsJSON(t *testing.T) {
	f := one(t, fixture(t, "nccl-tests.json"))
	assert.Equal(t, result.AllToAll, f.Collective)
	assert.Equal(t, []string{
		"bytes=4000000/type=float/ranks=4 [100] PASS", "bytes=4000000/type=float/ranks=4/in-place [200] UNCHECKED",
		"bytes=8000000/type=float/ranks=4/in-place [390 410] UNCHECKED",
	}, points(f))
	from := f.Provenance
	assert.Equal(t, map[string]string{"NCCL_PROTO": "Simple"}, from.Settings)
	assert.Equal(t, []any{"cuda", "2.28.7", "max", true, 2026}, []any{from.Backend, from.Libraries["NCCL"], from.AcrossRanks, from.Blocking, from.Started.Year()})
}

func TestOurTableIsNoGPUs(t *testing.T) {
	for _, collective := range result.Collectives {
		ours := &result.File{Recipe: "mine", Collective: collective, Complete: true, Provenance: result.Provenance{
			Tool: "cclgen v1", Backend: "cpu", Device: "AMD EPYC", Hosts: []string{"a"}, Clock: "host", AcrossRanks: "max",
		}}
		root := 1
		for _, ranks := range []int{2, 3} {
			for _, chunks := range []int64{1, 4} {
				p := result.Point{Ranks: ranks, Chunks: chunks, Type: "float", Op: "max", Root: &root, Verdict: result.Pass, Samples: []float64{12.5}}
				p.Count, p.Bytes = result.Count(collective, 1<<20, 4, ranks)
				p.Name = ours.NamePoint(&p)
				ours.Points = append(ours.Points, p)
			}
		}
		var table strings.Builder
		printer, err := result.NewPrinter("table", &table)
		require.NoError(t, err)
		require.NoError(t, ours.Print(printer))
		files, err := parse([]byte(table.String()), "gpu.log")
		require.NoError(t, err)
		require.Len(t, files, 2)
		assert.Equal(t, points(ours), append(points(files[0]), points(files[1])...))
		assert.Equal(t, ours.Provenance, files[1].Provenance)
		assert.Equal(t, "mine", files[1].Recipe)

		_, headless, _ := strings.Cut(table.String(), "# Using devices")
		files, err = parse([]byte(headless), collective+".log")
		require.NoError(t, err)
		assert.Equal(t, "cpu", files[0].Provenance.Backend)
	}
}

func TestFaultsAreNamed(t *testing.T) {
	for _, c := range [][4]string{
		{"old.log", " time ", " cputime ", "without -C"},
		{"old.log", "algbw", "rate", "line 1: the columns"},
		{"rccl.log", "     1000000        500000", "#", "none of its rows"},
		{"nccl-tests.json", `"time"`, `"cpu_time"`, "without -C"},
		{"nccl-tests.json", `100.000000`, `"nan"`, "time cannot be a JSON string"},
		{"nccl-tests.json", `"errors":`, `"errors"`, "damaged JSON"},
		{"nccl-tests.json", `"size":4000000`, `"size":-4`, "negative"},
	} {
		_, err := parse([]byte(strings.ReplaceAll(fixture(t, c[0]), c[1], c[2])), "run.log")
		assert.ErrorContains(t, err, c[3], "%q", c)
	}
}

func TestACutLogGivesOnlyWholeFigures(t *testing.T) {
	text := fixture(t, "tagged.log")
	whole := points(one(t, text))
	for length := strings.Index(text, "(B)"); length < strings.Index(text, "# Out"); length++ {
		if files, err := parse([]byte(text[:length]), "run.log"); err == nil {
			require.Subset(t, whole, points(files[0]), length)
			require.False(t, files[0].Complete)
		}
	}
}

func TestLoadAFolder(t *testing.T) {
	dir := t.TempDir()
	write := func(name, text string) {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666))
	}
	write("notes.txt", "")
	_, err := Load(0, dir)
	assert.ErrorContains(t, err, "holds no .json result, and no log")

	write("a.log", fixture(t, "rccl.log"))
	write("slurm-7.out", fixture(t, "tagged.log"))
	write("issued.log", strings.ReplaceAll(fixture(t, "old.log"), " time ", " cputime "))
	set, err := Load(0, dir)
	require.NoError(t, err)
	assert.Equal(t, []int{2, 1, 1}, []int{len(set.Runs), len(set.Unread), len(set.Skipped)})

	f := one(t, fixture(t, "rccl.log"))
	require.NoError(t, result.WriteFiles(filepath.Join(dir, "a.json"), f, f))
	write("b.json", fixture(t, "nccl-tests.json"))
	set, err = Load(0, dir)
	require.NoError(t, err)
	assert.Len(t, set.Runs, 3)
	require.Len(t, set.Warnings(), 1)
	assert.Contains(t, set.Warnings()[0], "slurm-7.out is left out")

	write("c.json", `{"cclgen_result": 99}`)
	_, err = Load(0, dir)
	assert.ErrorContains(t, err, "c.json: result format 99 comes from a newer cclgen")
}

func TestFilesAsEditorsSaveThem(t *testing.T) {
	text := fixture(t, "old.log")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	require.NoError(t, err)
	for _, saved := range []string{utf16, "\ufeff" + text, strings.ReplaceAll(text, "\n", "\r"), strings.ReplaceAll(text, " ", "\u00a0")} {
		path := filepath.Join(t.TempDir(), "run.log")
		require.NoError(t, os.WriteFile(path, []byte(saved), 0o666))
		set, err := Load(0, path)
		require.NoError(t, err)
		assert.Equal(t, []*result.File{one(t, text)}, set.Files())
	}
}

func FuzzAdd(f *testing.F) {
	for _, name := range []string{"tagged.log", "old.log", "rccl.log", "nccl-tests.json"} {
		data, err := os.ReadFile(filepath.Join("testdata", name))
		require.NoError(f, err)
		f.Add(data)
	}
	f.Add([]byte(rcclCSV))
	f.Add([]byte(rcclList))
	f.Fuzz(func(t *testing.T, data []byte) {
		set := &Set{}
		if set.add(data, "run.log", 0) == nil {
			assert.False(t, set.isEmpty())
		}
	})
}
