package matrix

import (
	"slices"

	"github.com/cclgen/cclgen/internal/tools/source"
	"github.com/cclgen/cclgen/internal/tools/starter"
)

// Find returns the recipes that args name, or else the shipped ones. It keeps one that does not load, so that it
// counts as an error.
func Find(args []string, notice func(format string, args ...any)) (recipes []Recipe, err error) {
	if len(args) == 0 {
		for _, name := range starter.Names() {
			recipe, err := source.Shipped(name)
			recipes = append(recipes, Recipe{name, recipe.Program, err})
		}
	}
	for _, arg := range args {
		names, err := source.In(arg)
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			if !slices.ContainsFunc(recipes, func(r Recipe) bool { return r.Name == name }) {
				recipe, err := source.Load(name, notice)
				recipes = append(recipes, Recipe{name, recipe.Program, err})
			}
		}
	}
	return recipes, nil
}
