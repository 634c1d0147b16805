// Package cli is the cclgen command.
package cli

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/cclgen/cclgen/internal/base/progress"
	"github.com/cclgen/cclgen/internal/options"
)

// The exit codes. Only a harness gives the first.
const (
	exitFail        = 1
	exitUsage       = 2
	exitEnvironment = 3
	exitSignalBase  = 128
)

// failure is an error with its exit code. Any other error is a fault of the command line.
type failure struct {
	error
	code int
}

func environmentError(err error) error { return failure{err, exitEnvironment} }

// recipeError is text that starts with its own place in a file.
type recipeError struct{ error }

// reportedExit is the exit code of a harness or a command that has made its own report.
type reportedExit int

func (r reportedExit) Error() string { return fmt.Sprintf("exit code %d", int(r)) }

func commands() []*cli.Command {
	return []*cli.Command{
		initCommand(), runCommand(), testCommand(), benchCommand(), explainCommand(), withProgress(genCommand(), "generating"),
		reportCommand(), buildCommand(), exportCommand(), compareCommand(), qualifyCommand(), doctorCommand(), schemaCommand(), completionCommand(), versionCommand(),
	}
}

// withProgress shows a line of progress while a command runs, below any messages that it prints.
func withProgress(command *cli.Command, text string) *cli.Command {
	action := command.Action
	command.Action = func(c *cli.Context) error {
		line := progress.Start(c.App.ErrWriter, text)
		defer line.Stop()
		c.App.ErrWriter = line
		return action(c)
	}
	return command
}

func newApp(stdout, stderr io.Writer) *cli.App {
	app := &cli.App{
		Name:      "cclgen",
		HelpName:  "cclgen",
		Usage:     "compile a recipe for a distributed kernel to Go, CUDA and HIP",
		UsageText: "cclgen COMMAND [RECIPE] [flags]",
		Description: "RECIPE is a file, or the name of a shipped recipe. Example:\n\n   cclgen run moe --ranks 4\n\n" +
			"Exit codes: 0 pass; 1 a wrong result or a hang; 2 a bad recipe, input or flag; 3 the environment; 4 no verdict, from compare.",
		Commands:       commands(),
		Flags:          []cli.Flag{newFlag(options.Flag{Name: "version", Usage: "print cclgen's version"})},
		Writer:         stdout,
		ErrWriter:      stderr,
		Action:         noCommand,
		OnUsageError:   usageError,
		ExitErrHandler: func(*cli.Context, error) {}, // the default one ends the process
	}
	for _, command := range app.Commands {
		command.HideHelpCommand = true // a recipe may be called help
		command.OnUsageError = usageError
	}
	return app
}

// Main runs the command with args, which do not include its name, and returns the exit code.
func Main(args []string, stdout, stderr io.Writer) int {
	self := thisProcess(args)
	stdout = self.muted(stdout)
	app := newApp(stdout, self.muted(stderr))
	if len(args) > 0 && args[0] == completeRequest {
		for _, candidate := range complete(app, args[1:]) {
			printLine(stdout, "%s", candidate)
		}
		return 0
	}
	line, err := arrange(app, args)
	if err == nil {
		err = app.Run(slices.Concat([]string{app.Name}, line))
	}
	var exit reportedExit
	switch {
	case err == nil:
		return 0
	case errors.As(err, &exit):
		return int(exit)
	case options.WantsJSON(args):
		_, _ = stdout.Write(options.ErrorJSON(namedBackend(args), err))
	}
	return self.report(stderr, err)
}

func report(stderr io.Writer, err error) int {
	prefix := "cclgen: "
	if errors.As(err, &recipeError{}) {
		prefix = ""
	}
	printLine(stderr, "%s%v", prefix, err)
	failed := failure{code: exitUsage}
	errors.As(err, &failed)
	return failed.code
}

// printLine is for messages, whose loss must not change the outcome.
func printLine(w io.Writer, format string, args ...any) {
	_, _ = fmt.Fprintf(w, format+"\n", args...)
}

func noCommand(c *cli.Context) error {
	if c.Bool("version") {
		return printVersion(c)
	}
	if c.NArg() == 0 {
		return errors.New("no command given; try `cclgen init`, `cclgen run RECIPE`, or `cclgen --help`")
	}
	return fmt.Errorf("unknown command %q; %s`cclgen --help` lists the commands",
		c.Args().First(), suggest(c.Args().First(), commandNames(c.App), ""))
}

func commandNames(app *cli.App) []string {
	var names []string
	for _, command := range app.Commands {
		names = append(names, command.Name)
	}
	return names
}

func usageError(c *cli.Context, err error, _ bool) error {
	return fmt.Errorf("%w; `%s --help` shows the usage", err, c.Command.HelpName)
}

func noArguments(c *cli.Context) error {
	if c.NArg() > 0 {
		return fmt.Errorf("%s takes no arguments, but got %q; write `%s`", c.Command.Name, c.Args().Slice(), c.Command.UsageText)
	}
	return nil
}
