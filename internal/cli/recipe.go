package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/cclgen/cclgen/internal/compiler/check"
	"github.com/cclgen/cclgen/internal/compiler/diag"
	"github.com/cclgen/cclgen/internal/program"
	"github.com/cclgen/cclgen/internal/tools/starter"
)

// recipeSource is a recipe's text, with the program that it gives.
type recipeSource struct {
	file    string
	text    []byte
	program *program.Program
}

// loadRecipe reads the command's one argument: a file, or else the name of a shipped recipe.
func loadRecipe(c *cli.Context) (*program.Program, error) {
	source, err := loadOnly(c, c.Args().Slice())
	return source.program, err
}

func loadOnly(c *cli.Context, names []string) (recipeSource, error) {
	switch {
	case len(names) == 0:
		return recipeSource{}, fmt.Errorf("no recipe given; write `%s`", c.Command.UsageText)
	case len(names) > 1:
		return recipeSource{}, fmt.Errorf("%s takes one recipe, but got %q; write `%s`", c.Command.Name, names, c.Command.UsageText)
	}
	return loadSource(c, names[0])
}

func loadNamed(c *cli.Context, name string) (*program.Program, error) {
	source, err := loadSource(c, name)
	return source.program, err
}

func loadSource(c *cli.Context, name string) (source recipeSource, err error) {
	// A folder of that name, such as the one that gen writes, does not hide a shipped recipe.
	if text, ok := starter.Shipped(name); ok && !isFile(name) {
		source = recipeSource{file: name + starter.Extension, text: text}
		if isFile(source.file) {
			printLine(c.App.ErrWriter, "cclgen: using the shipped recipe %s; for the file here, write %s", name, source.file)
		}
		source.program, err = check.Source(source.file, text)
		return source, err
	}
	source.file = name
	if source.text, err = check.Read(name); err == nil {
		source.program, err = check.Source(name, source.text)
	}
	if err != nil {
		return source, recipeError{fmt.Errorf("%w%s", err, recipeHint(name, err))}
	}
	return source, nil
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
