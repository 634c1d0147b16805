// Package options declares and reads the flags of a run. It needs no cgo, so the cclgen command and
// every harness binary share it.
package options

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Flag describes one flag, for help texts and for commands that pass it on.
type Flag struct {
	Name   string
	Short  string // nccl-tests' letter, on some flags of Bench
	Value  string // the placeholder of its value; empty for a boolean
	Usage  string
	Repeat bool
}

// Run lists the flags of a run.
var Run = []Flag{
	{Name: "ranks", Value: "N",
		Usage: "number of ranks (default: from a partial input or --blocks; else the least from 2 that the mesh fits on cpu, and every GPU on others)"},
	{Name: "size", Value: "NAME=VALUE", Usage: "set a size or a mesh dimension of the recipe", Repeat: true},
	{Name: "blocks", Value: "AXIS=N0,N1,...", Usage: "set the length of each block of a split axis, and so its size", Repeat: true},
	{Name: "preset", Value: "NAME", Usage: "start from one of the recipe's named sets of sizes and params"},
	{Name: "param", Value: "NAME=VALUE", Usage: "set a param of the recipe", Repeat: true},
	{Name: "seed", Value: "N", Usage: "seed of the generated inputs, and of the schedule under --check (default: 0)"},
	{Name: "case", Value: "NAME", Repeat: true,
		Usage: "after the ordinary inputs, verify only this kind of input, or all, or none (default: as many as there is time for)"},
	{Name: "iters", Value: "N", Usage: "timed calls (default: as many as fit in 2 seconds, from 3 to 20; 2 under --check)"},
	{Name: "warmup", Value: "N", Usage: "untimed calls after the verified one (default: up to 2; 0 under --check)"},
	{Name: "timeout", Value: "TIME", Usage: "limit of one call, of verifying it, and of a wait for other processes, in seconds or as in 90s or 5m (default: 60; 600 under --check)"},
	{Name: "compare-all", Usage: "compare every output element with the reference, also at sizes where a sample is the default"},
	{Name: "inputs", Value: "FILE", Usage: "read the inputs, and their sizes, from a safetensors file"},
	{Name: "outputs", Value: "FILE", Usage: "write the outputs to a safetensors file"},
	{Name: "verify-outputs", Value: "FILE", Usage: "verify the outputs in this safetensors file, and run no kernel"},
	{Name: "kernel", Value: "FILE", Usage: "judge this hand-written .cu or .hip against the recipe, and time it beside the generated kernel"},
	{Name: "check", Usage: "run on the checked cpu device, which finds hangs, races and bad accesses"},
	{Name: "check-index", Usage: "with --kernel, first search its source for 32-bit indices into global memory"},
	{Name: "values-only", Usage: "with --kernel, leave out the checked run and the vendor's compiler, which otherwise follow right values"},
	{Name: "workspace", Value: "BYTES",
		Usage: "with --kernel, each rank's workspace, as in 64M; 0 passes null (default: twice a rank's tiles, from 1M to 256M)"},
	{Name: "trace", Value: "FILE", Usage: "write a Chrome/Perfetto trace of the last call; implies --check"},
	{Name: "launcher", Value: "mpi|env",
		Usage: "run as one rank of a launcher's processes (default: detected from its variables)"},
	{Name: "rendezvous", Value: "DIR", Usage: "with --launcher env, meet in this shared folder and not at MASTER_ADDR"},
	{Name: "workers", Value: "N", Usage: "independent copies that each rank runs at once, up to 16 (default: 1)", Repeat: true},
	{Name: "expect-network", Value: "NAME[/PROVIDER]", Usage: "exit 3 unless NCCL or RCCL chose this network"},
	{Name: "json", Usage: "print the result as one JSON object"},
}

// Auto stands for a count that no flag gave.
const Auto = -1

// The default limits of one call. The checked device runs every GPU thread, and proves a deadlock by itself.
const (
	defaultTimeout = time.Minute
	checkedTimeout = 10 * time.Minute
)

// Options holds the values of the flags.
type Options struct {
	Ranks   int // or Auto
	Sizes   map[string]int64
	Blocks  map[string][]int64 // by AXIS or AXIS.DIM; nil without the flag
	Preset  string
	Params  map[string]float64
	Seed    uint64
	Iters   int // or Auto
	Warmup  int // or Auto
	Timeout time.Duration
	Inputs  string
	Outputs string
	Kernel  string // the source file
	Check   bool   // also set by Trace
	Trace   string
	JSON    bool
	Help    bool

	CompareAll    bool
	Cases         []string // sorted; nil without the flag
	CheckIndex    bool
	NoCheck       bool // --check=false
	ValuesOnly    bool
	Workspace     *int64 // nil without the flag
	VerifyOutputs string // the tensor file
	Launcher      string // "mpi", "env", or empty to detect it
	Rendezvous    string
	Workers       Workers
	ExpectNetwork string
}

// Parse reads flags written as "--flag value" or "--flag=value". The last of a repeat counts.
func Parse(args []string) (*Options, error) {
	o := &Options{
		Ranks: Auto, Iters: Auto, Warmup: Auto,
		Sizes: map[string]int64{}, Params: map[string]float64{},
	}
	for i := 0; i < len(args); i++ {
		name, value, hasValue := splitFlag(args[i])
		if name == "help" || name == "h" {
			o.Help = true
			continue
		}
		if name == "" {
			return nil, fmt.Errorf("unexpected argument %q; --help lists the flags", args[i])
		}
		at := slices.IndexFunc(Run, func(flag Flag) bool { return flag.Name == name })
		switch {
		case at < 0:
			return nil, fmt.Errorf("unknown flag %q; --help lists the flags", "--"+name)
		case hasValue:
		case Run[at].Value == "":
			value = "true"
		case i+1 == len(args) || strings.HasPrefix(args[i+1], "--"):
			return nil, fmt.Errorf("--%s needs a value: write --%s %s", name, name, Run[at].Value)
		default:
			i++
			value = args[i]
		}
		if err := o.set(name, value); err != nil {
			return nil, fmt.Errorf("--%s %q: %w", name, value, err)
		}
	}
	o.Check = o.Check || o.Trace != ""
	if o.Timeout == 0 && o.Check {
		o.Timeout = checkedTimeout
	} else if o.Timeout == 0 {
		o.Timeout = defaultTimeout
	}
	return o, nil
}

// splitFlag gives an empty name for an argument that is no flag.
func splitFlag(arg string) (name, value string, hasValue bool) {
	rest, isFlag := strings.CutPrefix(arg, "-")
	if !isFlag {
		return "", "", false
	}
	return strings.Cut(strings.TrimPrefix(rest, "-"), "=")
}

// WantsJSON reports whether args ask for JSON, even if Parse refuses them.
func WantsJSON(args []string) bool {
	wanted := false
	for _, arg := range args {
		if name, value, hasValue := splitFlag(arg); name == "json" {
			on, _ := strconv.ParseBool(value)
			wanted = on || !hasValue
		}
	}
	return wanted
}

// ErrorJSON returns the --json object, as one line, for a failure before any rank starts.
func ErrorJSON(backend string, err error) []byte {
	text, _ := json.Marshal(struct { // strings and nils always encode
		Verdict string           `json:"verdict"`
		Backend string           `json:"backend"`
		Ranks   int              `json:"ranks"`
		Sizes   map[string]int64 `json:"sizes"`
		Time    any              `json:"time_us"`
		Error   string           `json:"error"`
	}{Verdict: "ERROR", Backend: backend, Sizes: map[string]int64{}, Error: err.Error()})
	return append(text, '\n')
}
