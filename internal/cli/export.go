package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/cclgen/cclgen/internal/build/export"
	"github.com/cclgen/cclgen/internal/compiler/emit/gpu"
	"github.com/cclgen/cclgen/internal/options"
)

func exportCommand() *cli.Command {
	return &cli.Command{
		Name:      "export",
		Usage:     "write a recipe as a CUDA or HIP kernel that needs neither Go nor cclgen",
		UsageText: "cclgen export RECIPE --backend cuda|hip [-o DIR] [--stub] [--force]",
		Description: "It writes the source with NAME_mpi, a header, a driver and a CMake file. Example:\n\n" +
			"   cclgen export reduce_scatter --backend hip -o baseline",
		Flags: []cli.Flag{
			newFlag(options.Flag{Name: "backend", Value: "NAME", Usage: "cuda or hip"}),
			newFlag(options.Flag{Name: "output", Value: "DIR", Usage: "the folder (default: the recipe's name)"}, "o"),
			newFlag(options.Flag{Name: "stub", Usage: "give NAME_mpi an empty body, to start a kernel of your own"}),
			newFlag(options.Flag{Name: "force", Usage: "also replace files that you have written or edited"}),
		},
		Action: exportRecipe,
	}
}

func exportRecipe(c *cli.Context) error {
	p, err := loadRecipe(c)
	if err != nil {
		return err
	}
	dialect := gpu.Dialect(c.String("backend"))
	switch dialect {
	case gpu.CUDA, gpu.HIP:
	case "":
		return errors.New("export needs a vendor; add --backend cuda or --backend hip")
	default:
		return fmt.Errorf("cannot export for the backend %q; use --backend cuda or --backend hip", dialect)
	}
	dir := cmp.Or(c.String("output"), p.Name)
	var stub *export.Stub
	if c.Bool("stub") {
		stub = &export.Stub{Recipe: c.Args().First(), Dir: dir}
	}
	files, err := export.Files(p, dialect, stub)
	if err != nil {
		return err
	}
	// Writing takes moments, and a signal waits for it so as not to leave half an export.
	_, stop := untilSignal(c.Context)
	defer stop()
	if err := export.Write(dir, files, c.Bool("force")); errors.Is(err, export.ErrInTheWay) {
		return err
	} else if err != nil {
		return environmentError(err)
	}
	var names []string
	for _, file := range files {
		names = append(names, file.Name)
	}
	printLine(c.App.ErrWriter, "cclgen: wrote %s in %s", strings.Join(names, ", "), dir)
	return nil
}
