package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/cclgen/cclgen/internal/check"
	"github.com/cclgen/cclgen/internal/diag"
	"github.com/cclgen/cclgen/internal/starter"
	"github.com/cclgen/cclgen/runtime/program"
)

// loadRecipe reads the command's one argument: a file, or else the name of a shipped recipe.
func loadRecipe(c *cli.Context) (*program.Program, error) {
	switch {
	case c.NArg() == 0:
		return nil, fmt.Errorf("no recipe given; write `%s`", c.Command.UsageText)
	case c.NArg() > 1:
		return nil, fmt.Errorf("%s takes one recipe, but got %q; write `%s`",
			c.Command.Name, c.Args().Slice(), c.Command.UsageText)
	}
	return loadNamed(c, c.Args().First())
}

func loadNamed(c *cli.Context, name string) (*program.Program, error) {
	// A folder of that name, such as the one that gen writes, does not hide a shipped recipe.
	if text, ok := starter.Shipped(name); ok && !isFile(name) {
		file := name + starter.Extension
		if isFile(file) {
			printLine(c.App.ErrWriter, "cclgen: using the shipped recipe %s; for the file here, write %s", name, file)
		}
		return check.Source(file, text)
	}
	p, err := check.Load(name)
	if err != nil {
		return nil, recipeError{fmt.Errorf("%w%s", err, recipeHint(name, err))}
	}
	return p, nil
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}

// recipeHint names the recipe that may have been meant by a path that leads to none.
func recipeHint(path string, err error) string {
	if !errors.Is(err, fs.ErrNotExist) {
		return ""
	}
	if isFile(path + starter.Extension) {
		return "; did you mean " + path + starter.Extension + "?"
	}
	if near := diag.Near(strings.TrimSuffix(filepath.Base(path), starter.Extension), starter.Names()); near != "" {
		return "; for the shipped recipe, write " + near
	}
	return ""
}
