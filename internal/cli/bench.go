package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/cclgen/cclgen/internal/build"
	"github.com/cclgen/cclgen/internal/build/variant"
	"github.com/cclgen/cclgen/internal/options"
)

const benchName = "bench"

func benchCommand() *cli.Command {
	flags := targetFlags()
	for _, spec := range options.Bench {
		flags = append(flags, newFlag(spec, strings.Fields(spec.Short)...))
	}
	return &cli.Command{
		Name:      benchName,
		Usage:     "time a recipe over many sizes, with nccl-tests' flags",
		UsageText: "cclgen bench RECIPE [flags]",
		Description: "Every point is verified. Here -o is the reduction, and -J writes the result to a file. Examples:\n\n" +
			"   cclgen bench all_reduce -b 8 -e 128M -f 2 -g 4 -J all_reduce.json\n" +
			"   cclgen bench moe --sweep 'tokens=128..4096*2' --routing zipf",
		Flags:  flags,
		Action: bench,
	}
}

func bench(c *cli.Context) error {
	line := readBenchLine(c.Args().Slice())
	flags, err := options.ParseBench(line.harness)
	if err != nil {
		return err
	}
	request, _, err := readTarget(c, nil)
	if err = cmp.Or(err, flags.CheckBackend(string(request.Backend))); err != nil {
		return err
	}
	source, err := loadOnly(c, line.recipes)
	if err != nil {
		return err
	}
	if err := addVariants(&request, source, flags); err != nil {
		return err
	}
	if flags.BytesFlag != "" && variant.Collective(source.program) == "" {
		return fmt.Errorf("%s sets the bytes of a plain collective, which %s is not; vary one of its sizes (%s) with --sweep NAME=A..B*2",
			flags.BytesFlag, source.program.Name, strings.Join(source.program.SettableSizes(), ", "))
	}
	if _, err := options.RoutedInputs(source.program, flags.Routing); err != nil {
		return err
	}
	if !underLauncher() { // else only the harness knows the rank count
		if err := flags.Validate(request.Program); err != nil {
			return err
		}
	}
	harness, err := buildHarness(c, request)
	if err != nil {
		return err
	}
	return harnessRun{path: harness, args: append([]string{benchName}, line.harness...), wantsJSON: flags.JSON, stdout: c.App.Writer}.start(c)
}

// addVariants puts into a request all that a benchmark with these flags needs compiled.
func addVariants(request *build.Request, source recipeSource, flags *options.BenchOptions) error {
	wanted := variant.Wanted{Type: flags.Type, Op: flags.Op, AnyRoot: flags.AllRoots || flags.Root != options.Auto}
	if sweep := flags.Swept(options.SweepChunks); sweep != nil {
		wanted.Chunks = sweep.Values
	}
	set, err := variant.Derive(source.file, source.text, wanted)
	request.Program, request.Variants = set.Main, set.Variants
	return err
}

// addBuildVariants is addVariants for the flags of cclgen build.
func addBuildVariants(c *cli.Context, request *build.Request, source recipeSource) error {
	var args []string
	for _, name := range []string{"datatype", "op"} {
		if value := c.String(name); value != "" {
			args = append(args, "--"+name+"="+value)
		}
	}
	flags, err := options.ParseBench(args)
	if err != nil {
		return err
	}
	err = addVariants(request, source, flags)
	if request.Check { // the checked device is not for benchmarks
		request.Variants = nil
	}
	return err
}
