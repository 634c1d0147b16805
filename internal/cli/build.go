package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/cclgen/cclgen/internal/base/progress"
	"github.com/cclgen/cclgen/internal/build"
	"github.com/cclgen/cclgen/internal/build/toolchain"
	"github.com/cclgen/cclgen/internal/options"
)

const archUsage = "GPU architectures, with commas (default: this machine's, else the data-centre ones)"

func targetFlags() []cli.Flag {
	return []cli.Flag{
		newFlag(options.Flag{Name: "backend", Value: "NAME", Usage: "cpu, cuda or hip (default: cpu)"}),
		newFlag(options.Flag{Name: "arch", Value: "ARCH", Usage: archUsage}),
		newFlag(options.Flag{Name: "dialect", Value: "NAME",
			Usage: "source that the cpu backend compiles, cuda or hip (default: cuda)"}),
	}
}

func buildCommand() *cli.Command {
	return &cli.Command{
		Name:      "build",
		Usage:     "build a stand-alone binary that runs, verifies and times a recipe",
		UsageText: "cclgen build RECIPE [--backend NAME] [--arch ARCH] [--check] [-o FILE] [--run [run flags]]",
		Description: "The binary takes the run flags, and needs neither Go nor cclgen. Example:\n\n" +
			"   cclgen build moe --backend cuda --arch sm_90 -o moe-h100\n" +
			"   ./moe-h100 --ranks 8",
		Flags: slices.Concat(targetFlags(), []cli.Flag{
			newFlag(options.Flag{Name: "output", Value: "FILE", Usage: "the binary, or its folder (default: NAME-BACKEND)"}, "o"),
			newFlag(options.Flag{Name: "datatype", Value: "TYPE|all", Usage: "element type of a plain collective, as bench's -d (default: the recipe's)"}),
			newFlag(options.Flag{Name: "op", Value: "OP|all", Usage: "its reduction, as bench's -o (default: the recipe's)"}),
			newFlag(options.Flag{Name: "run", Usage: "then run the binary, with the flags below"}),
		}, runFlags()),
		Action: buildBinary,
	}
}

func buildBinary(c *cli.Context) error {
	if c.String("kernel") != "" {
		return errors.New("--kernel: a stand-alone binary holds only the generated kernel; use `cclgen run RECIPE --kernel FILE`")
	}
	args := slices.DeleteFunc(harnessArgs(c), func(arg string) bool { return strings.HasPrefix(arg, "--check=") })
	if len(args) > 0 && !c.Bool("run") {
		flag, _, _ := strings.Cut(args[0], "=")
		return fmt.Errorf("%s is a flag of a run, not of a build; add --run, or give it to the binary", flag)
	}
	request, source, err := readSourceRequest(c)
	if err != nil {
		return err
	}
	if err := addBuildVariants(c, &request, source); err != nil {
		return err
	}
	request.Portable = true
	path := binaryPath(c.String("output"), request)
	if err := checkOutput("-o", path, build.HarnessKind); err != nil {
		return err
	}
	harness, err := buildHarness(c, request)
	if err != nil {
		return err
	}
	if err := build.Install(harness, path); err != nil {
		return environmentError(err)
	}
	printLine(c.App.ErrWriter, "cclgen: wrote %s", path)
	if !c.Bool("run") {
		return nil
	}
	return runHarness(c, path)
}

// binaryPath adds the backend to the default name, which keeps it apart from gen's default folder.
func binaryPath(output string, request build.Request) string {
	if namesFolder(output) {
		name := request.Program.Name + "-" + string(request.Backend)
		if request.Check {
			name += "-check"
		}
		return filepath.Join(output, name)
	}
	return output
}

// readTarget reads the target flags, and the run flags in args.
func readTarget(c *cli.Context, args []string) (build.Request, *options.Options, error) {
	request := build.Request{
		Backend: cmp.Or(toolchain.Backend(c.String("backend")), toolchain.CPU),
		Arch:    c.String("arch"),
		Dialect: toolchain.Backend(c.String("dialect")),
		Version: currentVersion(),
	}
	run, err := options.Parse(args)
	if err != nil {
		return request, nil, err
	}
	request.Check = run.Check
	if err := followKernel(&request, run.Kernel); err != nil {
		return request, nil, err
	}
	return request, run, cmp.Or(request.CheckTarget(), run.CheckBackend(string(request.Backend)))
}

func readRequest(c *cli.Context) (build.Request, error) {
	request, _, err := readSourceRequest(c)
	return request, err
}

// readSourceRequest refuses all that can be known to be wrong before a build. Under a launcher it leaves the run
// flags to the harness, which can tell the other ranks.
func readSourceRequest(c *cli.Context) (build.Request, recipeSource, error) {
	args := harnessArgs(c)
	if underLauncher() {
		args = options.Readable(args)
	}
	request, run, err := readTarget(c, args)
	if err != nil {
		return request, recipeSource{}, err
	}
	source, err := loadOnly(c, c.Args().Slice())
	if request.Program = source.program; err != nil || underLauncher() {
		return request, source, err
	}
	return request, source, run.Validate(request.Program)
}

func buildHarness(c *cli.Context, request build.Request) (string, error) {
	what := request.Program.Name
	if len(request.Variants) > 1 {
		what += fmt.Sprintf(" in %d variants", len(request.Variants))
	}
	return awaitBuild(c, request, what, build.Harness)
}

// noticeOnce prints each notice once, however many recipes the command builds.
func noticeOnce(c *cli.Context, w io.Writer) func(text string) {
	return func(text string) {
		if _, told := c.App.Metadata[text]; !told {
			c.App.Metadata[text] = true
			printLine(w, "cclgen: %s", text)
		}
	}
}

// awaitBuild shows the progress of a build of what, and gives its error an exit code.
func awaitBuild(c *cli.Context, request build.Request, what string,
	compile func(context.Context, build.Request) (string, error)) (string, error) {
	ctx, stop := untilSignal(c.Context)
	defer stop()
	line := progress.Start(c.App.ErrWriter, "finding the compilers")
	defer line.Stop()
	request.Log, request.OnNotice = line, noticeOnce(c, line)
	request.OnCompile = func() {
		backend := string(request.Backend)
		if request.Check {
			backend = "checked " + backend
		}
		printLine(line, "cclgen: building %s for the %s backend", what, backend)
		line.Set("compiling")
	}
	path, err := compile(ctx, request)
	var signal interruption
	switch {
	case errors.As(err, &signal):
		return "", failure{signal, signal.exitCode()}
	case errors.As(err, new(build.KernelError)):
		return "", err
	case err != nil:
		return "", environmentError(err)
	}
	return path, nil
}
