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
	"strconv"
	"strings"

	"github.com/cclgen/cclgen"
	"github.com/cclgen/cclgen/internal/compiler/emit/golang"
)

// runtimeCopyDir is where a module that does not require cclgen keeps the runtime.
const runtimeCopyDir = "internal/cclgenrt"

// levelsFile is the runtime's file that declares its levels.
const levelsFile = "version.go"

var levelConstant = regexp.MustCompile(golang.RuntimeGuard + `(\d+)`)

// It starts with plain text, which makes the search quick.
var embedDirective = regexp.MustCompile(`\n//go:embed (\S+)`)

// runtimeLevels returns the levels that the text of a levelsFile declares.
func runtimeLevels(text []byte) []int {
	var levels []int
	for _, match := range levelConstant.FindAllSubmatch(text, -1) {
		level, _ := strconv.Atoi(string(match[1])) // out of range, it is the largest int
		levels = append(levels, level)
	}
	return levels
}

// compareRuntime adds what brings the module's copy up to date. A newer copy serves this package as
// it is, and other packages may need it.
func (c *Changes) compareRuntime(mod module) error {
	c.RuntimeDir = filepath.Join(mod.root, runtimeCopyDir)
	text, _ := os.ReadFile(filepath.Join(c.RuntimeDir, levelsFile)) // compare reports any trouble
	c.NewerRuntime = slices.ContainsFunc(runtimeLevels(text), func(level int) bool { return level > golang.RuntimeLevel })
	if c.NewerRuntime {
		return nil
	}
	files, err := runtimeCopy(mod.runtimeImport())
	if err != nil {
		return err
	}
	return c.compare(c.RuntimeDir, files, "")
}

// runtimeCopy returns package cclgenrt and the packages that it imports under any build tag, with what
// they embed, as they read at another import path.
func runtimeCopy(importPath string) (Files, error) {
	source, err := cclgen.RuntimeSource()
	if err != nil {
		return nil, err
	}
	files := Files{}
	dirs := []string{"runtime"}
	for i := 0; i < len(dirs); i++ {
		for name, text := range source {
			if path.Dir(name) != dirs[i] {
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
