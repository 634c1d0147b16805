package results

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cclgen/cclgen/runtime/result"
)

// vendorFile is what nccl-tests' -J writes. Its booleans and its root are strings.
type vendorFile struct {
	StartTime   string   `json:"start_time"`
	Args        []string `json:"args"`
	Env         []string `json:"env"`
	NCCLVersion int      `json:"nccl_version"`
	Config      struct {
		Threads    int            `json:"nthreads"`
		GPUs       int            `json:"ngpus"`
		Aggregated int            `json:"aggregated_iterations"`
		Blocking   any            `json:"blocking_collectives"`
		Devices    []vendorDevice `json:"devices"`
	} `json:"config"`
	Results     []vendorRow `json:"results"`
	OutOfBounds *struct {
		Count int64 `json:"count"`
	} `json:"out_of_bounds"`
}

// vendorDevice is the first device of a process.
type vendorDevice struct {
	Group int    `json:"group"`
	Host  string `json:"hostname"`
	Name  string `json:"device_info"`
}

type vendorRow struct {
	Size            int64             `json:"size"`
	Count           int64             `json:"count"`
	Type            string            `json:"type"`
	Op              string            `json:"redop"`
	Root            any               `json:"root"`
	OutOfPlace      *vendorHalf       `json:"out_of_place"`
	InPlace         *vendorHalf       `json:"in_place"`
	OutOfPlaceTimes *vendorIterations `json:"out_of_place_per_iter"`
	InPlaceTimes    *vendorIterations `json:"in_place_per_iter"`
}

type vendorHalf struct {
	Time  *float64 `json:"time"`
	AlgBW float64  `json:"alg_bw"`
	BusBW float64  `json:"bus_bw"`
	Wrong *float64 `json:"nwrong"`
}

type vendorIterations struct {
	Times []float64 `json:"times_us"`
}

func readJSON(data []byte) ([]*run, error) {
	if !bytes.Contains(data, []byte(`"nccl_version"`)) && !bytes.Contains(data, []byte(`"out_of_place"`)) {
		return nil, errUnknown
	}
	var runs []*run
	for decoder := json.NewDecoder(bytes.NewReader(data)); ; {
		var file vendorFile
		var mistyped *json.UnmarshalTypeError
		switch err := decoder.Decode(&file); {
		case errors.Is(err, io.EOF):
			return runs, nil
		case errors.Is(err, io.ErrUnexpectedEOF):
			return nil, errors.New("this JSON of nccl-tests is cut off; the run's text log may still be read")
		case errors.As(err, &mistyped):
			return nil, fmt.Errorf("damaged JSON of nccl-tests: %s cannot be a JSON %s", mistyped.Field, mistyped.Value)
		case err != nil:
			return nil, fmt.Errorf("damaged JSON of nccl-tests: %w", err)
		}
		r, err := file.run()
		if err != nil {
			return nil, err
		}
		runs = append(runs, r)
	}
}

func (v *vendorFile) run() (*run, error) {
	r := &run{ended: v.OutOfBounds != nil, failed: v.OutOfBounds != nil && v.OutOfBounds.Count != 0}
	if len(v.Args) > 0 {
		r.test = testIn(v.Args[0])
	}
	for _, device := range v.Config.Devices {
		r.addDevice(device.Host, device.Name)
		if device.Group == v.Config.Devices[0].Group {
			r.ranks += v.Config.Threads * v.Config.GPUs
		}
	}
	v.describe(r)
	for i, row := range v.Results {
		if !r.addHalf(&row, false) || !r.addHalf(&row, true) {
			return nil, fmt.Errorf("result %d has no time, as after -C 1; run again without -C", i+1)
		}
	}
	return r, nil
}

func (v *vendorFile) describe(r *run) {
	r.from.Command, r.from.AcrossRanks = v.Args, acrossRanks(v.Args)
	r.from.Started, _ = time.Parse(time.DateTime, v.StartTime) // it names no zone; zero if unreadable
	r.from.Blocking = fmt.Sprint(v.Config.Blocking) == "true"
	if v.Config.Aggregated > 1 {
		r.from.Aggregated = v.Config.Aggregated
	}
	if code := v.NCCLVersion; code > 0 {
		library := "NCCL"
		if r.amd {
			library = "RCCL"
		}
		r.addLibrary(library, fmt.Sprintf("%d.%d.%d", code/10000, code/100%100, code%100))
	}
	// The file has the whole environment, and a report that is published must not.
	for _, variable := range v.Env {
		if name, value, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "NCCL_") || strings.HasPrefix(name, "RCCL_") {
			r.addSetting(name, value)
		}
	}
}

// acrossRanks reads -a from a command line. It is empty if the flag is not there.
func acrossRanks(args []string) (word string) {
	words := map[string]string{"0": "rank 0", "1": "mean", "2": "min", "3": "max"}
	for i, arg := range args {
		if slices.Contains([]string{"-a", "--average"}, arg) && i+1 < len(args) {
			arg = "-a" + args[i+1]
		}
		if value, ok := strings.CutPrefix(strings.Replace(arg, "--average=", "-a", 1), "-a"); ok {
			word = words[value]
		}
	}
	return word
}

// addHalf adds one half of a row, if the row has it.
func (r *run) addHalf(row *vendorRow, inPlace bool) (hasTime bool) {
	figures, iterations := row.OutOfPlace, row.OutOfPlaceTimes
	if inPlace {
		figures, iterations = row.InPlace, row.InPlaceTimes
	}
	if figures == nil {
		return true
	}
	if figures.Time == nil {
		return false
	}
	m := measure{algBW: figures.AlgBW, busBW: figures.BusBW, Point: result.Point{
		Bytes: row.Size, Count: row.Count, Type: row.Type, Op: row.Op, InPlace: inPlace,
		Verdict: result.Unchecked, Samples: []float64{*figures.Time},
	}}
	if root, err := strconv.Atoi(strings.TrimSpace(fmt.Sprint(row.Root))); err == nil {
		m.Root = &root
	}
	if figures.Wrong != nil {
		m.setWrong(*figures.Wrong)
	}
	if iterations != nil && len(iterations.Times) > 0 {
		m.Samples, r.from.Clock = iterations.Times, "device events"
	}
	r.measures = append(r.measures, m)
	return true
}
