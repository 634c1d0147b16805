package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"text/tabwriter"

	"github.com/urfave/cli/v2"

	"github.com/cclgen/cclgen/internal/compiler/check"
	"github.com/cclgen/cclgen/internal/compiler/diag"
	"github.com/cclgen/cclgen/internal/options"
	"github.com/cclgen/cclgen/internal/tools/starter"
)

func initCommand() *cli.Command {
	return &cli.Command{
		Name:      "init",
		Usage:     "write a commented starter recipe, or a copy of a shipped one",
		UsageText: "cclgen init [NAME] [-o FILE] [--list]",
		Description: "A shipped recipe's name gives a copy of it, and any other a starter. No file is replaced. Example:\n\n" +
			"   cclgen init moe",
		Flags: []cli.Flag{
			newFlag(options.Flag{Name: "output", Value: "FILE", Usage: "the recipe's file, or its folder (default: NAME.yaml)"}, "o"),
			newFlag(options.Flag{Name: "list", Usage: "list the shipped recipes, and write nothing"}),
		},
		Action: initRecipe,
	}
}

func initRecipe(c *cli.Context) error {
	switch {
	case c.NArg() > 1:
		return fmt.Errorf("init takes one name, but got %q; write `%s`", c.Args().Slice(), c.Command.UsageText)
	case c.Bool("list") && (c.NArg() > 0 || c.String("output") != ""):
		return errors.New("--list writes no recipe; leave out either it, or the name and -o")
	case c.Bool("list"):
		return listShipped(c.App.Writer)
	}
	name := cmp.Or(strings.TrimSuffix(c.Args().First(), starter.Extension), starter.DefaultName)
	text, shipped := starter.Shipped(name)
	what := "a copy of the shipped recipe"
	if !shipped {
		var err error
		if text, err = starter.Commented(name); err != nil {
			return err
		}
		what = "a starter recipe"
	}
	path := c.String("output")
	if namesFolder(path) {
		path = filepath.Join(path, name+starter.Extension)
	}
	if err := writeNew(path, text); errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists, and init replaces nothing; move it, or choose another file with -o", path)
	} else if err != nil {
		return environmentError(err)
	}
	printLine(c.App.Writer, "Wrote %s, %s.", path, what)
	if near := diag.Near(name, starter.Names()); c.NArg() == 0 {
		printLine(c.App.Writer, "`cclgen init NAME` copies one of the %d shipped recipes. `cclgen init --list` describes them.",
			len(starter.Names()))
	} else if !shipped && near != "" {
		printLine(c.App.Writer, "If you meant the shipped recipe %s, run `cclgen init %[1]s`.", near)
	}
	printLine(c.App.Writer, "Next: cclgen run %s", shellPath(path))
	return nil
}

// namesFolder reports whether the value of -o leaves the file's name to the command.
func namesFolder(output string) bool {
	info, err := os.Stat(output)
	return output == "" || strings.HasSuffix(output, "/") || (err == nil && info.IsDir())
}

// writeNew creates a file where there is none, and removes it if it cannot be written whole.
func writeNew(path string, text []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(text)
	if err = errors.Join(err, file.Close()); err != nil {
		_ = os.Remove(path)
	}
	return err
}

// shellPath writes a path so that a shell passes it on as one argument, which is no flag.
func shellPath(path string) string {
	if strings.HasPrefix(path, "-") {
		path = "./" + path
	}
	return shellWord(path)
}

func listShipped(w io.Writer) error {
	const descriptionWidth = 76
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, name := range starter.Names() {
		text, _ := starter.Shipped(name)
		p, err := check.Source(name+starter.Extension, text)
		if err != nil {
			return err
		}
		printLine(table, "%s\t%s", name, strings.Join(wrap(p.Description, descriptionWidth), "\n\t"))
	}
	return table.Flush()
}

// wrap breaks text between words, into lines of at most width bytes where it can.
func wrap(text string, width int) []string {
	var lines []string
	for _, word := range strings.Fields(text) {
		if last := len(lines) - 1; last >= 0 && len(lines[last])+1+len(word) <= width {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}
