// Package golang emits the Go files of a generated package: the typed API, and the cgo glue that
// ties it to the device code.
package golang

import (
	"bytes"
	"fmt"

	"github.com/dave/jennifer/jen"

	"github.com/cclgen/cclgen/internal/program"
)

// Package says what to emit.
type Package struct {
	Manifest program.Manifest
	Name     string // of the Go package
	Runtime  string // import path of package cclgenrt
	Guard    string // the constant that only a runtime which fits declares
	Symbol   string // prefix of the device code's C symbols

	// SourceHash identifies the device code and its headers, which Go's build cache does not see.
	// API does not use it.
	SourceHash string
}

func (p Package) newFile() *jen.File {
	f := jen.NewFile(p.Name)
	f.ImportAlias(p.Runtime, "cclgenrt")
	return f
}

func (p Package) runtime(name string) *jen.Statement { return jen.Qual(p.Runtime, name) }

func render(f *jen.File) ([]byte, error) {
	var out bytes.Buffer
	if err := f.Render(&out); err != nil {
		return nil, fmt.Errorf("emitting Go: %w", err)
	}
	return out.Bytes(), nil
}
