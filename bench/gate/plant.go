package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"

	"github.com/cclgen/cclgen/internal/build"
	"github.com/cclgen/cclgen/internal/compiler/check"
	"github.com/cclgen/cclgen/recipes"
)

const startOfCall = "  void start(void* const* tensors, "

// slowStart stands in for the schedule's start. It scales each call's own time, so it needs no calibration.
// On the fast cpu device, the work is finished when start returns.
const slowStart = `  void start(void* const* tensors, const double* params) {
    const auto begun = std::chrono::steady_clock::now();
    start_as_generated(tensors, params);
    const auto until = begun + (std::chrono::steady_clock::now() - begun) * %v;
    while (std::chrono::steady_clock::now() < until) {
    }
  }

  void start_as_generated(void* const* tensors, `

// buildHarnesses builds the recipe as it is, and with every call slowed.
func buildHarnesses(ctx context.Context) (plain, slowed string, err error) {
	text, err := fs.ReadFile(recipes.FS, recipe+".yaml")
	if err != nil {
		return "", "", err
	}
	program, err := check.Source(recipe+".yaml", text)
	if err != nil {
		return "", "", err
	}
	request := build.Request{Program: program, Log: os.Stderr}
	if plain, err = build.Harness(ctx, request); err != nil {
		return "", "", err
	}
	planted := false
	request.Edit = func(files map[string][]byte) {
		for name, source := range files {
			if path.Ext(name) == ".cu" && bytes.Count(source, []byte(startOfCall)) == 1 {
				source = bytes.Replace(source, []byte(startOfCall), fmt.Appendf(nil, slowStart, slowdown), 1)
				files[name], planted = append([]byte("#include <chrono>\n"), source...), true
			}
		}
	}
	if slowed, err = build.Harness(ctx, request); err == nil && !planted {
		err = errors.New("the generated source has no start to slow down; update startOfCall")
	}
	return plain, slowed, err
}
