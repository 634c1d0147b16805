package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/cclgen/cclgen/internal/build"
	"github.com/cclgen/cclgen/internal/compiler/check"
	"github.com/cclgen/cclgen/internal/options"
	"github.com/cclgen/cclgen/internal/tools/matrix"
	"github.com/cclgen/cclgen/internal/tools/starter"
)

// readMatrix refuses all that would be wrong for every entry. The request lacks only its program.
func readMatrix(c *cli.Context) (*matrix.Matrix, build.Request, error) {
	m := &matrix.Matrix{Flags: slices.DeleteFunc(harnessArgs(c), func(arg string) bool {
		name, _, _ := splitFlag(arg)
		return slices.Contains(notForEntries, name)
	})}
	request, run, err := readTarget(c, m.Flags)
	if err != nil {
		return nil, request, err
	}
	m.Limit = defaultLimit(run.Timeout)
	if limit := c.String("limit"); limit != "" {
		if m.Limit, err = options.ParseTimeout(limit); err != nil {
			return nil, request, fmt.Errorf("--limit %q: %w", limit, err)
		}
	}
	if m.Ranks, err = readCounts(c, "ranks", defaultTestRanks); err != nil {
		return nil, request, err
	}
	if m.Workers, err = readWorkers(c); err != nil {
		return nil, request, err
	}
	if m.Launch, err = readLaunch(c.String("launch"), run); err != nil {
		return nil, request, err
	}
	if len(m.Launch) > 0 && len(m.Ranks) > 1 && !strings.Contains(c.String("launch"), matrix.RanksPlaceholder) {
		printLine(c.App.ErrWriter, "cclgen: --launch is the same for all %d rank counts; write %s where the launcher "+
			"takes its count, as in 'mpirun -np %[2]s'", len(m.Ranks), matrix.RanksPlaceholder)
	}
	if m.Recipes, err = findRecipes(c); err != nil {
		return nil, request, err
	}
	if len(run.Blocks) > 0 && len(givenValues(c, "ranks")) == 0 {
		m.Ranks = m.ImpliedRanks()
	}
	if path := c.String("junit"); path != "" {
		err = matrix.CheckJUnitPath(path)
	}
	return m, request, cmp.Or(err, m.CheckFlags())
}

// givenValues returns every value of a flag.
func givenValues(c *cli.Context, flag string) []string { return c.Generic(flag).(*flagValues).given }

func readCounts(c *cli.Context, flag, otherwise string) ([]int, error) {
	list := cmp.Or(strings.Join(givenValues(c, flag), ","), otherwise)
	counts, err := matrix.ParseCounts(list)
	if err != nil {
		return nil, fmt.Errorf("--%s %s: %w", flag, list, err)
	}
	return counts, nil
}

func readWorkers(c *cli.Context) ([]int, error) {
	asked, err := readCounts(c, "workers", "1")
	var counts []int
	for _, n := range asked {
		if n = min(n, options.MaxWorkers); !slices.Contains(counts, n) {
			counts = append(counts, n)
		}
	}
	if !slices.Equal(asked, counts) {
		printLine(c.App.ErrWriter, "cclgen: --workers above %d runs as %[1]d", options.MaxWorkers)
	}
	return counts, err
}

func readLaunch(command string, run *options.Options) ([]string, error) {
	if command == "" {
		if run.Launcher != "" || run.Rendezvous != "" {
			return nil, errors.New("--launcher and --rendezvous are for entries that a launcher starts; " +
				"add one, as in --launch 'mpirun -np " + matrix.RanksPlaceholder + "'")
		}
		return nil, nil
	}
	words, err := matrix.SplitWords(command)
	if err != nil {
		return nil, fmt.Errorf("--launch %q: %w", command, err)
	}
	if _, err := exec.LookPath(words[0]); err != nil {
		return nil, environmentError(fmt.Errorf("--launch: %q: %w; install it, or give its path", words[0], errors.Unwrap(err)))
	}
	return words, nil
}

// findRecipes keeps a recipe that does not load, so that it counts as an error.
func findRecipes(c *cli.Context) ([]matrix.Recipe, error) {
	var recipes []matrix.Recipe
	if c.NArg() == 0 {
		for _, name := range starter.Names() {
			text, _ := starter.Shipped(name)
			p, err := check.Source(name+starter.Extension, text)
			recipes = append(recipes, matrix.Recipe{Name: name, Program: p, Err: err})
		}
	}
	for _, arg := range c.Args().Slice() {
		names, err := recipesIn(arg)
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			if !slices.ContainsFunc(recipes, func(r matrix.Recipe) bool { return r.Name == name }) {
				p, err := loadNamed(c, name)
				recipes = append(recipes, matrix.Recipe{Name: name, Program: p, Err: err})
			}
		}
	}
	return recipes, nil
}

// recipesIn lists a folder's YAML files. Anything else stands for itself, as does a shipped recipe's name.
func recipesIn(arg string) ([]string, error) {
	_, shipped := starter.Shipped(arg)
	if info, err := os.Stat(arg); shipped || err != nil || !info.IsDir() {
		return []string{arg}, nil
	}
	entries, err := os.ReadDir(arg)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, entry := range entries {
		name, extension := entry.Name(), filepath.Ext(entry.Name())
		if (extension == ".yaml" || extension == ".yml") && !strings.HasPrefix(name, ".") && !entry.IsDir() {
			names = append(names, filepath.Join(arg, name))
		}
	}
	if len(names) == 0 {
		return nil, fmt.Errorf("the folder %s holds no .yaml or .yml file; name the recipes, or the folders that hold them", arg)
	}
	return names, nil
}
