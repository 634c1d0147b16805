package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"runtime"

	"github.com/urfave/cli/v2"

	"github.com/cclgen/cclgen/internal/base/progress"
	"github.com/cclgen/cclgen/internal/options"
	"github.com/cclgen/cclgen/internal/tools/qualify"
	"github.com/cclgen/cclgen/runtime/result"
)

const (
	defaultQualifyBytes = "512M"
	defaultQualifyFile  = "qualify.json"
)

func qualifyCommand() *cli.Command {
	return &cli.Command{
		Name:      "qualify",
		Usage:     "verify every shipped recipe on this machine's GPUs, and time them against a copy and the bare collectives",
		UsageText: "cclgen qualify [RECIPE ...] [--backend NAME] [-o DIR | --from DIR] [flags]",
		Description: "With -o it runs nothing, and builds a folder that needs no Go or compiler. Examples:\n\n" +
			"   cclgen qualify --backend cuda\n" +
			"   cclgen qualify --backend cuda --arch sm_90 -o h100   # then, on the GPU's machine: h100/qualify",
		Flags: append(targetFlags(),
			newFlag(options.Flag{Name: "output", Value: "DIR", Usage: "only build, into this folder"}, "o"),
			newFlag(options.Flag{Name: "from", Value: "DIR", Usage: "run the binaries of such a folder"}),
			newFlag(options.Flag{Name: "output_file", Value: "FILE", Usage: "the result file (default: " + defaultQualifyFile + ")"}, "J"),
			newFlag(options.Flag{Name: "bytes", Value: "BYTES", Usage: "what a timed recipe is grown to, on a rank (default: " + defaultQualifyBytes + ")"}),
			newFlag(options.Flag{Name: "ranks", Value: "N", Usage: "number of ranks (default: every GPU; on cpu, the least from 2 that the mesh fits)"}),
			newFlag(options.Flag{Name: "timeout", Value: "TIME", Usage: "limit of one call, in seconds or as in 90s or 5m (default: 60)"}),
		),
		Action: qualifyRecipes,
	}
}

func qualifyRecipes(c *cli.Context) error {
	if c.IsSet("output") {
		return buildQualifyFolder(c)
	}
	if launcher := options.LeaveLauncher(); launcher != "" {
		return environmentError(fmt.Errorf("qualify starts its own processes, but was itself started by %s; start it once, "+
			"with no launcher and none of its variables, such as RANK and WORLD_SIZE", launcher))
	}
	settings, err := readQualifySettings(c)
	if err != nil {
		return err
	}
	path := cmp.Or(c.String("output_file"), defaultQualifyFile)
	if err := result.CheckDestination(path); err != nil {
		return fmt.Errorf("-J: %w", err)
	}
	candidates, err := readCandidates(c)
	if err != nil {
		return err
	}
	runtime.LockOSThread() // to the system, the parent is the thread that starts the process
	defer runtime.UnlockOSThread()
	ctx, stop := untilSignal(c.Context)
	defer stop()
	var table qualify.Table
	for i, next := range candidates {
		harness, err := next.harness()
		if err != nil {
			return err
		}
		line := progress.Start(c.App.ErrWriter, fmt.Sprintf("running %s, %d of %d", next.program.Name, i+1, len(candidates)))
		outcome := settings.Recipe(ctx, next.program, harness)
		line.Stop()
		if signal := interruption(0); errors.As(context.Cause(ctx), &signal) {
			return failure{signal, signal.exitCode()}
		}
		if i == 0 && outcome.IsUnfit() { // the others would say the same
			return environmentError(fmt.Errorf("%s cannot run here: %s", outcome.Recipe, outcome.Reason))
		}
		_, _ = io.WriteString(c.App.Writer, table.Add(outcome)) // the file has the result too
		if outcome.Result != nil {
			if err := result.WriteFiles(path, table.Files...); err != nil {
				return environmentError(fmt.Errorf("-J: %w", err))
			}
		}
	}
	_, _ = io.WriteString(c.App.Writer, table.Summary(len(candidates)))
	if len(table.Files) > 0 {
		printLine(c.App.ErrWriter, "cclgen: wrote %s, which `cclgen report` draws", path)
	}
	if code := table.ExitCode(); code != 0 {
		return reportedExit(code)
	}
	return nil
}

func readQualifySettings(c *cli.Context) (settings qualify.Settings, err error) {
	settings.Process = endWithParent()
	for _, name := range []string{"ranks", "timeout"} {
		if c.IsSet(name) {
			settings.Flags = append(settings.Flags, "--"+name+"="+c.String(name))
		}
	}
	if _, err := options.Parse(settings.Flags); err != nil {
		return settings, err
	}
	text := cmp.Or(c.String("bytes"), defaultQualifyBytes)
	if settings.Bytes, err = options.ParseBytes(text); err == nil && settings.Bytes < 1 {
		err = errors.New("give 1 or more, as in 64M")
	}
	if err != nil {
		return settings, fmt.Errorf("--bytes %q: %w", text, err)
	}
	return settings, nil
}

func buildQualifyFolder(c *cli.Context) error {
	if c.IsSet("from") {
		return errors.New("-o builds a folder, while --from and a folder's script run one; build with `cclgen qualify -o DIR` alone")
	}
	for _, name := range []string{"output_file", "bytes", "ranks", "timeout"} {
		if c.IsSet(name) {
			return fmt.Errorf("--%s is for a run, and -o only builds; drop it here, and give it to the folder's %s", name, qualify.Script)
		}
	}
	dir := c.String("output")
	if dir == "" {
		return errors.New("-o: give a folder")
	}
	folder, err := qualify.NewFolder(dir)
	if err != nil {
		return err
	}
	candidates, err := readCandidates(c)
	if err != nil {
		return err
	}
	for _, next := range candidates {
		harness, err := next.harness()
		if err != nil {
			return err
		}
		if err := folder.Add(qualify.Source{Name: next.program.Name, Text: string(next.text)}, harness); err != nil {
			return environmentError(err)
		}
	}
	if err := folder.Finish(); err != nil {
		return environmentError(err)
	}
	printLine(c.App.ErrWriter, "cclgen: wrote %s; copy it to the machine, and run %s there", dir, filepath.Join(dir, qualify.Script))
	return nil
}
