package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/module"

	"github.com/cclgen/cclgen/internal/base/exit"
	"github.com/cclgen/cclgen/internal/base/progress"
	"github.com/cclgen/cclgen/internal/build"
	"github.com/cclgen/cclgen/internal/build/gen"
	"github.com/cclgen/cclgen/internal/build/toolchain"
	"github.com/cclgen/cclgen/internal/options"
)

func genCommand() *Command {
	return &Command{
		Name: "gen", Operands: "RECIPE",
		Summary:  "write a recipe's Go package, with its CUDA and HIP sources",
		Examples: []string{"//go:generate cclgen gen moe.yaml -o moe", "cclgen gen moe.yaml -o moe --backend cuda && go build -tags cuda"},
		Topics:   []Topic{{Text: "Run it inside your module. It replaces and removes only files that it generated."}},
		Page:     "calling.md",
		Flags: append(options.Flags{
			{Short: "o", Name: "output", Value: "DIR", Usage: "the package's folder", Default: "the recipe's name"},
			{Name: "verify", Usage: "write nothing; list what is out of date, and exit 1 if anything is"},
			{Name: "backend", Value: "NAME", Usage: "also compile the device code, for cuda or hip", Default: "cpu, which needs no compiler", Choices: vendors},
		}, targetFlags.Only("arch")...),
		run: generate,
	}
}

func generate(c *call) error {
	line := progress.Start(c.Stderr, "generating")
	defer line.Stop()
	c.Stderr = line // which stays below the messages
	target := build.Request{Backend: backendOf(c.Line), Arch: c.Text("arch"), Log: line, OnNotice: func(text string) { c.Notice("%s", text) }}
	if err := target.CheckTarget(); err != nil {
		return err
	}
	recipe, err := c.recipe()
	if err != nil {
		return err
	}
	changes, err := gen.Plan(recipe.Program, cmp.Or(c.Text("output"), recipe.Program.Name))
	switch {
	case errors.As(err, new(*fs.PathError)):
		return exit.Unfit(err)
	case errors.Is(err, gen.ErrInTheWay) && c.On("verify"):
		return exit.Error{Code: exit.Fail, Err: err}
	case err != nil:
		return err
	case c.On("verify"):
		return listOutOfDate(c, changes, target.Backend)
	}
	// A signal stops the compiler. Writing takes moments, and is finished so as not to leave half a package.
	ctx, stop := exit.UntilSignal()
	defer stop()
	if target.Backend != toolchain.CPU {
		if err := build.AddDeviceCode(ctx, changes, target); err != nil {
			return err
		}
	}
	if err := changes.Apply(); err != nil {
		return exit.Unfit(err)
	}
	reportChanges(c, changes)
	return nil
}

// reportChanges prints one line for what changed, and one for each thing that will surprise the user.
func reportChanges(c *call, changes *gen.Changes) {
	if len(changes.Write)+len(changes.Remove) == 0 {
		return
	}
	written := slices.Collect(maps.Keys(changes.Write))
	inRuntime := func(name string) bool {
		return changes.RuntimeDir != "" && strings.HasPrefix(name, changes.RuntimeDir+string(filepath.Separator))
	}
	var parts []string
	if n := len(slices.DeleteFunc(slices.Clone(written), inRuntime)); n > 0 {
		parts = append(parts, fmt.Sprintf("wrote %s in %s", countFiles(n), nearPath(changes.Dir)))
	}
	if n := len(slices.DeleteFunc(slices.Clone(changes.Remove), inRuntime)); n > 0 {
		parts = append(parts, fmt.Sprintf("removed %s from %s", countFiles(n), nearPath(changes.Dir)))
	}
	if slices.ContainsFunc(slices.Concat(written, changes.Remove), inRuntime) {
		parts = append(parts, "copied the runtime to "+nearPath(changes.RuntimeDir))
	}
	c.Notice("%s", strings.Join(parts, "; "))

	for _, dir := range changes.LeftStale {
		c.Notice("%s is from another cclgen, and builds with this runtime only once it is generated again", nearPath(dir))
	}
	if changes.Replaces != "" {
		c.Notice("this replaced the package of %s; to keep both, give each recipe its own -o",
			changes.Replaces)
	}
	if changes.NewModule {
		c.Notice("wrote %s, since the folder is in no module. The package is now a module of its "+
			"own, whose runtime no other module can import. To call it from your code, delete the folder and run gen "+
			"inside your module (`go mod init NAME` makes one)", nearPath(filepath.Join(changes.Dir, "go.mod")))
	} else if err := module.CheckImportPath(changes.ImportPath); err != nil {
		c.Notice("Go cannot import this package (%v); choose another folder with -o", err)
	}
}

func countFiles(n int) string {
	if n == 1 {
		return "1 file"
	}
	return fmt.Sprintf("%d files", n)
}

// listOutOfDate is all that --verify does.
func listOutOfDate(c *call, changes *gen.Changes, backend toolchain.Backend) error {
	states := build.OutOfDate(changes, backend)
	if len(states) == 0 {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(states)) {
		c.say("%s: %s", states[name], nearPath(name))
	}
	again := "cclgen gen " + shellWord(c.Operands[0])
	for _, s := range c.Settings {
		if s.Name != "verify" {
			again += " " + s.Written + " " + shellWord(s.Text)
		}
	}
	return exit.Error{Code: exit.Fail, Err: fmt.Errorf("%s is out of date; run `%s`", nearPath(changes.Dir), again)}
}

// nearPath returns an absolute path relative to the working directory, where that is shorter.
func nearPath(path string) string {
	dir, _ := os.Getwd() // with none, Rel fails
	if relative, err := filepath.Rel(dir, path); err == nil && len(relative) < len(path) {
		return relative
	}
	return path
}
