package qualify

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/cclgen/cclgen/internal/base/files"
	"github.com/cclgen/cclgen/internal/build"
)

const (
	indexFile = "harnesses/index.json"
	command   = "harnesses/cclgen.bin" // no recipe's name has a dot

	// Script is what a person runs in a Folder.
	Script     = "qualify"
	scriptText = `#!/bin/sh
self=$0
[ -L "$self" ] && self=$(readlink -f -- "$self")
case $self in */*) here=${self%/*} ;; *) here=. ;; esac
exec "$here/` + command + `" qualify --from "$here" "$@"
`
)

// People adapt the script to their site, and that one is theirs.
var scriptKind = files.Kind{
	Name: "the script as cclgen qualify writes it", Executable: true, MakesFolders: true,
	Is: files.ByHead(func(head []byte) bool { return string(head) == scriptText }),
}

// Folder holds built recipes and a copy of cclgen, so that it runs where there is no compiler.
type Folder struct {
	Version int      `json:"cclgen_qualify"`
	Recipes []Source `json:"recipes"` // empty until all are built

	dir string
}

// Source is a recipe's name and text.
type Source struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

// NewFolder claims dir, which must be new, empty or an earlier Folder.
func NewFolder(dir string) (*Folder, error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w; choose another folder with -o", err)
	}
	if _, err := readIndex(dir); len(entries) > 0 && err != nil {
		return nil, fmt.Errorf("%s holds files that cclgen qualify did not write; choose a new or empty folder with -o", dir)
	}
	if err := scriptKind.Check(filepath.Join(dir, Script)); err != nil {
		return nil, fmt.Errorf("-o: %w", err)
	}
	return &Folder{Version: 1, dir: dir}, nil
}

// OpenFolder reads a finished Folder.
func OpenFolder(dir string) (*Folder, error) {
	f, err := readIndex(dir)
	if err == nil && len(f.Recipes) == 0 {
		err = errors.New("its build did not finish")
	}
	if err != nil {
		return nil, fmt.Errorf("--from %s: %w; `cclgen qualify -o DIR` builds such a folder", dir, err)
	}
	return f, nil
}

func readIndex(dir string) (*Folder, error) {
	text, err := os.ReadFile(filepath.Join(dir, indexFile))
	if err != nil {
		return nil, err
	}
	f := &Folder{dir: dir}
	if json.Unmarshal(text, f) != nil || f.Version != 1 {
		return nil, fmt.Errorf("%s is damaged, or from another cclgen", indexFile)
	}
	return f, nil
}

// Harness is the path of a recipe's binary.
func (f *Folder) Harness(name string) string { return filepath.Join(f.dir, "harnesses", name) }

// Add copies a binary in. The folder cannot be run from then until Finish, so builds are never mixed.
func (f *Folder) Add(source Source, harness string) error {
	if len(f.Recipes) == 0 {
		if err := f.writeIndex(); err != nil {
			return err
		}
	}
	f.Recipes = append(f.Recipes, source)
	return build.Install(harness, f.Harness(source.Name))
}

// Finish adds the running cclgen and the script.
func (f *Folder) Finish() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	binary, err := os.ReadFile(self)
	if err != nil {
		return err
	}
	err = errors.Join(
		files.Write(filepath.Join(f.dir, command), binary, 0o777),
		scriptKind.Write(filepath.Join(f.dir, Script), []byte(scriptText)),
	)
	if err != nil {
		return err
	}
	return f.writeIndex()
}

func (f *Folder) writeIndex() error {
	text, err := json.MarshalIndent(f, "", " ")
	if err != nil {
		return err
	}
	return files.Write(filepath.Join(f.dir, indexFile), append(text, '\n'), 0o666)
}
