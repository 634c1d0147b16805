// Package intindex finds 32-bit arithmetic that indexes global memory in a hand-written kernel. Such code is
// right at every size that a test can afford, so it is found in GCC's SSA form of the source, and not by a run.
package intindex

import (
	"bytes"
	"cmp"
	"context"
	"debug/dwarf"
	"debug/elf"
	_ "embed"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/cclgen/cclgen/internal/build/toolchain"
	"github.com/cclgen/cclgen/internal/options"
	"github.com/cclgen/cclgen/internal/program"
	"github.com/cclgen/cclgen/internal/program/convention"
)

type (
	// Finding is what a harness reports.
	Finding = options.NarrowIndex
	// Position is a line of the user's source.
	Position = options.SourceLine
)

func compare(p, q Position) int {
	return cmp.Or(cmp.Compare(p.File, q.File), cmp.Compare(p.Line, q.Line))
}

// ErrNeedsGCC is returned for a compiler that writes no dump.
var ErrNeedsGCC = errors.New("the search for 32-bit indices needs GCC on Linux; install g++, and set CXX=g++")

//go:embed prelude/prelude.h
var prelude []byte

// kernelMark is the attribute that the prelude gives to kernels.
const kernelMark = "no_icf"

// Entry is the function that the search starts from.
type Entry struct {
	Symbol  string
	Lengths []int // its arguments that count all elements of a tensor, and not one axis of several
}

// EntryOf describes a recipe's NAME_mpi.
func EntryOf(p *program.Program) Entry {
	c := convention.Of(p)
	entry := Entry{Symbol: c.Symbol}
	if slices.ContainsFunc(c.Tensors, func(t convention.TensorArgument) bool { return len(t.Type.Axes) > 1 }) {
		return entry
	}
	for i, scalar := range c.Scalars {
		if slices.ContainsFunc(c.Tensors, func(t convention.TensorArgument) bool { return slices.Contains(t.Type.Axes, scalar.Name) }) {
			entry.Lengths = append(entry.Lengths, len(c.Tensors)+i)
		}
	}
	return entry
}

// Find searches what an entry of a source file runs. flags let the compiler read the file as C++:
// they name the folders of the vendors' headers, and include the runtime's.
func Find(ctx context.Context, cxx toolchain.Command, flags []string, source string, entry Entry) ([]Finding, error) {
	dir, err := os.MkdirTemp("", "cclgen-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	header, plain := filepath.Join(dir, "prelude.h"), filepath.Join(dir, "kernel.ii")
	object, dump := filepath.Join(dir, "kernel.o"), filepath.Join(dir, "kernel.ssa")
	compile := func(args ...string) error {
		// A compiler cache would not bring the dump back.
		_, err := cxx.Run(ctx, "", []string{"CCACHE_DISABLE=1"}, slices.Concat(flags, []string{"-O0", "-w"}, args)...)
		return err
	}

	if err := os.WriteFile(header, prelude, 0o666); err != nil {
		return nil, err
	}
	if err := compile("-include", header, "-E", "-x", "c++", source, "-o", plain); err != nil {
		return nil, err
	}
	text, err := os.ReadFile(plain)
	if err != nil {
		return nil, err
	}
	if !bytes.Contains(text, []byte("cclgen_compiler_is_gcc")) {
		return nil, ErrNeedsGCC
	}
	if err := os.WriteFile(plain, launchesAsCalls(text), 0o666); err != nil {
		return nil, err
	}
	if err := compile("-g", "-fwrapv", "-fdump-tree-ssa-lineno-uid="+dump, "-c", plain, "-o", object); err != nil {
		return nil, err
	}
	types, slots, err := readTypes(object)
	if err != nil {
		return nil, fmt.Errorf("reading the kernel's debug information: %w", err)
	}
	if text, err = os.ReadFile(dump); err != nil {
		return nil, err
	}
	return findWraps(parseDump(string(text), types), slots, entry)
}

var (
	launchOrLiteral = regexp.MustCompile(`'(?:[^'\\\n]|\\.)'|` + literal.String() + `|operator\s*<<|<<<(?s:.*?)>>>`)
	codeLine        = regexp.MustCompile(`(?m)^[^#\n].*`)
)

// launchesAsCalls removes each <<<...>>> from preprocessed source, but keeps its line breaks and line markers.
func launchesAsCalls(text []byte) []byte {
	return launchOrLiteral.ReplaceAllFunc(text, func(match []byte) []byte {
		if match[0] != '<' {
			return match
		}
		return codeLine.ReplaceAll(match, nil)
	})
}

// readTypes gives the kind of each named type, since the dump calls an int by its typedef's name. It also
// gives each virtual function's slot, by its symbol.
func readTypes(object string) (types map[string]kind, slots map[string]int, err error) {
	file, err := elf.Open(object)
	if err != nil {
		return nil, nil, err
	}
	defer func() { _ = file.Close() }()
	data, err := file.DWARF()
	if err != nil {
		return nil, nil, err
	}
	slots = map[string]int{}
	types = map[string]kind{"sizetype": wide, "ssizetype": wide, "unsigned int": narrow, "long unsigned int": wide}
	for reader := data.Reader(); ; {
		entry, err := reader.Next()
		if entry == nil {
			return types, slots, err
		}
		if expression, _ := entry.Val(dwarf.AttrVtableElemLoc).([]byte); len(expression) > 1 { // one operation and its constant
			symbol, _ := entry.Val(dwarf.AttrLinkageName).(string)
			slot, _ := binary.Uvarint(expression[1:])
			slots[symbol] = int(slot)
		}
		name, _ := entry.Val(dwarf.AttrName).(string)
		if entry.Tag != dwarf.TagTypedef && entry.Tag != dwarf.TagBaseType {
			continue
		}
		found := unknown
		if t, err := data.Type(entry.Offset); err == nil {
			found = kindOfType(t)
		}
		if before, seen := types[name]; seen && before != found {
			found = unknown
		}
		types[name] = found
	}
}

func kindOfType(t dwarf.Type) kind {
	switch t := t.(type) {
	case *dwarf.TypedefType:
		return kindOfType(t.Type)
	case *dwarf.QualType:
		return kindOfType(t.Type)
	case *dwarf.PtrType:
		return pointer
	case *dwarf.IntType, *dwarf.UintType:
		if t.Size() <= 4 {
			return narrow
		}
		return wide
	case *dwarf.FloatType, *dwarf.BoolType:
		return other
	}
	return unknown
}
