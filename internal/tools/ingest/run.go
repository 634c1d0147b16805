package ingest

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/cclgen/cclgen/runtime/result"
)

// run is what a log, a CSV or a JSON file says of one run of one test program.
type run struct {
	place    string   // where it starts; empty until a test has started for certain
	test     string   // "all_reduce", if the run names its program
	commands []string // the tests that command lines before it name
	recipe   string   // only in cclgen's own table
	from     result.Provenance
	amd      bool
	devices  devices
	measures []measure
	cycles   bool // it repeats its sweep

	tables, footers int  // one of each for each copy of the test
	failed          bool // a footer says so

	failure  string // of a run that died
	err      error  // why it cannot be read
	lostRows []string
	notes    []string
}

func (r *run) isOver() bool { return r.footers >= r.devices.copies() }

func (r *run) note(format string, args ...any) {
	r.notes = append(r.notes, fmt.Sprintf(format, args...))
}

func (r *run) loseRow(line int, why string) {
	r.lostRows = append(r.lostRows, fmt.Sprintf("line %d: %s", line, why))
}

// restartsAt reports whether a row cannot continue the sweep so far.
func (r *run) restartsAt(next *measure) bool {
	if len(r.measures) == 0 {
		return false
	}
	last := &r.measures[len(r.measures)-1]
	sameRoot := last.Root == nil || next.Root == nil || *last.Root == *next.Root
	otherTest := (next.Op == "none") != (last.Op == "none")
	return otherTest || next.Bytes < last.Bytes && next.Type == last.Type && next.Op == last.Op && sameRoot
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
	} else if from.Device == "" && from.Tool == "" && from.Libraries == nil { // a bare table may be anyone's
		backend = "unknown"
	}
	from.Tool, from.Backend = cmp.Or(from.Tool, tool), cmp.Or(from.Backend, backend)
	from.Clock, from.AcrossRanks = cmp.Or(from.Clock, "host"), cmp.Or(from.AcrossRanks, "mean")
	return from
}

// file turns the run into a result. Rows that repeat a configuration become samples of one point.
func (r *run) file(fileName string, givenRanks int) (*result.File, error) {
	if r.err != nil {
		return nil, r.err
	}
	if len(r.measures) == 0 && r.isOver() {
		return nil, errors.New(strings.Join(append([]string{"none of its rows can be read"}, r.lostRows[:min(1, len(r.lostRows))]...), ": "))
	}
	test, err := r.identify(fileName, givenRanks)
	if err != nil && r.devices.copies() > 1 {
		return nil, fmt.Errorf("%w. Also, %s", err, r.ofCopies())
	} else if err != nil {
		return nil, err
	}
	file := &result.File{
		Version: result.Version, Recipe: cmp.Or(r.recipe, test), Collective: collectiveOf(test), Swept: []string{"bytes"},
		Provenance: r.provenance(), Complete: r.isOver(),
	}
	ranks := 0
	if len(r.measures) > 0 {
		if ranks, err = r.rankCount(test, givenRanks); err != nil {
			return nil, err
		}
	}
	r.dropStrays(file.Collective, ranks)
	r.noteFlaws()
	if slices.ContainsFunc(r.measures, func(m measure) bool { return m.Chunks != 0 }) {
		file.Swept = append(file.Swept, "chunks")
	}
	r.applyFooter()
	namer, places := *file, map[string]int{}
	for _, m := range r.measures {
		p := m.point(file.Collective, ranks)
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

// dropStrays leaves out the figures that would give a bandwidth that the run never printed. A failure always stays.
func (r *run) dropStrays(collective string, ranks int) {
	r.measures = slices.DeleteFunc(r.measures, func(m measure) bool {
		stray := !m.counts(collective).has(ranks) && m.Verdict != result.Fail
		if stray {
			r.lostRows = append(r.lostRows, fmt.Sprintf("the row of %d bytes: its figures do not fit %d ranks", m.Bytes, ranks))
		}
		return stray
	})
}

func (r *run) noteFlaws() {
	if r.isOver() && r.failure != "" {
		r.note("it ran to its end, but the log also says: %s", r.failure)
		r.failure = ""
	}
	if r.devices.copies() > 1 {
		r.note("%s", r.ofCopies())
	}
	if r.lostRows = slices.Compact(r.lostRows); len(r.lostRows) == 1 {
		r.note("a row is damaged, and its lost figures are left out (%s)", r.lostRows[0])
	} else if len(r.lostRows) > 1 {
		r.note("%d rows are damaged, and their lost figures are left out (the first is %s)", len(r.lostRows), r.lostRows[0])
	}
}

func (r *run) ofCopies() string {
	return fmt.Sprintf("%d processes each ran the test alone, so these figures say nothing of the network between them; "+
		"build the test with MPI=1, against the launcher's MPI", r.devices.copies())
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
		case m.needsFooter && r.isOver():
			m.Verdict = result.Pass
		}
	}
}
