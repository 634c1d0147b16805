package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/cclgen/cclgen/internal/build"
	"github.com/cclgen/cclgen/internal/build/export"
	"github.com/cclgen/cclgen/internal/compiler/check"
	"github.com/cclgen/cclgen/internal/compiler/emit/gpu"
	"github.com/cclgen/cclgen/internal/options"
)

// kernel is the export of an edited recipe, compiled to be judged against the true one.
type kernel struct{ source, object string }

// export leaves the edited recipe in dir, beside its source.
func (r *subject) export(ctx context.Context, dir string, edited []byte) (k kernel, err error) {
	path := filepath.Join(dir, r.name+".yaml")
	p, err := check.Source(path, edited)
	if err != nil {
		return k, err
	}
	files, err := export.Files(p, gpu.CUDA, nil)
	if err != nil {
		return k, err
	}
	if err := errors.Join(os.WriteFile(path, edited, 0o644), export.Write(dir, files, false)); err != nil {
		return k, err
	}
	k.source = filepath.Join(dir, r.name+".cu")
	k.object, err = build.Kernel(ctx, build.Request{Program: r.program}, k.source)
	return k, err
}

// judge compares values only, so that no finding of the checked device counts for the oracle.
func (k kernel) judge(ctx context.Context, at setting) (outcome, error) {
	return at.runWith(ctx, []string{options.KernelObjectVariable + "=" + k.object}, at.flags("--kernel", k.source, "--values-only"))
}
