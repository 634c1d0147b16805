package build

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/cclgen/cclgen"
	"github.com/cclgen/cclgen/internal/build/handwritten"
	"github.com/cclgen/cclgen/internal/build/handwritten/intindex"
	"github.com/cclgen/cclgen/internal/build/toolchain"
)

// NarrowIndices searches a hand-written kernel for 32-bit indices. On every backend it reads the source with
// the cpu backend's headers.
func NarrowIndices(ctx context.Context, request Request, source string) ([]intindex.Finding, error) {
	cxx, err := toolchain.FindCXX()
	if err != nil {
		return nil, err
	}
	runtime, err := cclgen.RuntimeSource()
	if err != nil {
		return nil, err
	}
	cache, err := openCache()
	if err != nil {
		return nil, err
	}
	dir, err := cache.runtimeModule(runtime)
	if err != nil {
		return nil, err
	}
	if source, err = filepath.Abs(source); err != nil {
		return nil, err
	}
	flags := handwritten.ReadingFlags(source, dir)
	findings, err := intindex.Find(ctx, cxx, flags, source, intindex.EntryOf(request.Program))
	if err != nil {
		return nil, fmt.Errorf("--check-index cannot search %s: %w", filepath.Base(source), err)
	}
	return findings, nil
}
