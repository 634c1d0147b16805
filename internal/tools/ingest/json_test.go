package ingest

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSkippedIterationsAreNoSamples(t *testing.T) {
	skipping := func(n string) string {
		return strings.Replace(fixture(t, "nccl-tests.json"), `"times_us":[`, `"skipped_iterations":`+n+`,"times_us":[9000.0,`, 1)
	}
	assert.Equal(t, []float64{390, 410}, one(t, skipping("1")).Points[2].Samples)
	_, err := parse([]byte(skipping("3")), "run.json")
	assert.ErrorContains(t, err, "skips 3 of its 3 iterations")
}

func TestTheJSONOfARunThatDiedKeepsItsWholeResults(t *testing.T) {
	text := fixture(t, "nccl-tests.json")
	whole, most := points(one(t, text)), 0
	for length := strings.Index(text, `"config"`); length < strings.Index(text, `"out_of_bounds"`); length++ {
		f := one(t, text[:length])
		require.Equal(t, []any{"alltoall", false}, []any{f.Recipe, f.Complete})
		require.Subset(t, whole, points(f))
		most = max(most, len(f.Points))
	}
	assert.Len(t, whole, most)
}

const (
	rcclCSV = `numCycle,collective,nodes,ranks,ranksPerNode,gpusPerRank,size,type,redop,inplace,time,algbw,busbw,#wrong
0,"ReduceScatter",1,2,2,2,4000000,"float","sum",0,100.000000,40.000000,30.000000,"0"
0,"ReduceScatter",1,2,2,2,4000000,"float","sum",1,200.000000,20.000000,15.000000,"N/A"
1,"ReduceScatter",1,2,2,2,4000000,"float","sum",0,125.000000,32.000000,24.000000,"3"
`
	rcclList = `[
{"numCycle":0, "name":"ReduceScatter", "gpus":4, "size":4000000, "type":"float", "redop":"sum", "inPlace":0, "time":100.000000, "algBw":40.000000, "busBw":30.000000, "wrong":"0"},
{"numCycle":0, "name":"ReduceScatter", "gpus":4, "size":4000000, "type":"float", "redop":"sum", "inPlace":1, "time":200.000000, "algBw":20.000000, "busBw":15.000000, "wrong":"N/A"},
{"numCycle":1, "name":"ReduceScatter", "gpus":4, "size":4000000, "type":"float", "redop":"sum", "inPlace":0, "time":125.000000, "algBw":32.000000, "busBw":24.000000, "wrong":"3"}
]
`
)

func TestTheReportsOfRCCLTests(t *testing.T) {
	for name, text := range map[string]string{
		"CSV":                    rcclCSV,
		"nodes not in header":    strings.Replace(rcclCSV, "nodes,", "", 1),
		"spaces":                 strings.ReplaceAll(strings.Replace(rcclCSV, "nodes,", "", 1), ",", ", "),
		"split in two":           strings.ReplaceAll(rcclCSV, ",1,2,2,2,", ",2,4,2,2,"),
		"from a spreadsheet":     "Results\r\n" + strings.NewReplacer(",", ";", ".", ",", `"`, "", "\n", "\r\n").Replace(rcclCSV) + ";;;\r\n",
		"N/A as pandas saves it": strings.NewReplacer("nodes,", "", `"N/A"`, "").Replace(rcclCSV),
		"in a fence":             "```csv\n" + strings.Replace(rcclCSV, "gpusPerRank", "GPUs per rank", 1) + "```\n",
		"JSON":                   rcclList,
		"an object on each line": strings.NewReplacer("[\n", "", "]\n", "", "},", "}").Replace(rcclList),
	} {
		set := read(t, text, "out", 0)
		require.Empty(t, set.Warnings(), name)
		require.Len(t, set.Runs, 1, name)
		f := set.Runs[0].File
		assert.Equal(t, []string{
			"bytes=4000000/type=float/op=sum/ranks=4 [100 125] FAIL", "bytes=4000000/type=float/op=sum/ranks=4/in-place [200] UNCHECKED",
		}, points(f), name)
		assert.Equal(t, []any{"reduce_scatter", "hip", true}, []any{f.Collective, f.Provenance.Backend, f.Complete}, name)
	}
	assert.Equal(t, []string{"reduce_scatter 4 2 incomplete"}, summary(read(t, rcclList[:len(rcclList)-20], "out", 0)))
	assert.Equal(t, []string{"reduce_scatter 4 2", "alltoall 4 2"},
		summary(read(t, rcclCSV+strings.ReplaceAll(rcclCSV, "ReduceScatter", "AlltoAll"), "out", 0)))
	assert.Contains(t, read(t, rcclCSV[:len(rcclCSV)-20], "out", 0).Warnings()[0], "line 4: it has fewer cells")
}
