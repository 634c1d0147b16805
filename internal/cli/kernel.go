package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"

	"github.com/urfave/cli/v2"

	"github.com/cclgen/cclgen/internal/build"
	"github.com/cclgen/cclgen/internal/build/toolchain"
	"github.com/cclgen/cclgen/internal/options"
)

// followKernel takes the dialect from the extension of the --kernel file, if there is one.
func followKernel(request *build.Request, path string) error {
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
	case underLauncher():
		return options.ErrKernelUnderLauncher
	}
	request.Dialect = dialect
	return nil
}

// buildKernel compiles the --kernel file, and returns the variables that tell a harness of the result.
func buildKernel(c *cli.Context, request build.Request) (env []string, err error) {
	source := c.String("kernel")
	object, err := buildKernelObject(c, request)
	env = []string{options.KernelObjectVariable + "=" + object}
	if err != nil || !c.Bool("check-index") {
		return env, err
	}
	indices, err := awaitBuild(c, request, source, func(ctx context.Context, request build.Request) (string, error) {
		findings, err := build.NarrowIndices(ctx, request, source)
		if err != nil {
			return "", err
		}
		text, err := json.Marshal(findings)
		return string(text), err
	})
	return append(env, options.IndicesVariable+"="+indices), err
}

func buildKernelObject(c *cli.Context, request build.Request) (string, error) {
	source := c.String("kernel")
	return awaitBuild(c, request, source, func(ctx context.Context, request build.Request) (string, error) {
		return build.Kernel(ctx, request, source)
	})
}
