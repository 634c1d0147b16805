package runner

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/cclgen/cclgen/internal/build"
	"github.com/cclgen/cclgen/internal/build/toolchain"
	"github.com/cclgen/cclgen/internal/options"
)

// FollowKernel takes the dialect from the extension of the --kernel file, if there is one.
func FollowKernel(request *build.Request, path string) error {
	if path == "" {
		return nil
	}
	dialect, known := map[string]toolchain.Backend{".cu": toolchain.CUDA, ".hip": toolchain.HIP}[filepath.Ext(path)]
	if err := request.CheckTarget(); err != nil {
		return err
	}
	switch {
	case !known:
		return fmt.Errorf("--kernel %s: the name must end in .cu or .hip, which picks the dialect", path)
	case request.Dialect != "" && request.Dialect != dialect:
		return fmt.Errorf("--kernel %s is in the %s dialect, but --dialect is %s; drop that flag", path, dialect, request.Dialect)
	case request.Backend != toolchain.CPU && request.Backend != dialect:
		return fmt.Errorf("--kernel %s is in the %s dialect, but --backend is %s; choose cpu or %[2]s", path, dialect, request.Backend)
	case Launched():
		return options.ErrKernelUnderLauncher
	}
	request.Dialect = dialect
	return nil
}

// judging is the run of a hand-written kernel.
type judging struct {
	*Runner
	options *options.Options
	args    []string
}

// Judge builds and runs the --kernel file of a run's flags.
func (r *Runner) Judge(request build.Request, args []string) error {
	flags, err := options.Parse(args)
	if err != nil {
		return err
	}
	j := judging{r, flags, args}
	env, err := j.buildKernel(request, flags.CheckIndex)
	if err != nil {
		return err
	}
	harness, err := r.Build(request)
	if err != nil {
		return err
	}
	if _, isFile := r.Stderr.(*os.File); !isFile {
		r.Stderr = &lockedWriter{to: r.Stderr}
	}
	cmd := exec.Command(harness, args...)
	cmd.Env = append(cmd.Environ(), env...)
	return j.run(cmd, request)
}

// buildKernel compiles the --kernel file, and returns the variables that tell a harness of the result.
func (j judging) buildKernel(request build.Request, checkIndex bool) (env []string, err error) {
	file := j.options.Kernel
	object, err := j.await(request, file, func(ctx context.Context, request build.Request) (string, error) {
		return build.Kernel(ctx, request, file)
	})
	env = []string{options.KernelObjectVariable + "=" + object}
	if err != nil || !checkIndex {
		return env, err
	}
	indices, err := j.await(request, file, func(ctx context.Context, request build.Request) (string, error) {
		findings, err := build.NarrowIndices(ctx, request, file)
		if err != nil {
			return "", err
		}
		text, err := json.Marshal(findings)
		return string(text), err
	})
	return append(env, options.IndicesVariable+"="+indices), err
}
