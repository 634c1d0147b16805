// Package judge runs a hand-written NAME_mpi function as if it were a generated kernel. Each rank loads a copy
// of the function's shared object, so that it has static variables of its own, and the package stands in for MPI
// among those ranks.
package judge

/*
#cgo CXXFLAGS: -std=c++17 -O1 -Wall -Wextra
#cgo CPPFLAGS: -I../../../runtime/abi
#cgo cclgen_check,!cuda,!hip CPPFLAGS: -DCCLGEN_BACKEND_CHECKED
#cgo !cclgen_check,!cuda,!hip CPPFLAGS: -DCCLGEN_BACKEND_FAST
#cgo hip CPPFLAGS: -DCCLGEN_BACKEND_HIP
#cgo LDFLAGS: -rdynamic
#cgo linux LDFLAGS: -ldl
#include <stdlib.h>
#include "judge.h"
*/
import "C"

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"unsafe"

	"github.com/cclgen/cclgen/internal/base/checkmode"
	"github.com/cclgen/cclgen/internal/program"
	"github.com/cclgen/cclgen/internal/program/convention"
	cclgenrt "github.com/cclgen/cclgen/runtime"
	_ "github.com/cclgen/cclgen/runtime/abi"
)

// This makes the build cache see the files that unity.cpp includes.
//
//go:embed *.cpp
var _ embed.FS

// Session is the judging of one kernel. A process has at most one, since objects are never unloaded.
type Session struct {
	WorkspaceBytes int64 // on each rank; set it before NewKernel

	definition *cclgenrt.Definition
	program    *program.Program
	binding    *program.Binding
	object     []byte
	loadedAt   func(base uint64)
	printed    *capture
	workspaces []*cclgenrt.Buffer[uint8] // by rank
}

var opened atomic.Bool

// Open prepares the shared object at path. From then on, what C code prints goes to log.
func Open(path string, manifest *program.Manifest, binding *program.Binding, log io.Writer) (*Session, error) {
	if opened.Swap(true) {
		return nil, errors.New("a process can judge only one kernel")
	}
	if err := convention.CheckConveyed(manifest.Program, binding); err != nil {
		return nil, err
	}
	text, err := json.Marshal(program.Manifest{Program: manifest.Program, Consumed: manifest.Consumed})
	if err != nil {
		return nil, err
	}
	s := &Session{
		definition: cclgenrt.Define(string(text), C.cclgen_judge_kernel()),
		program:    manifest.Program, binding: binding, loadedAt: checkmode.SharedObject(path),
		workspaces: make([]*cclgenrt.Buffer[uint8], binding.Ranks),
	}
	if s.object, err = os.ReadFile(path); err != nil {
		return nil, err
	}
	if s.printed, err = startCapture(log); err != nil {
		return nil, err
	}
	C.cclgen_judge_begin(C.int(binding.Ranks))
	return s, nil
}

// NewKernel loads a rank's copy. It is collective, and the rank must then make all calls from this thread.
func (s *Session) NewKernel(ctx context.Context, rank *cclgenrt.Rank, sizes map[string]int64,
	blocks map[string][]int64) (*cclgenrt.Kernel, error) {
	dir, err := os.MkdirTemp("", "cclgen-")
	if err != nil {
		return nil, fmt.Errorf("%w: %w", cclgenrt.ErrEnvironment, err)
	}
	remove := func() { _ = os.RemoveAll(dir) } // a loaded object needs no file
	defer remove()
	defer context.AfterFunc(ctx, remove)()
	path := filepath.Join(dir, "kernel.so")
	if err := os.WriteFile(path, s.object, 0o700); err != nil {
		return nil, fmt.Errorf("%w: %w", cclgenrt.ErrEnvironment, err)
	}
	name, extents := C.CString(path), s.sizeArguments(rank.Index())
	defer C.free(unsafe.Pointer(name))
	C.cclgen_judge_bind(C.int(rank.Index()), name, (*C.int64_t)(unsafe.SliceData(extents)), C.int(len(extents)))
	kernel, err := s.definition.NewWithBlocks(ctx, rank, sizes, blocks)
	if err != nil {
		return nil, explainLoading(err)
	}
	s.loadedAt(uint64(C.cclgen_judge_base(C.int(rank.Index()))))
	if err := s.offerWorkspace(rank); err != nil || checkmode.Enabled {
		return kernel, err
	}
	return kernel, s.Poison(rank)
}

// sizeArguments returns the value that a rank passes for each size, in declared order.
func (s *Session) sizeArguments(rank int) []int64 {
	values := make([]int64, len(s.program.Sizes))
	for _, scalar := range convention.Of(s.program).Scalars {
		switch {
		case scalar.IsParam:
		case scalar.Local == nil:
			values[scalar.Index] = s.binding.Sizes[scalar.Name]
		default:
			at, _ := s.binding.Coordinate(rank, scalar.Local.Dim)
			values[scalar.Index] = program.Lengths(s.binding.Blocks[*scalar.Local])[at]
		}
	}
	return values
}

// explainLoading tells a function that the kernel lacks from a machine that cannot load it.
func explainLoading(err error) error {
	if !errors.Is(err, cclgenrt.ErrBadInput) {
		return err
	}
	if _, symbol, found := strings.Cut(err.Error(), "undefined symbol: "); found {
		return fmt.Errorf("%w: the kernel uses %s, which nothing defines; its file must hold all of its code",
			cclgenrt.ErrBadInput, symbol)
	}
	return fmt.Errorf("%w: the kernel cannot be loaded: %s; TMPDIR must allow programs to run",
		cclgenrt.ErrEnvironment, err.Error())
}

// Failure is why a call of the kernel did not return: an abort, an exit, a crash or a faulty MPI call.
type Failure struct {
	Rank        int // -1 on a thread that is no rank's
	Message     string
	Hang        bool
	Unsupported bool // the kernel is not at fault
}

func (f *Failure) Error() string {
	if f.Rank < 0 {
		return f.Message
	}
	return fmt.Sprintf("rank %d: %s", f.Rank, f.Message)
}

// Failure returns the first one, or nil. Any goroutine may ask.
func (s *Session) Failure() *Failure {
	raw := C.cclgen_judge_failed()
	if raw == nil {
		return nil
	}
	f := &Failure{
		Rank: int(raw.rank), Message: C.GoString(&raw.message[0]),
		Hang: raw.kind == C.CCLGEN_JUDGE_HANG, Unsupported: raw.kind == C.CCLGEN_JUDGE_UNSUPPORTED,
	}
	var stack []uint64
	for _, address := range raw.stack[:raw.frames] {
		stack = append(stack, uint64(address))
	}
	if lines := checkmode.LinesInObjects(stack); len(lines) > 0 {
		f.Message += " at " + strings.Join(lines, ", from ")
	}
	return f
}

// EmulatedThreads reports whether the cpu backend has run one of the kernel's launches thread by thread.
func (s *Session) EmulatedThreads() bool { return C.cclgen_judge_emulated() != 0 }

// Close returns the last lines that the kernel has printed. It may be called again.
func (s *Session) Close() (printed []string) { return s.printed.stop() }
