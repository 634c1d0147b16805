package options

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// All is the value of -d, -o or -r that asks for every choice.
const All = "all"

// BenchTypes and BenchOps are the values of -d and -o, in nccl-tests' words and order.
var (
	BenchTypes = []string{"int8", "uint8", "int32", "uint32", "int64", "uint64", "half", "float", "double", "bfloat16", "f8e4m3", "f8e5m2"}
	BenchOps   = []string{"sum", "prod", "max", "min", "avg"}
)

// The values of BenchOptions.AcrossRanks, which are also those of a result file.
const (
	RankZero = "rank 0"
	Mean     = "mean"
	Fastest  = "min"
	Slowest  = "max"
)

const (
	maxRounds = 1000
	noTimeout = 1e9 * time.Second
)

// BenchOptions holds the values of a benchmark's flags. Iters and Warmup are never Auto.
type BenchOptions struct {
	Options

	MinBytes, MaxBytes, StepBytes, StepFactor int64
	BytesFlag                                 string // the first of those four that was given, as written

	Type, Op     string // one of BenchTypes or BenchOps, or All, or empty for the recipe's own
	Root         int    // or Auto
	AllRoots     bool
	ProcessRanks int // -t times -g, or Auto
	Checks       int
	Aggregated   int
	Blocking     bool
	AcrossRanks  string
	File         string // of -J

	Sweeps   []Sweep
	Routing  string
	Rounds   int
	Flush    bool
	Baseline bool
	Format   string

	threads, gpus, skipped int
}

// ParseBench reads the flags of a benchmark, which exclude the word bench. The last of a repeat counts.
func ParseBench(args []string) (*BenchOptions, error) {
	o, errs := parseBench(args)
	if len(errs) > 0 {
		return nil, errs[0]
	}
	return o, nil
}

// SalvageBench is ParseBench for args that may be faulty: it skips what it cannot read.
func SalvageBench(args []string) *BenchOptions {
	o, _ := parseBench(args)
	return o
}

func parseBench(args []string) (o *BenchOptions, errs []error) {
	o = &BenchOptions{
		Options:  Options{Ranks: Auto, Iters: 20, Warmup: 1, Sizes: map[string]int64{}, Params: map[string]float64{}},
		MinBytes: 32 << 20, MaxBytes: 32 << 20, StepBytes: 1 << 20, StepFactor: 1,
		Root: Auto, ProcessRanks: Auto, Checks: 1, Aggregated: 1, AcrossRanks: Slowest, Rounds: 1, Format: "table",
	}
	for len(args) > 0 {
		taken, err := o.take(args)
		if args = args[taken:]; err != nil {
			errs = append(errs, err)
		}
	}
	if o.Timeout == 0 {
		o.Timeout = defaultTimeout
	}
	if o.threads > 0 || o.gpus > 0 {
		o.ProcessRanks = max(o.threads, 1) * max(o.gpus, 1)
	}
	if o.skipped < o.Iters {
		o.Iters, o.Warmup = o.Iters-o.skipped, o.Warmup+o.skipped
	} else if o.skipped > 0 && !o.Help {
		errs = append(errs, fmt.Errorf("-K %d skips all %d iterations; lower it, or raise -n", o.skipped, o.Iters))
	}
	o.JSON = o.Format == "json"
	if err := o.checkConflicts(); err != nil && !o.Help {
		errs = append(errs, err)
	}
	return o, errs
}

// take reads the flag that args begin with.
func (o *BenchOptions) take(args []string) (taken int, err error) {
	if name, _, _ := splitFlag(args[0]); name == "help" || name == "h" {
		o.Help = true
		return 1, nil
	}
	a, err := readBenchArgument(args[0])
	taken = 1
	switch {
	case err != nil:
		return taken, err
	case a.hasValue:
	case a.Value == "":
		a.value = "true"
	case len(args) > 1 && !looksLikeFlag(args[1]):
		taken, a.value = 2, args[1]
	case a.written == "--check":
		return taken, errors.New("--check needs a count in bench, as in nccl-tests: write --check N; " +
			"the checked device is for run, since its times say nothing about speed")
	default:
		return taken, fmt.Errorf("%s needs a value: write %[1]s %s", a.written, a.Value)
	}
	if err := o.setBench(a); err != nil {
		return taken, fmt.Errorf("%s %q: %w", a.written, a.value, err)
	}
	return taken, nil
}

// looksLikeFlag is false for a negative number.
func looksLikeFlag(arg string) bool {
	return len(arg) > 1 && arg[0] == '-' && (arg[1] < '0' || arg[1] > '9')
}

func (o *BenchOptions) setBench(a benchArgument) (err error) {
	value := a.value
	if o.BytesFlag == "" && a.Short != "" && strings.Contains("beif", a.Short) {
		o.BytesFlag = a.written
	}
	switch a.Name {
	case "minbytes":
		o.MinBytes, err = parseAmount(value)
	case "maxbytes":
		o.MaxBytes, err = parseAmount(value)
	case "stepbytes":
		o.StepBytes, err = parseAmount(value)
	case "stepfactor":
		var factor int
		factor, err = parseCount(value, 0, 1<<30)
		o.StepFactor = int64(factor)
	case "warmup_iters":
		err = o.set("warmup", value)
	case "per_iter_skip":
		o.skipped, err = parseCount(value, 0, maxCalls)
	case "per_iter_timing":
		_, err = parseChoice(value, []string{"0", "1"})
	case "agg_iters":
		o.Aggregated, err = parseCount(value, 1, maxCalls)
	case "check":
		o.Checks, err = parseCount(value, 0, maxCalls)
	case "datatype":
		o.Type, err = parseType(value)
	case "op":
		o.Op, err = parseChoice(value, append(slices.Clone(BenchOps), All))
	case "root":
		err = o.setRoot(value)
	case "average":
		o.AcrossRanks, err = parseAverage(value)
	case "nthreads":
		o.threads, err = parseCount(value, 1, maxRanks)
	case "ngpus":
		o.gpus, err = parseCount(value, 1, maxRanks)
	case "blocking":
		value, err = parseChoice(value, []string{"0", "1"})
		o.Blocking = value == "1"
	case "timeout":
		if o.Timeout = noTimeout; value != "0" {
			err = o.set(a.Name, value)
		}
	case "output_file":
		o.File, err = parseResultPath(value)
	case "sweep":
		err = o.addSweep(value)
	case "routing":
		if o.Routing = value; value == "" {
			err = errors.New("choose uniform, zipf or one, or give a safetensors file")
		}
	case "rounds":
		o.Rounds, err = parseCount(value, 1, maxRounds)
	case "flush":
		o.Flush, err = parseSwitch(value)
	case "baseline":
		o.Baseline, err = parseSwitch(value)
	case "format":
		o.Format, err = parseChoice(value, []string{"table", "csv", "go", "json"})
	case "json":
		if o.JSON, err = parseSwitch(value); o.JSON {
			o.Format = "json"
		} else if o.Format == "json" {
			o.Format = "table"
		}
	default:
		err = o.set(a.Name, value)
	}
	return err
}

func (o *BenchOptions) setRoot(text string) (err error) {
	if o.Root, o.AllRoots = Auto, text == All || text == "-1"; o.AllRoots {
		return nil
	}
	if o.Root, err = parseCount(text, 0, maxRanks); err != nil {
		return errors.New("give a rank, or all")
	}
	return nil
}

// parseResultPath refuses the names that promise something other than a JSON file.
func parseResultPath(text string) (string, error) {
	switch extension := strings.ToLower(filepath.Ext(text)); {
	case text == "-":
		return "", errors.New("name a file, or print the JSON with --json")
	case extension == ".csv":
		return "", errors.New("the file would hold JSON; for CSV, redirect the output of --format csv")
	case extension == ".html", extension == ".svg":
		return "", errors.New("the file would hold JSON; name it .json, and draw it with `cclgen report`")
	}
	return parsePath(text)
}

func parseChoice(text string, choices []string) (string, error) {
	if !slices.Contains(choices, text) {
		last := len(choices) - 1
		return "", fmt.Errorf("choose %s or %s", strings.Join(choices[:last], ", "), choices[last])
	}
	return text, nil
}

// parseType also takes the names that recipes use.
func parseType(text string) (string, error) {
	ours := []string{"i8", "u8", "i32", "u32", "i64", "u64", "f16", "f32", "f64", "bf16"}
	if at := slices.Index(ours, text); at >= 0 {
		return BenchTypes[at], nil
	}
	return parseChoice(text, append(slices.Clone(BenchTypes), All))
}

func parseAverage(text string) (string, error) {
	ways := []string{RankZero, Mean, Fastest, Slowest}
	way, err := parseCount(text, 0, len(ways)-1)
	if err != nil {
		return Slowest, errors.New("choose 0 for rank 0's time, 1 for the mean, 2 for the fastest rank or 3 for the slowest")
	}
	return ways[way], nil
}
