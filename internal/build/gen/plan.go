package gen

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sync/errgroup"

	"github.com/cclgen/cclgen/internal/base/files"
	"github.com/cclgen/cclgen/internal/compiler/emit/golang"
	"github.com/cclgen/cclgen/internal/program"
)

// ErrInTheWay is the cause of an error about a user's file that has the name of a generated one.
var ErrInTheWay = errors.New("is in the way, and cclgen did not generate it")

// Changes is what brings a folder up to date with a recipe. Its paths are absolute.
type Changes struct {
	Write  map[string][]byte // files that are missing or differ
	Remove []string          // generated files that are no longer wanted

	Package    *Package
	Dir        string // the package's folder
	ImportPath string // the package's
	RuntimeDir string // the folder of the runtime's copy, if the module has one
	NewModule  bool   // Write has a go.mod, since Dir is in no module
	Replaces   string // another recipe, whose package Dir holds now

	// LeftStale has the folders of the other packages that do not build with the new copy of the runtime.
	LeftStale []string

	links map[string][]byte // by build tag, the link files of the device code that is current
}

// Plan generates a program's package for dir, with the runtime if dir's module needs a copy, and
// compares that with what is there. It writes nothing.
func Plan(p *program.Program, dir string) (*Changes, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	mod, err := findModule(dir, golang.PackageName(p.Name))
	if err != nil {
		return nil, err
	}
	if outer := mod.hiddenFrom(); outer != "" {
		return nil, fmt.Errorf("%s was generated outside any module, and its go.mod hides it from the module in %s; "+
			"delete the folder and run gen again", mod.root, outer)
	}
	inModule, err := filepath.Rel(mod.root, dir)
	if err != nil {
		return nil, err
	}
	importPath := path.Join(mod.path, filepath.ToSlash(inModule))
	if strings.HasPrefix(importPath+"/", mod.runtimeImport()+"/") {
		return nil, fmt.Errorf("%s is where the runtime goes; choose another folder with -o", dir)
	}

	changes := &Changes{Write: map[string][]byte{}, Dir: dir, ImportPath: importPath, NewModule: mod.isNew}
	runtime := &Changes{Write: map[string][]byte{}}
	withBLAS := blasPart.isIn(filepath.Join(mod.root, runtimeCopyDir)) || // it stays, for the package that brought it
		slices.ContainsFunc(p.Values, func(v program.Value) bool { return v.Op == program.OpMatmul })
	var comparing errgroup.Group // it takes as long as generating does
	if !mod.hasCclgen {
		comparing.Go(func() error { return runtime.compareRuntime(mod, withBLAS) })
	}
	if err := cmp.Or(changes.comparePackage(p, mod), comparing.Wait()); err != nil {
		return nil, err
	}
	maps.Copy(changes.Write, runtime.Write)
	changes.Remove = append(changes.Remove, runtime.Remove...)
	changes.RuntimeDir = runtime.RuntimeDir
	changes.LeftStale = slices.DeleteFunc(runtime.LeftStale, func(other string) bool { return other == dir })
	return changes, nil
}

func (c *Changes) comparePackage(p *program.Program, mod module) (err error) {
	options := Options{ImportPath: c.ImportPath, Runtime: mod.runtimeImport(), Name: userPackageName(c.Dir)}
	if !mod.hasCclgen {
		if options.RuntimeCopy, err = filepath.Rel(c.Dir, filepath.Join(mod.root, runtimeCopyDir)); err != nil {
			return err
		}
	}
	if c.Package, err = Generate(p, options); err != nil {
		return err
	}
	if mod.isNew {
		c.Package.Files["go.mod"] = GoMod(mod.path)
	}
	if err := c.compare(c.Dir, c.Package.Files, includeDir); err != nil {
		return err
	}
	for _, name := range c.Remove {
		if other := recipeOf(name); other != "" && other != notPlain.ReplaceAllString(p.Source, "_") {
			c.Replaces = other
		}
	}
	c.keepCurrentDeviceCode()
	return nil
}

// compare adds what makes dir hold files. It looks for leftovers in dir itself and in the subfolders
// whose paths start with owned, since other subfolders may hold other generated packages.
func (c *Changes) compare(dir string, files Files, owned string) error {
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if err := c.compareFile(filepath.Join(dir, name), files[name]); err != nil {
			return err
		}
	}
	return fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return fmt.Errorf("reading %s: %w", dir, err)
		case entry.IsDir() && name != "." && owned != "" && !strings.HasPrefix(name+"/", owned+"/"):
			return fs.SkipDir
		case entry.Type().IsRegular() && files[name] == nil && isGenerated(filepath.Join(dir, name)):
			c.Remove = append(c.Remove, filepath.Join(dir, name))
		}
		return nil
	})
}

func (c *Changes) compareFile(name string, want []byte) error {
	_, err := os.Lstat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		c.Write[name] = want
		return nil
	case errors.Is(err, syscall.ENOTDIR):
		for err != nil {
			name = filepath.Dir(name)
			_, err = os.Lstat(name)
		}
		return fmt.Errorf("%s is a file where a folder is needed; move it, or choose another folder with -o", name)
	case err != nil:
		return err
	case !isGenerated(name):
		return fmt.Errorf("%s %w; move it, or choose another folder with -o", name, ErrInTheWay)
	}
	have, err := os.ReadFile(name)
	// Git may check text out with CRLF line ends, which the compilers read the same.
	if !bytes.Equal(have, want) && !bytes.Equal(bytes.ReplaceAll(have, []byte("\r\n"), []byte("\n")), want) {
		c.Write[name] = want
	}
	return err
}

// Apply makes the changes. A full disk or a read-only folder leaves the old package whole.
func (c *Changes) Apply() error {
	defer c.keepBLAS()()
	if err := files.WriteAll(c.Write, 0o666); err != nil {
		return err
	}
	for _, name := range c.Remove {
		if err := os.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		removeEmptyFolders(filepath.Dir(name))
	}
	return nil
}

// removeEmptyFolders stops at the package or the runtime's copy at the latest, since those hold files.
func removeEmptyFolders(dir string) {
	for syscall.Rmdir(dir) == nil {
		dir = filepath.Dir(dir)
	}
}
