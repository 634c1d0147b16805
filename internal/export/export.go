// Package export prints a recipe as a kernel that needs neither Go nor cclgen: one source file, its
// header, a driver and a CMake file.
package export

import (
	"maps"
	"strings"

	"github.com/cclgen/cclgen"
	"github.com/cclgen/cclgen/internal/compile"
	"github.com/cclgen/cclgen/internal/emit/gpu"
	"github.com/cclgen/cclgen/runtime/program"
)

// File is one file of an export.
type File struct {
	Name string
	Text []byte

	recipe string
}

type view = map[string]any

// Files returns the export of p, with the kernel's source first. A stub's NAME_mpi has an empty body.
func Files(p *program.Program, dialect gpu.Dialect, stub bool) ([]File, error) {
	plan, err := compile.Compile(p)
	if err != nil {
		return nil, err
	}
	printer, err := gpu.NewPrinter(plan, dialect, strings.TrimSuffix(p.Convention().Symbol, "_mpi"), "export/*.tmpl")
	if err != nil {
		return nil, err
	}
	call := newInterface(p, plan.Manifest().Consumed)
	data, err := sizesView(call)
	if err != nil {
		return nil, err
	}
	source, driver, body := p.Name+".cu", p.Name+"_driver.cpp", "source"
	if dialect == gpu.HIP {
		source = p.Name + ".hip"
	}
	if stub {
		body = "stub"
	}
	maps.Copy(data, call.view())
	maps.Copy(data, view{
		"Backend": string(dialect), "Stub": stub, "Types": sharedTypes(), "Driver": driverView(call),
		"SourceFile": source, "DriverFile": driver,
	})
	var files []File
	for _, part := range [][2]string{{source, body}, {p.Name + ".h", "header"}, {driver, "driver"}, {cmakeFile, "cmake"}} {
		text, err := printer.Print("export."+part[1], data)
		if err != nil {
			return nil, err
		}
		file := File{Name: part[0], recipe: p.Name}
		file.Text = file.marked(text)
		files = append(files, file)
	}
	return files, nil
}

// sharedTypes is the kernel's C interface without its table of functions, which only Go's runtime uses.
func sharedTypes() string {
	types, _, _ := strings.Cut(cclgen.KernelABI, "// Each function returns")
	return types + "#endif"
}
