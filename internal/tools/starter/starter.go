// Package starter holds the recipes that a user can begin from: a commented one, and the shipped ones.
package starter

import (
	"bytes"
	_ "embed" // for the directive below
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/cclgen/cclgen/internal/compiler/check"
	"github.com/cclgen/cclgen/internal/compiler/recipe"
	"github.com/cclgen/cclgen/recipes"
)

const (
	// DefaultName is the commented recipe's name, unless it is given another.
	DefaultName = "my_kernel"
	// Extension ends the name of a recipe's file.
	Extension = ".yaml"
)

//go:embed starter.yaml
var commented []byte

// Commented returns the commented recipe under a name.
func Commented(name string) ([]byte, error) {
	text := bytes.Replace(commented, []byte("name: "+DefaultName), []byte("name: "+name), 1)
	if p, err := check.Source(name, text); err != nil || p.Name != name {
		return nil, fmt.Errorf("%q cannot be a recipe's name; use up to %d ASCII letters, digits, _, - and ., "+
			"starting with a letter or _, and give a path with -o", name, recipe.MaxNameLength)
	}
	return text, nil
}

// Shipped returns the shipped recipe of that name, if there is one.
func Shipped(name string) ([]byte, bool) {
	text, err := recipes.FS.ReadFile(name + Extension)
	return text, err == nil
}

// Names lists the shipped recipes in order.
func Names() []string {
	names, _ := fs.Glob(recipes.FS, "*"+Extension) // only a bad pattern fails
	for i, name := range names {
		names[i] = strings.TrimSuffix(name, Extension)
	}
	return names
}

// WriteNew creates a file where there is none, and removes it if it cannot be written whole.
func WriteNew(path string, text []byte) error {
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
