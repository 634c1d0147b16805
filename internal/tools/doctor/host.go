package doctor

import (
	"cmp"
	"context"
	"errors"
	"go/version"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/cclgen/cclgen/internal/base/files"
	"github.com/cclgen/cclgen/internal/build/gen"
	"github.com/cclgen/cclgen/internal/build/toolchain"
)

// language has a program that needs the standard headers and library, and the standard that cclgen uses.
type language struct {
	find                 func() (toolchain.Command, error)
	standard, file, text string
}

var (
	c   = language{toolchain.FindCC, "c11", "probe.c", "#include <stdlib.h>\nint main(void) { return EXIT_SUCCESS; }\n"}
	cxx = language{toolchain.FindCXX, "c++17", "probe.cpp", "#include <optional>\nint main() { return std::optional(0).value(); }\n"}
)

func (d Doctor) hostProbes() []probe {
	return []probe{
		{hostGroup, "Go", d.goCommand},
		{hostGroup, "C compiler", func(ctx context.Context) Item { return d.compiler(ctx, c) }},
		{hostGroup, "C++ compiler", func(ctx context.Context) Item { return d.compiler(ctx, cxx) }},
		{hostGroup, "processor", processor},
		{hostGroup, gemmItem, d.cpuGEMM},
		{hostGroup, "build cache", buildCache},
	}
}

func (d Doctor) goCommand(ctx context.Context) Item {
	command, err := toolchain.FindGo()
	item := d.program(ctx, command, err, "", "version")
	if item.Version != "" && version.Compare("go"+item.Version, "go"+gen.GoVersion) < 0 {
		return item.broken("too old; install Go %s or later from https://go.dev/dl", gen.GoVersion)
	}
	return item
}

func (d Doctor) compiler(ctx context.Context, l language) Item {
	command, err := l.find()
	item := d.program(ctx, command, err, "", "--version")
	if item.Status != OK {
		return item
	}
	if err := d.compile(ctx, command, l); err != nil {
		return item.broken("cannot build a small %s program: %v; install a recent g++ with its standard library", l.standard, err)
	}
	return item
}

func (d Doctor) compile(ctx context.Context, command toolchain.Command, l language) error {
	dir, err := os.MkdirTemp("", "cclgen-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	source := filepath.Join(dir, l.file)
	if err := os.WriteFile(source, []byte(l.text), 0o666); err != nil {
		return err
	}
	_, err = d.ask(ctx, command, "-std="+l.standard, source, "-o", filepath.Join(dir, "probe"))
	return err
}

func processor(context.Context) Item {
	level := toolchain.CPULevel()
	vectors := map[string]string{"x86-64-v2": "SSE4.2", "x86-64-v3": "AVX2", "x86-64-v4": "AVX-512"}[level]
	return Item{Status: OK, Version: cmp.Or(level, runtime.GOARCH), Detail: cmp.Or(vectors, "baseline") + " vectors"}
}

// buildCache tries the folder, or the nearest one above it that exists, and leaves nothing there.
func buildCache(context.Context) Item {
	dir, err := files.CacheDir()
	if err != nil {
		return missing(err)
	}
	item := Item{Status: OK, Path: dir}
	trial, err := os.MkdirTemp(dir, ".cclgen-")
	for errors.Is(err, fs.ErrNotExist) && dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
		trial, err = os.MkdirTemp(dir, ".cclgen-")
	}
	if err != nil {
		return item.broken("cannot be written (%v); set CCLGEN_CACHE to a writable folder", cmp.Or(errors.Unwrap(err), err))
	}
	_ = os.Remove(trial)
	return item
}

func (d Doctor) launcherProbes() []probe {
	return []probe{
		{launcherGroup, "mpirun", onPath("mpirun", "install Open MPI or MPICH (apt: openmpi-bin or mpich)", d.mpirun)},
		{launcherGroup, "srun", onPath("srun", "it comes with Slurm (apt: slurm-client)", d.srun)},
		{launcherGroup, "torchrun", onPath("torchrun", "it comes with PyTorch (pip: torch)", torchrun)},
	}
}

// srun reads its configuration even to print its version, and without one looks for a controller on the
// network. A made-up one keeps the probe on this machine.
func (d Doctor) srun(ctx context.Context, command toolchain.Command) Item {
	dir, err := os.MkdirTemp("", "cclgen-doctor-")
	config := filepath.Join(dir, "slurm.conf")
	if err == nil {
		defer func() { _ = os.RemoveAll(dir) }()
		err = os.WriteFile(config, []byte("ClusterName=probe\nSlurmctldHost=localhost\n"), 0o600)
	}
	if err != nil {
		return Item{Status: OK, Path: command[0]} // only its version is unknown
	}
	d.extraEnv = []string{"SLURM_CONF=" + config}
	return d.program(ctx, command, nil, "", "--version")
}

func (d Doctor) mpirun(ctx context.Context, command toolchain.Command) Item {
	item := Item{Status: OK, Path: command[0]}
	answer, err := d.ask(ctx, command, "--version")
	switch {
	case err != nil:
		return item.broken("%v; repair or reinstall it", err)
	case strings.Contains(answer, "Open MPI"), strings.Contains(answer, "OpenRTE"):
		item.Detail = "Open MPI"
	case strings.Contains(answer, "HYDRA"):
		item.Detail = "MPICH"
	}
	item.Version = versionIn(answer, "")
	return item
}

// torchrun has no flag for its version, which is in the name of PyTorch's folder of metadata.
func torchrun(_ context.Context, command toolchain.Command) Item {
	item := Item{Status: OK, Path: command[0]}
	prefix := os.DirFS(filepath.Dir(filepath.Dir(command[0])))
	if found, _ := fs.Glob(prefix, "lib/python*/*-packages/torch-*.dist-info"); len(found) > 0 {
		item.Version = strings.TrimSuffix(strings.TrimPrefix(filepath.Base(found[0]), "torch-"), ".dist-info")
	}
	return item
}
