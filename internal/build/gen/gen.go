// Package gen assembles the files of a generated package, and writes them without harm to a user's.
package gen

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/cclgen/cclgen"
	"github.com/cclgen/cclgen/internal/compiler"
	"github.com/cclgen/cclgen/internal/compiler/emit/golang"
	"github.com/cclgen/cclgen/internal/compiler/emit/gpu"
	"github.com/cclgen/cclgen/internal/compiler/ir"
	"github.com/cclgen/cclgen/internal/program"
)

// The module and the runtime, as a module that requires cclgen imports them.
const (
	ModulePath    = "github.com/cclgen/cclgen"
	RuntimeImport = ModulePath + "/runtime"
)

const (
	headersDir = "runtime/cpu/include/" // has the headers that stand in for the vendors'
	includeDir = "cclgen_cpu"           // a package's subfolder for them, unless its module has a copy of the runtime
)

// Files holds contents by slash-separated relative path.
type Files map[string][]byte

// Hash identifies the files' names and contents, in hexadecimal.
func (f Files) Hash() string {
	var listing []byte
	for _, name := range slices.Sorted(maps.Keys(f)) {
		listing = fmt.Appendf(listing, "%q %x\n", name, sha256.Sum256(f[name]))
	}
	sum := sha256.Sum256(listing)
	return hex.EncodeToString(sum[:16])
}

// Options places a generated package.
type Options struct {
	ImportPath string // of the package; it makes the C symbols unique
	Runtime    string // import path of the runtime
	Name       string // of the Go package; by default it follows the recipe's name
	Measured   bool   // the manifest also says what a call sends and multiplies, for a harness

	// RuntimeCopy, if set, is the path from the package to its module's copy of the runtime, whose headers it uses.
	RuntimeCopy string

	// Edit, if set, may change the API, the device code and its headers before they are hashed.
	Edit func(files map[string][]byte)
}

// Package is a generated package in memory.
type Package struct {
	Files    Files
	Stem     string // what the files' names start with: the sources are Stem.cu and Stem.hip
	UsesBLAS bool

	golang golang.Package
}

// Generate compiles a program to a package. The result depends on nothing but its arguments.
func Generate(p *program.Program, options Options) (*Package, error) {
	stem := golang.PackageName(p.Name)
	pathHash := sha256.Sum256([]byte(options.ImportPath))
	symbol := fmt.Sprintf("cclgen_%s_%x", stem, pathHash[:4])
	plan, err := compiler.Compile(p)
	if err != nil {
		return nil, err
	}
	pkg := &Package{
		Files:    Files{},
		Stem:     stem,
		UsesBLAS: gpu.UsesBLAS(plan),
		golang:   golang.Package{Manifest: plan.Manifest(), Name: cmp.Or(options.Name, stem), Runtime: options.Runtime, Symbol: symbol},
	}
	if options.Measured {
		if pkg.golang.Manifest.Work, err = json.Marshal(plan.Work()); err != nil {
			return nil, err
		}
	}
	if err := pkg.addSources(plan); err != nil {
		return nil, err
	}
	if options.Edit != nil {
		options.Edit(pkg.Files)
	}
	if err := pkg.addGlue(options.RuntimeCopy); err != nil {
		return nil, err
	}
	return pkg, nil
}

func (p *Package) addSources(plan *ir.Plan) error {
	cuda, cudaErr := gpu.Emit(plan, gpu.CUDA, p.golang.Symbol)
	hip, hipErr := gpu.Emit(plan, gpu.HIP, p.golang.Symbol)
	api, apiErr := p.golang.API()
	if err := cmp.Or(cudaErr, hipErr, apiErr); err != nil {
		return err
	}
	p.add(p.Stem+".go", api)
	p.add(p.Stem+".cu", cuda)
	p.add(p.Stem+".hip", hip)
	p.add(p.Stem+"_cpu.cpp", fmt.Appendf(nil, cpuSource, golang.CPUConstraint, golang.HIPDialectMacro, p.Stem))

	runtime, err := cclgen.RuntimeSource()
	if err != nil {
		return err
	}
	p.golang.Guard = guardIn(runtime["runtime/"+guardFile])
	for name, text := range runtime {
		if header, ok := strings.CutPrefix(name, headersDir); ok {
			p.Files[path.Join(includeDir, header)] = mark(header, "", text)
		}
	}
	for _, header := range []string{"cclgen_check.h", "cclgen_cpu.h", "cclgen_cpu_bits.h"} { // which those include
		p.Files[path.Join(includeDir, header)] = mark(header, "", runtime["runtime/abi/"+header])
	}
	return nil
}

const cpuSource = `//go:build %[1]s

// The cpu backend compiles the GPU source itself, against headers that stand in for the vendors'.
#ifdef %[2]s
#include "%[3]s.hip"
#else
#include "%[3]s.cu"
#endif
`

func (p *Package) addGlue(runtimeCopy string) error {
	p.golang.SourceHash = p.Files.Hash()[:16]
	definition, err := p.golang.Definition()
	if err != nil {
		return err
	}
	includeDirs := []string{includeDir}
	if runtimeCopy != "" {
		includeDirs = []string{runtimeCopy + "/cpu/include", runtimeCopy + "/abi"}
		maps.DeleteFunc(p.Files, func(name string, _ []byte) bool { return strings.HasPrefix(name, includeDir+"/") })
	}
	cpu, err := p.golang.CPU(includeDirs, runtimeCopy == "")
	if err != nil {
		return err
	}
	p.add(p.Stem+definitionSuffix, definition)
	p.add(p.Stem+"_cpu.go", cpu)
	return nil
}

func (p *Package) add(name string, text []byte) {
	p.Files[name] = mark(name, p.golang.Manifest.Program.Source, text)
}
