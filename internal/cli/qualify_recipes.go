package cli

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/cclgen/cclgen/internal/compiler/check"
	"github.com/cclgen/cclgen/internal/options"
	"github.com/cclgen/cclgen/internal/tools/qualify"
	"github.com/cclgen/cclgen/internal/tools/starter"
)

// candidate is a recipe to qualify. Its binary is built only when asked for, so a machine with no GPU is
// told so after one build.
type candidate struct {
	recipeSource
	harness func() (string, error)
}

func readCandidates(c *cli.Context) (candidates []candidate, err error) {
	if c.IsSet("from") {
		return builtCandidates(c)
	}
	target, _, err := readTarget(c, nil)
	if err != nil {
		return nil, err
	}
	target.Portable = c.IsSet("output")
	sources, err := namedOrShipped(c)
	if err != nil {
		return nil, err
	}
	for _, source := range sources {
		if slices.ContainsFunc(candidates, func(earlier candidate) bool { return earlier.program.Name == source.program.Name }) {
			return nil, fmt.Errorf("%s: an earlier recipe is called %s too; give each once", source.file, source.program.Name)
		}
		request := target
		if err := addVariants(&request, source, options.SalvageBench(nil)); err != nil {
			return nil, err
		}
		candidates = append(candidates, candidate{source, func() (string, error) { return buildHarness(c, request) }})
	}
	return candidates, nil
}

func namedOrShipped(c *cli.Context) (sources []recipeSource, err error) {
	for _, name := range c.Args().Slice() {
		source, err := loadSource(c, name)
		if err != nil {
			return nil, err
		}
		sources = append(sources, source)
	}
	if c.NArg() > 0 {
		return sources, nil
	}
	for _, name := range starter.Names() {
		source := recipeSource{file: name + starter.Extension}
		source.text, _ = starter.Shipped(name)
		if source.program, err = check.Source(source.file, source.text); err != nil {
			return nil, err
		}
		sources = append(sources, source)
	}
	return sources, nil
}

func builtCandidates(c *cli.Context) (candidates []candidate, err error) {
	for _, name := range []string{"backend", "arch", "dialect"} {
		if c.IsSet(name) {
			return nil, fmt.Errorf("--%s was fixed when the folder was built; drop the flag", name)
		}
	}
	folder, err := qualify.OpenFolder(c.String("from"))
	if err != nil {
		return nil, err
	}
	var held []string
	for _, recipe := range folder.Recipes {
		if held = append(held, recipe.Name); c.NArg() > 0 && !slices.Contains(c.Args().Slice(), recipe.Name) {
			continue
		}
		source := recipeSource{file: recipe.Name + starter.Extension, text: []byte(recipe.Text)}
		if source.program, err = check.Source(source.file, source.text); err != nil {
			return nil, recipeError{err}
		}
		harness := func() (string, error) { return filepath.Abs(folder.Harness(source.program.Name)) }
		candidates = append(candidates, candidate{source, harness})
	}
	for _, name := range c.Args().Slice() {
		if !slices.Contains(held, name) {
			return nil, fmt.Errorf("the folder has no recipe %q; it holds %s", name, strings.Join(held, ", "))
		}
	}
	return candidates, nil
}
