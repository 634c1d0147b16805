// Package source finds the recipes that a command line names: files, folders of them, and the shipped ones.
package source

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/cclgen/cclgen/internal/compiler/check"
	"github.com/cclgen/cclgen/internal/compiler/diag"
	"github.com/cclgen/cclgen/internal/program"
	"github.com/cclgen/cclgen/internal/tools/starter"
)

// Recipe is a recipe's text, with the program that it gives.
type Recipe struct {
	File    string
	Text    []byte
	Program *program.Program
}

// Error is text that starts with its own place in a file.
type Error struct{ error }

// Parse checks a recipe's text.
func Parse(file string, text []byte) (Recipe, error) {
	p, err := check.Source(file, text)
	if err != nil {
		return Recipe{}, Error{err}
	}
	return Recipe{file, text, p}, nil
}

// Shipped returns one of starter.Names, whatever files there are.
func Shipped(name string) (Recipe, error) {
	text, _ := starter.Shipped(name)
	return Parse(name+starter.Extension, text)
}

// Load reads a file, or else the shipped recipe of that name.
func Load(name string, notice func(format string, args ...any)) (Recipe, error) {
	// A folder of that name, such as the one that gen writes, does not hide a shipped recipe.
	if _, shipped := starter.Shipped(name); shipped && !isFile(name) {
		if isFile(name + starter.Extension) {
			notice("using the shipped recipe %s; for the file here, write %s", name, name+starter.Extension)
		}
		return Shipped(name)
	}
	text, err := check.Read(name)
	if err != nil {
		return Recipe{}, Error{fmt.Errorf("%w%s", err, hint(name, err))}
	}
	return Parse(name, text)
}

// In lists a folder's YAML files. Anything else stands for itself, as does a shipped recipe's name.
func In(arg string) ([]string, error) {
	_, shipped := starter.Shipped(arg)
	if info, err := os.Stat(arg); shipped || err != nil || !info.IsDir() {
		return []string{arg}, nil
	}
	entries, err := os.ReadDir(arg)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, entry := range entries {
		name, extension := entry.Name(), filepath.Ext(entry.Name())
		if (extension == ".yaml" || extension == ".yml") && !strings.HasPrefix(name, ".") && !entry.IsDir() {
			names = append(names, filepath.Join(arg, name))
		}
	}
	if len(names) == 0 {
		return nil, fmt.Errorf("the folder %s holds no .yaml or .yml file; name the recipes, or the folders that hold them", arg)
	}
	return names, nil
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}

// hint names the recipe that may have been meant by a path that leads to none.
func hint(path string, err error) string {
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
