package cli

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/cclgen/cclgen/internal/build/toolchain"
	"github.com/cclgen/cclgen/internal/compiler/diag"
	"github.com/cclgen/cclgen/internal/options"
)

// textFlag keeps every value that it is given, as written, for the harness's own parser to read.
type textFlag struct {
	cli.GenericFlag
	spec   options.Flag
	values flagValues
}

func newFlag(spec options.Flag, aliases ...string) *textFlag {
	f := &textFlag{spec: spec, values: flagValues{isBool: spec.Value == ""}}
	f.GenericFlag = cli.GenericFlag{Name: spec.Name, Aliases: aliases, Usage: spec.Usage, Value: &f.values}
	return f
}

// String is the flag's line in the help.
func (f *textFlag) String() string {
	var names []string
	for _, name := range f.Names() {
		names = append(names, dashed(name))
	}
	usage := f.spec.Usage
	if f.spec.Repeat {
		usage += " (repeatable)"
	}
	return strings.TrimSpace(strings.Join(names, ", ")+" "+f.spec.Value) + "\t" + usage
}

func dashed(name string) string {
	if len(name) == 1 {
		return "-" + name
	}
	return "--" + name
}

// flagValues is a flag.Value.
type flagValues struct {
	given  []string
	isBool bool
}

func (v *flagValues) IsBoolFlag() bool { return v.isBool }

func (v *flagValues) Set(value string) error {
	if _, err := strconv.ParseBool(value); v.isBool && err != nil {
		return fmt.Errorf("give true, false or no value")
	}
	v.given = append(v.given, value)
	return nil
}

// String is the last value.
func (v *flagValues) String() string {
	if len(v.given) == 0 {
		return ""
	}
	return v.given[len(v.given)-1]
}

func runFlags() []cli.Flag {
	var flags []cli.Flag
	for _, spec := range options.Run {
		flags = append(flags, newFlag(spec))
	}
	return flags
}

// runFlag is one of runFlags.
func runFlag(name string) cli.Flag {
	return newFlag(options.Run[slices.IndexFunc(options.Run, func(spec options.Flag) bool { return spec.Name == name })])
}

// harnessArgs returns the run flags that were given, of those that the command has.
func harnessArgs(c *cli.Context) []string {
	var args []string
	for _, spec := range options.Run {
		values, ok := c.Generic(spec.Name).(*flagValues)
		if !ok {
			continue
		}
		for _, value := range values.given {
			args = append(args, "--"+spec.Name+"="+value)
		}
	}
	return args
}

// arrange moves a command's flags before its other arguments, where urfave/cli stops reading them.
func arrange(app *cli.App, args []string) ([]string, error) {
	if len(args) == 0 || app.Command(args[0]) == nil {
		return args, nil
	}
	command := app.Command(args[0])
	if command.Name == benchName {
		return arrangeBench(args[1:])
	}
	var flags, others []string
	for rest := args[1:]; len(rest) > 0; rest = rest[1:] {
		if rest[0] == "--" {
			others = append(others, rest[1:]...)
			break
		}
		name, value, hasValue := splitFlag(rest[0])
		if name == "" {
			others = append(others, rest[0])
			continue
		}
		if slices.Contains(cli.HelpFlag.Names(), name) {
			return []string{command.Name, "--help"}, nil
		}
		flag, err := findFlag(command, name)
		switch {
		case err != nil:
			return nil, err
		case hasValue:
		case flag.spec.Value == "":
			value = "true"
		case len(rest) > 1 && !strings.HasPrefix(rest[1], "--"):
			rest = rest[1:]
			value = rest[0]
		}
		if value == "" {
			return nil, fmt.Errorf("%s needs a value: write %[1]s %s", dashed(name), flag.spec.Value)
		}
		flags = append(flags, "--"+flag.Name+"="+value)
	}
	return slices.Concat([]string{command.Name}, flags, []string{"--"}, others), nil
}

// splitFlag gives an empty name for an argument that is no flag.
func splitFlag(arg string) (name, value string, hasValue bool) {
	rest, isFlag := strings.CutPrefix(arg, "-")
	if !isFlag {
		return "", "", false
	}
	return strings.Cut(strings.TrimPrefix(rest, "-"), "=")
}

func findFlag(command *cli.Command, name string) (*textFlag, error) {
	var names []string
	for _, flag := range command.Flags {
		if slices.Contains(flag.Names(), name) {
			return flag.(*textFlag), nil
		}
		names = append(names, flag.Names()[0])
	}
	return nil, fmt.Errorf("%s has no flag %s; %s`cclgen %[1]s --help` lists its flags",
		command.Name, dashed(name), suggest(name, names, "--"))
}

// suggest asks after the name that typed may be a slip for, if there is one.
func suggest(typed string, names []string, prefix string) string {
	nearest := diag.Near(typed, names)
	if nearest == "" {
		return ""
	}
	return "did you mean " + prefix + nearest + "? "
}

// namedBackend reads the backend from a command line that may not parse.
func namedBackend(args []string) string {
	backend := string(toolchain.CPU)
	for i, arg := range args {
		if name, value, hasValue := splitFlag(arg); name == "backend" && hasValue {
			backend = value
		} else if name == "backend" && i+1 < len(args) && !strings.HasPrefix(args[i+1], "-") {
			backend = args[i+1]
		}
	}
	return backend
}
