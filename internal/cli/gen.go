package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
	"golang.org/x/mod/module"

	"github.com/cclgen/cclgen/internal/build"
	"github.com/cclgen/cclgen/internal/build/gen"
	"github.com/cclgen/cclgen/internal/build/toolchain"
	"github.com/cclgen/cclgen/internal/options"
)

// exitStale is the exit code of gen --verify when gen has work to do.
const exitStale = 1

func genCommand() *cli.Command {
	return &cli.Command{
		Name:      "gen",
		Usage:     "write a recipe's Go package, with its CUDA and HIP sources",
		UsageText: "cclgen gen RECIPE [-o DIR] [--backend NAME [--arch ARCH]] [--verify]",
		Description: "Run it inside your module. It replaces and removes only files that it generated.\n" +
			"Example, in a Go file:\n\n" +
			"   //go:generate cclgen gen moe.yaml -o moe\n\n" +
			"For a GPU:\n\n" +
			"   cclgen gen moe.yaml -o moe --backend cuda\n" +
			"   go build -tags cuda",
		Flags: []cli.Flag{
			newFlag(options.Flag{Name: "output", Value: "DIR", Usage: "the package's folder (default: the recipe's name)"}, "o"),
			newFlag(options.Flag{Name: "backend", Value: "NAME", Usage: "also compile the device code, for cuda or hip"}),
			newFlag(options.Flag{Name: "arch", Value: "ARCH", Usage: archUsage}),
			newFlag(options.Flag{Name: "verify", Usage: "write nothing; list what is out of date, and exit 1 if anything is"}),
		},
		Action: generate,
	}
}

func generate(c *cli.Context) error {
	target := build.Request{Backend: cmp.Or(toolchain.Backend(c.String("backend")), toolchain.CPU), Arch: c.String("arch")}
	if err := target.CheckTarget(); err != nil {
		return err
	}
	p, err := loadRecipe(c)
	if err != nil {
		return err
	}
	changes, err := gen.Plan(p, cmp.Or(c.String("output"), p.Name))
	switch {
	case errors.As(err, new(*fs.PathError)):
		return environmentError(err)
	case errors.Is(err, gen.ErrInTheWay) && c.Bool("verify"):
		return failure{err, exitStale}
	case err != nil:
		return err
	case c.Bool("verify"):
		return verifyPackage(c, changes, target.Backend)
	}
	// A signal stops the compiler. Writing takes moments, and is finished so as not to leave half a package.
	ctx, stop := untilSignal(c.Context)
	defer stop()
	if target.Backend != toolchain.CPU {
		if err := addDeviceCode(ctx, c, changes, target); err != nil {
			return err
		}
	}
	if err := changes.Apply(); err != nil {
		return environmentError(err)
	}
	reportChanges(c, changes)
	return nil
}

// addDeviceCode compiles the device code, unless the folder has it from the same source and settings.
func addDeviceCode(ctx context.Context, c *cli.Context, changes *gen.Changes, target build.Request) error {
	host, err := toolchain.FindHost()
	if err != nil {
		return environmentError(err)
	}
	gpu, err := toolchain.FindGPU(target.Backend, changes.Package.UsesBLAS)
	if err != nil {
		return environmentError(err)
	}
	target.OnNotice = noticeOnce(c, c.App.ErrWriter)
	target.ChooseArch(ctx, gpu)
	if changes.HasDeviceCode(string(target.Backend), build.DeviceSettings(host, gpu, target.Arch)) {
		return nil
	}
	files, warnings, err := build.DeviceCode(ctx, changes.Package, host, gpu, target.Arch)
	var signal interruption
	switch {
	case errors.As(err, &signal):
		return failure{signal, signal.exitCode()}
	case err != nil:
		return environmentError(err)
	}
	_, _ = c.App.ErrWriter.Write(warnings)
	return changes.AddDeviceCode(files)
}

// reportChanges prints one line for what changed, and one for each thing that will surprise the user.
func reportChanges(c *cli.Context, changes *gen.Changes) {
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
	} else if changes.NewerRuntime {
		parts = append(parts, "kept "+nearPath(changes.RuntimeDir)+", which is from a newer cclgen")
	}
	printLine(c.App.ErrWriter, "cclgen: %s", strings.Join(parts, "; "))

	if changes.Replaces != "" {
		printLine(c.App.ErrWriter, "cclgen: this replaced the package of %s; to keep both, give each recipe its own -o",
			changes.Replaces)
	}
	if changes.NewModule {
		printLine(c.App.ErrWriter, "cclgen: wrote %s, since the folder is in no module. The package is now a module of its "+
			"own, whose runtime no other module can import. To call it from your code, delete the folder and run gen "+
			"inside your module (`go mod init NAME` makes one)", nearPath(filepath.Join(changes.Dir, "go.mod")))
	} else if err := module.CheckImportPath(changes.ImportPath); err != nil {
		printLine(c.App.ErrWriter, "cclgen: Go cannot import this package (%v); choose another folder with -o", err)
	}
}

func countFiles(n int) string {
	if n == 1 {
		return "1 file"
	}
	return fmt.Sprintf("%d files", n)
}

// verifyPackage lists what gen would change. It runs no compiler, so of a GPU backend's device code it
// asks only that it is there and was compiled from this source.
func verifyPackage(c *cli.Context, changes *gen.Changes, backend toolchain.Backend) error {
	states := map[string]string{}
	for _, name := range changes.Remove {
		states[name] = "left over"
	}
	wanted := slices.Collect(maps.Keys(changes.Write))
	if backend != toolchain.CPU && !changes.HasDeviceCode(string(backend), "") {
		archive, link := changes.Package.DeviceFiles(string(backend))
		wanted = append(wanted, filepath.Join(changes.Dir, archive), filepath.Join(changes.Dir, link))
	}
	for _, name := range wanted {
		states[name] = "stale"
		if _, err := os.Lstat(name); err != nil {
			states[name] = "missing"
		}
	}
	if len(states) == 0 {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(states)) {
		printLine(c.App.Writer, "%s: %s", states[name], nearPath(name))
	}
	return failure{fmt.Errorf("%s is out of date; run `%s`", nearPath(changes.Dir), genLine(c)), exitStale}
}

// genLine is the command that was given, without --verify.
func genLine(c *cli.Context) string {
	line := "cclgen gen " + shellWord(c.Args().First())
	for _, name := range []string{"o", "backend", "arch"} {
		if value := c.String(name); value != "" {
			line += " " + dashed(name) + " " + shellWord(value)
		}
	}
	return line
}

var plainShellWord = regexp.MustCompile(`^[\w./:+-]+$`)

func shellWord(word string) string {
	if plainShellWord.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// nearPath returns an absolute path relative to the working directory, where that is shorter.
func nearPath(path string) string {
	dir, _ := os.Getwd() // with none, Rel fails
	if relative, err := filepath.Rel(dir, path); err == nil && len(relative) < len(path) {
		return relative
	}
	return path
}
