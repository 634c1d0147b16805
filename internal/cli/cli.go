// Package cli is the cclgen command: its commands' flags and help, and what they print.
package cli

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/cclgen/cclgen/internal/base/exit"
	"github.com/cclgen/cclgen/internal/compiler/diag"
	"github.com/cclgen/cclgen/internal/options"
	"github.com/cclgen/cclgen/internal/tools/runner"
	"github.com/cclgen/cclgen/internal/tools/source"
)

// Command declares a command once, for the reader of its line, the help, the shells' completion and the reference.
type Command struct {
	Name     string
	Operands string
	Summary  string
	Examples []string
	Topics   []Topic
	Page     string // of docs/, which has more
	Flags    options.Flags

	run func(*call) error
}

// Topic is a part of a help, in Markdown. Each line is a paragraph, an item of a list, or indented code.
type Topic struct{ Title, Text string }

// Commands lists the commands in the order of the help.
func Commands() []*Command {
	return []*Command{
		initCommand(), runCommand(), testCommand(), benchCommand(), explainCommand(), genCommand(), reportCommand(), buildCommand(),
		exportCommand(), compareCommand(), qualifyCommand(), doctorCommand(), schemaCommand(), completionCommand(), versionCommand(),
	}
}

// Usage is the form of the command's line.
func (c *Command) Usage() string {
	usage := strings.TrimSpace("cclgen " + c.Name + " " + c.Operands)
	if len(c.Flags) > 0 {
		usage += " [flags]"
	}
	return usage
}

// call is one use of a command.
type call struct {
	options.Line
	*runner.Runner
	command *Command
}

// Main runs the command with args, which do not include its name, and returns the exit code.
func Main(args []string, stdout, stderr io.Writer) int {
	self := runner.ThisProcess(args)
	r := &runner.Runner{Stdout: self.Muted(stdout), Stderr: self.Muted(stderr)}
	if len(args) > 0 && args[0] == completeRequest {
		for _, candidate := range complete(args[1:]) {
			fmt.Fprintln(r.Stdout, candidate)
		}
		return exit.Pass
	}
	err := newApp(r).Run(append([]string{"cclgen"}, args...))
	if err == nil || errors.As(err, new(exit.Reported)) {
		return exit.Code(err)
	}
	if line := slices.Concat(targetFlags, options.Run).Read(args); line.On("json") {
		_, _ = r.Stdout.Write(options.ErrorJSON(string(backendOf(line)), err))
	}
	message := err.Error()
	if !errors.As(err, new(source.Error)) {
		message = "cclgen: " + message
	}
	self.Report(stderr, message, err)
	return exit.Code(err)
}

// start reads the command's line, and runs it or shows its help.
func (c *Command) start(r *runner.Runner, ctx *cli.Context) error {
	line := c.Flags.Read(ctx.Args().Slice())
	var unknown options.UnknownFlag
	switch err := line.Err(); {
	case line.Help:
		return cli.ShowCommandHelp(ctx, c.Name)
	case errors.As(err, &unknown):
		return fmt.Errorf("%s has no flag %s; %s`cclgen %[1]s --help` lists its flags",
			c.Name, string(unknown), suggest(strings.TrimLeft(string(unknown), "-"), flagNames(c.Flags), "--"))
	case err != nil:
		return err
	}
	return c.run(&call{line, r, c})
}

// noCommand gets the lines that start with none.
func noCommand(ctx *cli.Context) error {
	line := rootFlags.Read(ctx.Args().Slice())
	switch first := ctx.Args().First(); {
	case first == "":
		return errors.New("no command given; try `cclgen init`, `cclgen run RECIPE`, or `cclgen --help`")
	case !strings.HasPrefix(first, "-"):
		return fmt.Errorf("unknown command %q; %s`cclgen --help` lists the commands", first, suggest(first, commandNames(), ""))
	case line.Help && line.Operands != nil:
		return cli.ShowCommandHelp(ctx, line.Operands[0])
	case line.Help:
		return cli.ShowAppHelp(ctx)
	case line.On("version") && line.Err() == nil:
		return printVersion(ctx.App.Writer)
	}
	return fmt.Errorf("the line starts with %s, where a command belongs; `cclgen --help` lists the commands", ctx.Args().First())
}

func commandNames() (names []string) {
	for _, command := range Commands() {
		names = append(names, command.Name)
	}
	return names
}

func flagNames(flags options.Flags) (names []string) {
	for _, flag := range flags.Offered() {
		names = append(names, flag.Name)
	}
	return append(names, "help")
}

// suggest asks after the name that typed may be a slip for, if there is one.
func suggest(typed string, names []string, prefix string) string {
	nearest := diag.Near(typed, names)
	if nearest == "" {
		return ""
	}
	return "did you mean " + prefix + nearest + "? "
}
