package report

import (
	"fmt"
	"strings"

	"github.com/cclgen/cclgen/runtime/result"
)

// These results are made up.

const hostile = `</title></text></svg><script>document.title="ran"</script><img src="/fetched">&amp;'{{.}}]]>`

func newFile(recipe, backend string, swept ...string) *result.File {
	return &result.File{
		Version: result.Version, Recipe: recipe, Swept: swept, Complete: true,
		Provenance: result.Provenance{Tool: "cclgen test", Backend: backend, Device: "Model " + strings.ToUpper(backend), Clock: "host", AcrossRanks: "max"},
	}
}

func newPoint(name string, bytes int64, us float64) result.Point {
	return result.Point{Name: name, Ranks: 4, Bytes: bytes, Verdict: result.Pass, Samples: []float64{us, 0.8 * us, 1.5 * us}}
}

// allReduce takes 10 µs, and 1 µs more for each bytesPerUS.
func allReduce(backend string, bytesPerUS float64, sizes ...int64) *result.File {
	f := newFile("all_reduce", backend, "bytes")
	f.Collective = "all_reduce"
	for _, size := range sizes {
		f.Points = append(f.Points, newPoint(fmt.Sprintf("bytes=%d", size), size, 10+float64(size)/bytesPerUS))
	}
	return f
}

func sequence(count int, term func(i int) int64) []int64 {
	values := make([]int64, count)
	for i := range values {
		values[i] = term(i)
	}
	return values
}

func profile(step string) *result.Profile {
	return &result.Profile{
		ComputeUS: 600, CommunicationUS: 400, TogetherUS: 700,
		Steps: []result.Step{{Name: step, Stream: result.Compute, US: 600}, {Name: "total", Stream: result.Communication, US: 400}},
		Timeline: []result.Span{
			{Step: step, Stream: result.Compute, StartUS: 0, EndUS: 300},
			{Step: step, Stream: result.Compute, StartUS: 300, EndUS: 600},
			{Step: "total", Stream: result.Communication, StartUS: 300, EndUS: 500},
			{Step: "total", Stream: result.Communication, StartUS: 600, EndUS: 800},
		},
	}
}

func skewedTraffic(step string, ranks int) []result.Traffic {
	rows := make([][]int64, ranks)
	for from := range rows {
		rows[from] = sequence(ranks, func(to int) int64 { return int64((900 + from*to*37%300) / (to + 1)) })
	}
	return []result.Traffic{{Step: step, Routing: "zipf", Rows: rows}}
}

func moe(name string, ranks ...int) *result.File {
	f := newFile(name, "cpu", "ranks", "tokens")
	for _, n := range ranks {
		for _, tokens := range []int64{128, 256, 512, 1024} {
			p := newPoint(fmt.Sprintf("tokens=%d/ranks=%d", tokens, n), tokens<<10, float64(tokens)+float64(9*n))
			p.Ranks, p.Sizes, p.WireBytes, p.FLOPs = n, map[string]int64{"tokens": tokens}, tokens<<9, tokens<<20
			p.Profile, p.Traffic = profile(name), skewedTraffic(name, n)
			f.Points = append(f.Points, p)
		}
	}
	return f
}

// awkward has a section of every kind, with hostile and long text in every field.
func awkward() []Input {
	fast := allReduce("cuda", 2e5, sequence(28, func(i int) int64 { return 8 << i })...)
	slow := allReduce("cpu", 4e3, sequence(300, func(i int) int64 { return int64(i*i*i) * 8 })...)
	fast.Points[20].Verdict, fast.Points[3].Verdict, slow.Complete = result.Fail, result.Unchecked, false

	text := hostile + "\x00\u202e" + strings.Repeat("W", 300)
	odd := moe(text, 2)
	odd.Description = text
	odd.Provenance = result.Provenance{
		Tool: text, Backend: text, Device: text, Command: []string{text}, Hosts: []string{text}, Settings: map[string]string{text: text},
	}
	for i := range odd.Points {
		odd.Points[i].Name, odd.Points[i].Preset, odd.Points[i].Traffic[0].Routing = text, text, text
	}

	presets := newFile("attention", "hip", "preset")
	presets.Points = []result.Point{newPoint("preset=small", 1<<10, 40), newPoint("preset=large", 1<<20, 900), newPoint(text, 0, 300)}
	return []Input{
		{Source: "fast.json", File: fast}, {Source: "slow.json", File: slow}, {Source: "moe.json", File: moe("moe", 4, 64)},
		{Source: text, File: odd, Failure: text, Notes: []string{text}}, {Source: "presets.json", File: presets},
		{Source: "empty.json", File: newFile("nothing", "cpu")}, {Source: text, Failure: text},
	}
}
