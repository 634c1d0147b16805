package results

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/cclgen/cclgen/runtime/result"
)

// run is what a log or a JSON file says of one run of one test program.
type run struct {
	test     string // "all_reduce", if the run names its program
	recipe   string // only in cclgen's own table
	from     result.Provenance
	amd      bool
	ranks    int
	measures []measure
	ended    bool // it has a footer
	failed   bool // and that says FAILED
}

// measure is the out-of-place or the in-place half of a row.
type measure struct {
	result.Point
	algBW, busBW float64 // as printed
	// An old log has the largest error in place of a count. Only its footer says if that was too large.
	needsFooter bool
	inexact     bool
}

var amdDevice = regexp.MustCompile(`AMD|Instinct|Radeon|Vega|gfx\d`)

// addDevice notes a rank's place.
func (r *run) addDevice(host, device string) {
	if !slices.Contains(r.from.Hosts, host) {
		r.from.Hosts = append(r.from.Hosts, host)
	}
	r.from.Device = cmp.Or(r.from.Device, strings.TrimSpace(device))
	r.amd = r.amd || amdDevice.MatchString(device)
}

func (r *run) addLibrary(name, version string) {
	if r.from.Libraries == nil {
		r.from.Libraries = map[string]string{}
	}
	r.from.Libraries[name] = version
}

func (r *run) addSetting(name, value string) {
	if r.from.Settings == nil {
		r.from.Settings = map[string]string{}
	}
	r.from.Settings[name] = value
}

// provenance fills in what the vendors' programs do unless they say otherwise.
func (r *run) provenance() result.Provenance {
	from := r.from
	tool, backend := "nccl-tests", "cuda"
	if r.amd {
		tool, backend = "rccl-tests", "hip"
	}
	from.Tool, from.Backend = cmp.Or(from.Tool, tool), cmp.Or(from.Backend, backend)
	from.Clock, from.AcrossRanks = cmp.Or(from.Clock, "host"), cmp.Or(from.AcrossRanks, "mean")
	return from
}

// file turns the run into a result. Rows that repeat a configuration become samples of one point.
func (r *run) file(fileName string) (*result.File, error) {
	if r.ranks < 1 {
		return nil, errors.New(`the rank count is unknown; keep the run's list of devices ("# Using devices")`)
	}
	test, err := r.identify(fileName)
	if err != nil {
		return nil, err
	}
	file := &result.File{
		Version: result.Version, Recipe: cmp.Or(r.recipe, test), Swept: []string{"bytes"}, Provenance: r.provenance(), Complete: r.ended,
	}
	if slices.Contains(result.Collectives, test) {
		file.Collective = test
	}
	if err := r.checkBusFactor(file.Collective); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(r.measures, func(m measure) bool { return m.Chunks != 0 }) {
		file.Swept = append(file.Swept, "chunks")
	}
	r.applyFooter()
	namer, places := *file, map[string]int{}
	for _, m := range r.measures {
		p := m.point(file.Collective, r.ranks)
		p.Name = namer.NamePoint(&p)
		if at, repeated := places[p.Name]; repeated {
			merge(&file.Points[at], &p)
			continue
		}
		places[p.Name] = len(file.Points)
		file.Points = append(file.Points, p)
	}
	return file, file.Validate()
}

func (m *measure) point(collective string, ranks int) result.Point {
	p := m.Point
	p.Ranks = ranks
	if collective == "" {
		// With no formula for this test, the printed bandwidth is all that tells its traffic.
		p.WireBytes = int64(m.busBW * p.Mean() * 1e3)
	}
	if p.Op == "none" || collective != "" && !result.Reduces(collective) {
		p.Op = ""
	}
	if p.Root != nil && (*p.Root < 0 || collective != "" && !result.HasRoot(collective)) {
		p.Root = nil
	}
	return p
}

func merge(into, repeat *result.Point) {
	into.Samples = append(into.Samples, repeat.Samples...)
	into.Wrong = max(into.Wrong, repeat.Wrong)
	if into.Verdict != result.Fail && repeat.Verdict != result.Pass {
		into.Verdict = repeat.Verdict
	}
}

// applyFooter settles the verdicts that rows leave open. A failure that no row owns falls on all.
func (r *run) applyFooter() {
	owned := slices.ContainsFunc(r.measures, func(m measure) bool { return m.Verdict == result.Fail || m.inexact })
	for i := range r.measures {
		switch m := &r.measures[i]; {
		case r.failed && (m.inexact || !owned):
			m.Verdict = result.Fail
		case m.needsFooter && r.ended:
			m.Verdict = result.Pass
		}
	}
}

// checkBusFactor catches a wrong rank count or collective, as from a shortened list of devices, which
// would otherwise give bandwidths that the run never printed.
func (r *run) checkBusFactor(collective string) error {
	if collective == "" {
		return nil
	}
	if m := r.fastest(); !r.fitsBusFactor(collective) {
		return fmt.Errorf("at %d bytes, an algbw of %g and a busbw of %g do not fit %s on %d ranks; is the list of devices whole?",
			m.Bytes, m.algBW, m.busBW, collective, r.ranks)
	}
	return nil
}

func (r *run) fastest() measure {
	return slices.MaxFunc(r.measures, func(a, b measure) int { return cmp.Compare(a.algBW, b.algBW) })
}

func (r *run) fitsBusFactor(collective string) bool {
	const rounding, tolerance = 0.02, 0.003
	m := r.fastest()
	return math.Abs(m.algBW*result.BusFactor(collective, r.ranks)-m.busBW) <= rounding+tolerance*m.busBW
}
