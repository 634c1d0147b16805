package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/cclgen/cclgen/internal/base/exit"
	"github.com/cclgen/cclgen/internal/build/export"
	"github.com/cclgen/cclgen/internal/compiler/emit/gpu"
	"github.com/cclgen/cclgen/internal/options"
)

func exportCommand() *Command {
	return &Command{
		Name: "export", Operands: "RECIPE --backend cuda|hip",
		Summary:  "write a recipe as a CUDA or HIP kernel that needs neither Go nor cclgen",
		Examples: []string{"cclgen export reduce_scatter --backend hip -o baseline"},
		Topics:   []Topic{{Text: "It writes the source with NAME_mpi, a header, a driver and a CMake file."}},
		Page:     "calling.md",
		Flags: options.Flags{
			{Name: "backend", Value: "NAME", Usage: "cuda or hip", Choices: vendors},
			{Short: "o", Name: "output", Value: "DIR", Usage: "the folder", Default: "the recipe's name"},
			{Name: "stub", Usage: "give NAME_mpi an empty body, to start a kernel of your own"},
			{Name: "force", Usage: "also replace files that you have written or edited"},
		},
		run: exportRecipe,
	}
}

func exportRecipe(c *call) error {
	recipe, err := c.recipe()
	if err != nil {
		return err
	}
	dialect := gpu.Dialect(c.Text("backend"))
	switch dialect {
	case gpu.CUDA, gpu.HIP:
	case "":
		return errors.New("export needs a vendor; add --backend cuda or --backend hip")
	default:
		return fmt.Errorf("cannot export for the backend %q; use --backend cuda or --backend hip", dialect)
	}
	dir := cmp.Or(c.Text("output"), recipe.Program.Name)
	var stub *export.Stub
	if c.On("stub") {
		stub = &export.Stub{Recipe: c.Operands[0], Dir: dir}
	}
	files, err := export.Files(recipe.Program, dialect, stub)
	if err != nil {
		return err
	}
	// Writing takes moments, and a signal waits for it so as not to leave half an export.
	_, stop := exit.UntilSignal()
	defer stop()
	if err := export.Write(dir, files, c.On("force")); errors.Is(err, export.ErrInTheWay) {
		return err
	} else if err != nil {
		return exit.Unfit(err)
	}
	var names []string
	for _, file := range files {
		names = append(names, file.Name)
	}
	c.Notice("wrote %s in %s", strings.Join(names, ", "), dir)
	return nil
}
