package main

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"time"

	"github.com/cclgen/cclgen/bench/internal/tool"
	"github.com/cclgen/cclgen/internal/build/gen"
	"github.com/cclgen/cclgen/recipes"
)

// project is a user's module, in which the cclgen command is timed from start to exit.
type project struct{ cclgen, dir string }

func (p *project) prepare(ctx context.Context, s *session) (err error) {
	p.cclgen = filepath.Join(s.scratch, "cclgen")
	if _, err := output(tool.Command(ctx, "go", "build", "-o", p.cclgen, gen.ModulePath+"/cmd/cclgen")); err != nil {
		return err
	}
	if p.dir, err = os.MkdirTemp(s.scratch, "project"); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(p.dir, "go.mod"), gen.GoMod("example.com/project"), 0o644)
}

// medianOf runs the command several times, each after an untimed call of before.
func (p *project) medianOf(ctx context.Context, runs int, before func() error, args ...string) (float64, error) {
	var times []float64
	for range runs {
		if err := before(); err != nil {
			return 0, err
		}
		cclgen := tool.Command(ctx, p.cclgen, args...)
		cclgen.Dir = p.dir
		start := time.Now()
		if _, err := output(cclgen); err != nil {
			return 0, err
		}
		times = append(times, float64(time.Since(start).Microseconds()))
	}
	return median(times), nil
}

// genCommand writes the MoE recipe's package into a new folder.
type genCommand struct{ project }

func (g *genCommand) measure(ctx context.Context, _ *session, _ int) (float64, error) {
	return g.medianOf(ctx, 5, func() error { return os.RemoveAll(filepath.Join(g.dir, "moe")) }, "gen", "moe")
}

// runCommand runs a copy of a small recipe that has been run before.
type runCommand struct {
	project
	edits bool // before each run
}

const smallRecipe = "rmsnorm.yaml"

func (r *runCommand) prepare(ctx context.Context, s *session) error {
	if err := r.project.prepare(ctx, s); err != nil {
		return err
	}
	_, err := r.medianOf(ctx, 1, func() error { return r.write("") }, "run", smallRecipe)
	return err
}

func (r *runCommand) measure(ctx context.Context, _ *session, _ int) (float64, error) {
	if !r.edits {
		return r.medianOf(ctx, 3, func() error { return nil }, "run", smallRecipe)
	}
	// A factor that no cache has seen, so that the kernel is compiled anew.
	edit := func() error { return r.write(fmt.Sprintf(" * %.7f", 1+rand.Float64())) }
	return r.medianOf(ctx, 1, edit, "run", smallRecipe)
}

// write puts the recipe in the project, with more at the end of its last step.
func (r *runCommand) write(more string) error {
	text, err := fs.ReadFile(recipes.FS, smallRecipe)
	if err != nil {
		return err
	}
	const end = " * gamma"
	if bytes.Count(text, []byte(end)) != 1 {
		return fmt.Errorf("%s has no one step that ends in %q to edit", smallRecipe, end)
	}
	return os.WriteFile(filepath.Join(r.dir, smallRecipe), bytes.Replace(text, []byte(end), []byte(end+more), 1), 0o644)
}
