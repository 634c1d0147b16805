package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"strings"
	"text/tabwriter"

	"github.com/cclgen/cclgen/internal/base/exit"
	"github.com/cclgen/cclgen/internal/compiler/diag"
	"github.com/cclgen/cclgen/internal/options"
	"github.com/cclgen/cclgen/internal/tools/source"
	"github.com/cclgen/cclgen/internal/tools/starter"
)

func initCommand() *Command {
	return &Command{
		Name: "init", Operands: "[NAME]",
		Summary:  "write a commented starter recipe, or a copy of a shipped one",
		Examples: []string{"cclgen init moe"},
		Topics:   []Topic{{Text: "A shipped recipe's name gives a copy of it. Any other gives a starter, and none gives " + starter.DefaultName + ". No file is replaced."}},
		Page:     "recipes.md",
		Flags: options.Flags{
			{Short: "o", Name: "output", Value: "FILE", Usage: "the recipe's file, or its folder", Default: "NAME.yaml"},
			{Name: "list", Usage: "list the shipped recipes, and write nothing"},
		},
		run: initRecipe,
	}
}

func initRecipe(c *call) error {
	switch {
	case len(c.Operands) > 1:
		return fmt.Errorf("init takes one name, but got %q; write `%s`", c.Operands, c.command.Usage())
	case c.On("list") && (len(c.Operands) > 0 || c.Text("output") != ""):
		return errors.New("--list writes no recipe; leave out either it, or the name and -o")
	case c.On("list"):
		return listShipped(c.Stdout)
	}
	name := cmp.Or(strings.TrimSuffix(strings.Join(c.Operands, ""), starter.Extension), starter.DefaultName)
	text, shipped := starter.Shipped(name)
	what := "a copy of the shipped recipe"
	if !shipped {
		var err error
		if text, err = starter.Commented(name); err != nil {
			return err
		}
		what = "a starter recipe"
	}
	path := c.Text("output")
	if namesFolder(path) {
		path = filepath.Join(path, name+starter.Extension)
	}
	if err := starter.WriteNew(path, text); errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists, and init replaces nothing; move it, or choose another file with -o", path)
	} else if err != nil {
		return exit.Unfit(err)
	}
	c.say("Wrote %s, %s.", path, what)
	if near := diag.Near(name, starter.Names()); len(c.Operands) == 0 {
		c.say("`cclgen init NAME` copies one of the %d shipped recipes. `cclgen init --list` describes them.",
			len(starter.Names()))
	} else if !shipped && near != "" {
		c.say("If you meant the shipped recipe %s, run `cclgen init %[1]s`.", near)
	}
	if strings.HasPrefix(path, "-") { // which would be taken for a flag
		path = "./" + path
	}
	c.say("Next: cclgen run %s", shellWord(path))
	return nil
}

func listShipped(w io.Writer) error {
	const descriptionWidth = 76
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, name := range starter.Names() {
		recipe, err := source.Shipped(name)
		if err != nil {
			return err
		}
		fmt.Fprintf(table, "%s\t%s\n", name, strings.Join(wrap(recipe.Program.Description, descriptionWidth), "\n\t"))
	}
	return table.Flush()
}
