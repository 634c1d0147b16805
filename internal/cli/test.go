package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/cclgen/cclgen/internal/base/progress"
	"github.com/cclgen/cclgen/internal/options"
	"github.com/cclgen/cclgen/internal/program"
	"github.com/cclgen/cclgen/internal/tools/matrix"
)

func testCommand() *cli.Command {
	return &cli.Command{
		Name:      "test",
		Usage:     "run recipes over lists of rank and worker counts, each entry in processes of its own",
		UsageText: "cclgen test [RECIPE|FOLDER ...] [flags]",
		Description: "With no argument, it tests the shipped recipes. Exits 0 if an entry passed and the others " +
			"passed or were skipped. Example:\n\n" +
			"   cclgen test kernels --ranks 1-4,8 --workers 1,2 --junit report.xml\n" +
			"   cclgen test moe --ranks 2,4 --launch 'mpirun -np {ranks}'",
		Flags:  testFlags(),
		Action: testRecipes,
	}
}

func testRecipes(c *cli.Context) error {
	if launcher := options.LeaveLauncher(); launcher != "" {
		return environmentError(fmt.Errorf("test starts its own processes, but was itself started by %s; start it once, "+
			"with no launcher and none of its variables, such as RANK and WORLD_SIZE, and give the launcher as in "+
			"--launch 'mpirun -np %s'", launcher, matrix.RanksPlaceholder))
	}
	m, request, err := readMatrix(c)
	if err != nil {
		return err
	}
	ctx, stop := untilSignal(c.Context)
	defer stop()
	m.Build = func(ctx context.Context, p *program.Program) (string, error) {
		request.Program = p
		harness, err := buildHarness(c, request)
		if failed := (failure{}); errors.As(err, &failed) && failed.code > exitSignalBase {
			<-ctx.Done() // the same signal is on its way
		}
		return harness, err
	}
	m.Waiting = func(e *matrix.Entry) (done func()) {
		return progress.Start(c.App.ErrWriter, "running "+e.Recipe+" "+e.Name()).Stop
	}
	lines := c.App.Writer
	if c.Bool("json") {
		lines = c.App.ErrWriter
	}
	m.Ended = func(e *matrix.Entry) { _, _ = io.WriteString(lines, e.Text()) }
	m.Save = func(report *matrix.Report) error {
		if path := c.String("junit"); path != "" {
			return report.WriteJUnit(path)
		}
		return nil
	}
	report, saveErr := m.Run(ctx)
	_, err = io.WriteString(lines, report.Summary())
	if c.Bool("json") {
		err = json.NewEncoder(c.App.Writer).Encode(report)
	}
	return testExit(c, context.Cause(ctx), errors.Join(saveErr, err), report.ExitCode())
}

// testExit returns only reported exits, since --json has had its one object.
func testExit(c *cli.Context, cause, writeErr error, code int) error {
	if writeErr != nil {
		printLine(c.App.ErrWriter, "cclgen: %v", writeErr)
		code = exitEnvironment
	}
	if signal := interruption(0); errors.As(cause, &signal) {
		printLine(c.App.ErrWriter, "cclgen: %v", signal)
		code = signal.exitCode()
	}
	if code == 0 {
		return nil
	}
	return reportedExit(code)
}

func testFlags() []cli.Flag {
	flags := targetFlags()
	for _, spec := range []options.Flag{
		{Name: "ranks", Value: "LIST", Usage: "rank counts, as in 1,2,4-8 (default: " + defaultTestRanks + ")", Repeat: true},
		{Name: "workers", Value: "LIST", Usage: "counts of copies that each rank runs at once (default: 1)", Repeat: true},
		{Name: "launch", Value: "COMMAND", Usage: "start each entry under this launcher; " + matrix.RanksPlaceholder + " is its rank count"},
		{Name: "limit", Value: "TIME", Usage: "stop an entry after this long (default: 2 minutes plus 4 times --timeout)"},
		{Name: "junit", Value: "FILE", Usage: "also write the results as JUnit XML"},
		{Name: "json", Usage: "print the results as one JSON object"},
	} {
		flags = append(flags, newFlag(spec))
	}
	for _, spec := range options.Run {
		if !slices.Contains(notForEntries, spec.Name) {
			flags = append(flags, newFlag(spec))
		}
	}
	return flags
}

const defaultTestRanks = "1,2,4"

// notForEntries are the run flags that the matrix sets itself, and files that suit one entry only.
var notForEntries = []string{"ranks", "workers", "json", "outputs", "verify-outputs", "kernel", "trace"}

// defaultLimit allows for the set-up, a few slow calls and the verification, which --timeout does not bound.
func defaultLimit(timeout time.Duration) time.Duration {
	const longest = 10000 * time.Hour // keeps the product in range
	return 2*time.Minute + 4*min(timeout, longest)
}
