package cli

import (
	"cmp"
	"errors"
	"io/fs"

	"github.com/urfave/cli/v2"

	"github.com/cclgen/cclgen/internal/gen"
	"github.com/cclgen/cclgen/runtime/harness/options"
)

func genCommand() *cli.Command {
	return &cli.Command{
		Name:      "gen",
		Usage:     "write a recipe's Go package, with its CUDA and HIP sources",
		UsageText: "cclgen gen RECIPE [-o DIR]",
		Description: "Replaces and removes only files that it generated. Example, in a Go file:\n\n" +
			"   //go:generate cclgen gen moe.yaml -o moe",
		Flags: []cli.Flag{
			newFlag(options.Flag{Name: "output", Value: "DIR", Usage: "the package's folder (default: the recipe's name)"}, "o"),
		},
		Action: generate,
	}
}

func generate(c *cli.Context) error {
	p, err := loadRecipe(c)
	if err != nil {
		return err
	}
	changes, err := gen.Plan(p, cmp.Or(c.String("output"), p.Name))
	if errors.As(err, new(*fs.PathError)) {
		return environmentError(err)
	} else if err != nil {
		return err
	}
	// Writing takes moments, and a signal in the middle of it would leave half a package.
	_, stop := untilSignal(c.Context)
	defer stop()
	if err := changes.Apply(); err != nil {
		return environmentError(err)
	}
	for _, name := range changes.Remove {
		printLine(c.App.ErrWriter, "cclgen: removed %s, which is no longer generated", name)
	}
	return nil
}
