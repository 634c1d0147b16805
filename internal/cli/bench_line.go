package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/cclgen/cclgen/internal/options"
	"github.com/cclgen/cclgen/internal/program"
)

// benchLine is the arguments of bench, by who reads them. The harness's stay as they were written, since its own
// parser takes nccl-tests' forms, such as -b8, and refuses their other flags by name.
type benchLine struct {
	target  []string // each as --name=value
	harness []string
	recipes []string
	help    bool
}

func readBenchLine(args []string) (line benchLine) {
	for ; len(args) > 0; args = args[1:] {
		name, value, hasValue := splitFlag(args[0])
		valueFollows := !hasValue && len(args) > 1 && !strings.HasPrefix(args[1], "--")
		switch {
		case args[0] == "--":
			line.recipes = append(line.recipes, args[1:]...)
			return line
		case name == "":
			line.recipes = append(line.recipes, args[0])
		case slices.Contains(cli.HelpFlag.Names(), name):
			line.help = true
		case slices.ContainsFunc(targetFlags(), func(flag cli.Flag) bool { return flag.Names()[0] == name }):
			if valueFollows {
				args, value = args[1:], args[1]
			}
			line.target = append(line.target, "--"+name+"="+value)
		case valueFollows && takesValue(name):
			args, line.harness = args[1:], append(line.harness, args[:2]...)
		default:
			line.harness = append(line.harness, args[0])
		}
	}
	return line
}

func takesValue(name string) bool {
	return slices.ContainsFunc(options.Bench, func(flag options.Flag) bool {
		return (flag.Name == name || flag.Short == name) && flag.Value != ""
	})
}

// arrangeBench is arrange for bench. urfave/cli reads the target flags, and leaves the rest as arguments.
func arrangeBench(args []string) ([]string, error) {
	line := readBenchLine(args)
	if line.help {
		return []string{benchName, "--help"}, nil
	}
	for _, flag := range line.target {
		if name, value, _ := splitFlag(flag); value == "" {
			return nil, fmt.Errorf("--%s needs a value; `cclgen bench --help` lists the flags", name)
		}
	}
	return slices.Concat([]string{benchName}, line.target, []string{"--"}, line.harness, []string{"--"}, line.recipes), nil
}

// benchChoices completes the value of a flag that only bench has. It is nil for any other.
func benchChoices(flag *textFlag, line partialLine, typed string) []string {
	switch flag.Name {
	case "datatype":
		return append(slices.Clone(options.BenchTypes), options.All)
	case "op":
		return append(slices.Clone(options.BenchOps), options.All)
	case "average", "blocking", "format":
		return strings.Split(flag.spec.Value, "|")
	case "routing":
		isTensorFile := func(file string) bool { return strings.HasSuffix(file, ".safetensors") }
		return slices.Concat(options.Skews, paths(typed, isTensorFile))
	case "sweep":
		var names []string
		for _, name := range append(line.recipe().SettableSizes(), program.Ranks, options.SweepPreset, options.SweepChunks) {
			if !slices.Contains(names, name+"=") {
				names = append(names, name+"=")
			}
		}
		return names
	}
	return nil
}
