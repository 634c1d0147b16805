package gen

import (
	"bytes"
	"go/format"
	"go/parser"
	"go/token"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/cclgen/cclgen"
)

// runtimeCopyDir is where a module that does not require cclgen keeps the runtime.
const runtimeCopyDir = "internal/cclgenrt"

// It starts with plain text, which makes the search quick.
var embedDirective = regexp.MustCompile(`\n//go:embed (\S+)`)

// compareRuntime adds what brings the module's copy up to date.
func (c *Changes) compareRuntime(mod module, withBLAS bool) error {
	c.RuntimeDir = filepath.Join(mod.root, runtimeCopyDir)
	files, err := runtimeCopy(mod.runtimeImport())
	if err != nil {
		return err
	}
	if harnessPart.removeFrom(files); !withBLAS {
		blasPart.removeFrom(files)
	}
	if old, err := os.ReadFile(filepath.Join(c.RuntimeDir, guardFile)); err == nil && guardIn(old) != guardIn(files[guardFile]) {
		c.LeftStale = packagesWithout(guardIn(files[guardFile]), mod.root)
	}
	return c.compare(c.RuntimeDir, files, "")
}

// runtimeCopy returns package cclgenrt and the packages that it imports under any build tag, with what
// they embed and the vendors' headers, as they read at another import path.
func runtimeCopy(importPath string) (Files, error) {
	source, err := cclgen.RuntimeSource()
	if err != nil {
		return nil, err
	}
	files := Files{}
	dirs := []string{"runtime"}
	for i := 0; i < len(dirs); i++ {
		for name, text := range source {
			isHeader := i == 0 && strings.HasPrefix(name, headersDir)
			if path.Dir(name) != dirs[i] && !isHeader {
				continue
			}
			var imported []string
			if path.Ext(name) == ".go" {
				if text, imported, err = rewriteImports(name, text, importPath); err != nil {
					return nil, err
				}
			}
			inCopy := strings.TrimPrefix(name, "runtime/")
			files[inCopy] = mark(inCopy, "", text)
			for _, match := range embedDirective.FindAllSubmatch(text, -1) {
				imported = append(imported, path.Dir(path.Join(dirs[i], string(match[1]))))
			}
			for _, dir := range imported {
				if !slices.Contains(dirs, dir) {
					dirs = append(dirs, dir)
				}
			}
		}
	}
	return files, nil
}

// rewriteImports also returns the folders of the runtime's packages that the file imports.
func rewriteImports(name string, text []byte, importPath string) (rewritten []byte, dirs []string, err error) {
	positions := token.NewFileSet()
	file, err := parser.ParseFile(positions, name, text, parser.ImportsOnly)
	if err != nil {
		return nil, nil, err
	}
	if len(file.Decls) == 0 {
		return text, nil, nil
	}
	body := text[positions.Position(file.Decls[len(file.Decls)-1].End()).Offset:]
	for _, spec := range slices.Backward(file.Imports) {
		if below, ok := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), ModulePath); ok {
			start := positions.Position(spec.Path.Pos()).Offset + 1
			text = slices.Concat(text[:start], []byte(importPath+strings.TrimPrefix(below, "/runtime")), text[start+len(ModulePath+below):])
			dirs = append(dirs, below[1:])
		}
	}
	if len(dirs) == 0 {
		return text, nil, nil
	}
	head, err := format.Source(text[:len(text)-len(body)]) // the new paths may sort differently
	return slices.Concat(bytes.TrimSuffix(head, []byte("\n")), body), dirs, err
}
