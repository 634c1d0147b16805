package cclgenrt

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"sync"
	"unsafe"

	"github.com/cclgen/cclgen/internal/program"
)

// Definition is a compiled recipe. A generated package has one, from which each rank makes a Kernel.
type Definition struct {
	text  string
	entry unsafe.Pointer

	once     sync.Once
	manifest *program.Manifest
	digest   string
	err      error
}

// Define pairs a program.Manifest, as JSON, with the kernel's const cclgen_kernel*. Generated code
// calls it. The manifest is read on first use.
func Define(manifestJSON string, entry unsafe.Pointer) *Definition {
	return &Definition{text: manifestJSON, entry: entry}
}

// Manifest returns a copy of the kernel's program and of the rules for its arguments.
func (d *Definition) Manifest() (*program.Manifest, error) {
	var manifest program.Manifest
	if err := json.Unmarshal([]byte(d.text), &manifest); err != nil {
		return nil, errorf(ErrBadInput, "the kernel's manifest is damaged (%v); generate the package again", err)
	}
	if manifest.Program == nil || d.entry == nil {
		return nil, errorf(ErrBadInput, "the kernel has no program or no entry point; generate the package again")
	}
	return &manifest, nil
}

func (d *Definition) load() error {
	d.once.Do(func() {
		d.manifest, d.err = d.Manifest()
		d.digest = fmt.Sprintf("%x", sha256.Sum256([]byte(d.text)))
	})
	return d.err
}
