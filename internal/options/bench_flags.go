package options

import (
	"fmt"
	"slices"
	"strings"
)

// Bench lists the flags of a benchmark: nccl-tests', our own, and those that it shares with a run.
var Bench = append([]Flag{
	{Short: "b", Name: "minbytes", Value: "BYTES", Usage: "first size of a plain collective, as in 8, 64K or 1G (default: 32M)"},
	{Short: "e", Name: "maxbytes", Value: "BYTES", Usage: "largest size (default: 32M)"},
	{Short: "i", Name: "stepbytes", Value: "BYTES", Usage: "step between sizes (default: 1M)"},
	{Short: "f", Name: "stepfactor", Value: "N", Usage: "factor between sizes, in place of a step"},
	{Short: "n", Name: "iters", Value: "N", Usage: "timed iterations of each point (default: 20)"},
	{Short: "w", Name: "warmup_iters", Value: "N", Usage: "untimed iterations before those (default: 1)"},
	{Short: "K", Name: "per_iter_skip", Value: "N", Usage: "first iterations of -n that give no sample (default: 0)"},
	{Short: "I", Name: "per_iter_timing", Value: "0|1", Usage: "changes nothing, since each iteration is always timed"},
	{Short: "m", Name: "agg_iters", Value: "N", Usage: "calls in each iteration, whose time is divided among them (default: 1)"},
	{Short: "c", Name: "check", Value: "N", Usage: "verified calls before the timed ones; 0 verifies nothing (default: 1)"},
	{Short: "d", Name: "datatype", Value: "TYPE|all", Usage: "element type of a plain collective, as in float or bfloat16 (default: the recipe's)"},
	{Short: "o", Name: "op", Value: "OP|all", Usage: "its reduction: sum, prod, max, min or avg (default: the recipe's)"},
	{Short: "r", Name: "root", Value: "RANK|all", Usage: "its root (default: the recipe's)"},
	{Short: "a", Name: "average", Value: "0|1|2|3", Usage: "whose time counts: rank 0's, the mean, the fastest or the slowest (default: 3)"},
	{Short: "t", Name: "nthreads", Value: "N", Usage: "times -g, the number of ranks in this process (default: as --ranks)"},
	{Short: "g", Name: "ngpus", Value: "N", Usage: "times -t, the number of ranks in this process (default: as --ranks)"},
	{Short: "z", Name: "blocking", Value: "0|1", Usage: "wait for each call of an iteration before the next (default: 0)"},
	{Short: "T", Name: "timeout", Value: "TIME", Usage: "limit of one iteration, in seconds or as in 90s or 5m; 0 for none (default: 60)"},
	{Short: "J", Name: "output_file", Value: "FILE", Usage: "write the result as JSON, anew after each point"},
	{Name: "sweep", Value: "NAME=VALUES", Repeat: true,
		Usage: "vary a size, ranks, preset or chunks over A..B*FACTOR, A..B+STEP or a,b,c; repeats multiply"},
	{Name: "routing", Value: "uniform|zipf|one|FILE", Usage: "how tokens choose experts; FILE is a safetensors file of ids (default: the recipe's)"},
	{Name: "rounds", Value: "N", Usage: "repeat the whole sweep, each time with a fresh set-up, and pool the samples (default: 1)"},
	{Name: "flush", Usage: "flush the caches before each iteration"},
	{Name: "baseline", Usage: "also time a plain collective's bare vendor calls, or else a device copy, for the JSON result"},
	{Name: "format", Value: "table|csv|go|json", Usage: "what to print (default: table)"},
	{Name: "json", Usage: "the same as --format json"},
	{Name: "warmup", Value: "N", Usage: "the same as -w"},
	{Name: "seed", Value: "N", Usage: "seed of the generated inputs (default: 0)"},
}, runFlags("ranks", "size", "blocks", "preset", "param", "inputs", "launcher", "rendezvous", "expect-network")...)

func runFlags(names ...string) []Flag {
	return slices.DeleteFunc(slices.Clone(Run), func(flag Flag) bool { return !slices.Contains(names, flag.Name) })
}

// unsupported lists the flags of nccl-tests and rccl-tests that a benchmark refuses, with what each is for.
var unsupported = []Flag{
	{Short: "G", Name: "cudagraph", Usage: "calls are not captured in graphs"},
	{Short: "N", Name: "run_cycles", Usage: "use --rounds to repeat a sweep"},
	{Short: "p", Name: "parallel_init", Usage: "ranks always start in parallel"},
	{Short: "y", Name: "stream_null", Usage: "kernels use streams of their own"},
	{Name: "memory_type", Usage: "buffers are in device memory"},
	{Short: "C", Name: "report_cputime", Usage: "GPU backends are timed with device events"},
	{Short: "S", Name: "report_timestamps", Usage: "the file of -J has the time of the start"},
	{Short: "R", Name: "local_register", Usage: "buffers are not registered"},
	{Short: "x", Name: "cta_policy", Usage: "communicators have the library's defaults"},
	{Short: "D", Name: "device_implementation", Usage: "collectives are called from the host"},
	{Short: "V", Name: "device_cta_count", Usage: "collectives are called from the host"},
	{Short: "M", Name: "memory", Usage: "memory use is not reported"},
	{Short: "u", Name: "unalign", Usage: "buffers are aligned"},
}

// notForBench says why a benchmark refuses a flag of a run.
var notForBench = map[string]string{
	"outputs":        "a benchmark keeps no outputs",
	"verify-outputs": "a benchmark times the generated kernel",
	"kernel":         "a benchmark times the generated kernel",
	"check-index":    "a benchmark times the generated kernel",
	"values-only":    "a benchmark times the generated kernel",
	"workspace":      "a benchmark times the generated kernel",
	"case":           "a benchmark verifies the inputs that it times",
	"trace":          "a trace comes from the checked device, whose times say nothing about speed",
	"workers":        "a benchmark times one copy of the kernel",
}

// benchArgument is one flag as it was written.
type benchArgument struct {
	Flag
	written  string // "-b" or "--minbytes"
	value    string
	hasValue bool
}

// readBenchArgument reads "--flag", "--flag=value", "-f", "-fvalue" or "-f=value". A long name may have one dash.
func readBenchArgument(arg string) (benchArgument, error) {
	name, value, hasValue := splitFlag(arg)
	if name == "" {
		return benchArgument{}, fmt.Errorf("unexpected argument %q; bench --help lists the flags", arg)
	}
	if why, refused := notForBench[name]; refused {
		return benchArgument{}, fmt.Errorf("--%s is not for bench, since %s; use it with run", name, why)
	}
	all := slices.Concat(Bench, unsupported)
	a := benchArgument{written: "--" + name, value: value, hasValue: hasValue}
	at := slices.IndexFunc(all, func(flag Flag) bool { return flag.Name == name })
	if at < 0 && !strings.HasPrefix(arg, "--") {
		at = slices.IndexFunc(all, func(flag Flag) bool { return flag.Short == arg[1:2] })
		a = benchArgument{written: arg[:2], value: strings.TrimPrefix(arg[2:], "="), hasValue: len(arg) > 2}
	}
	switch {
	case at < 0:
		written, _, _ := strings.Cut(arg, "=")
		return a, fmt.Errorf("unknown flag %q; bench --help lists the flags", written)
	case at >= len(Bench):
		return a, fmt.Errorf("%s is not supported: %s; drop the flag", all[at].Names(), all[at].Usage)
	}
	a.Flag = all[at]
	return a, nil
}

// Names returns the flag as it is written: "-b, --minbytes" or "--sweep".
func (f Flag) Names() string {
	if f.Short == "" {
		return "--" + f.Name
	}
	return "-" + f.Short + ", --" + f.Name
}

// BenchArgs reports whether the arguments of a harness ask for a benchmark, by the word bench or by a flag that
// only a benchmark knows. It returns them without that word.
func BenchArgs(args []string) (flags []string, bench bool) {
	if len(args) > 0 && args[0] == "bench" {
		return args[1:], true
	}
	for i := 0; i < len(args); i++ {
		name, _, hasValue := splitFlag(args[i])
		if at := slices.IndexFunc(Run, func(flag Flag) bool { return flag.Name == name }); at >= 0 {
			if Run[at].Value != "" && !hasValue {
				i++
			}
		} else if name != "" && slices.ContainsFunc(slices.Concat(Bench, unsupported), func(flag Flag) bool {
			return flag.Name == name || flag.Short == args[i][1:2]
		}) {
			return args, true
		}
	}
	return args, false
}
