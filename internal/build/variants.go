package build

import (
	"bytes"
	"context"
	"fmt"
	"path"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/dave/jennifer/jen"
	"golang.org/x/sync/errgroup"

	"github.com/cclgen/cclgen/internal/build/gen"
	"github.com/cclgen/cclgen/internal/build/variant"
	"github.com/cclgen/cclgen/internal/options"
	"github.com/cclgen/cclgen/internal/program"
)

// kernelPackage is one program's package in a harness. Its import path makes its C symbols unique.
type kernelPackage struct {
	*gen.Package
	importPath string
}

// AddVariants sets Program and Variants to all that a benchmark of a recipe needs compiled.
func (r *Request) AddVariants(file string, text []byte, flags *options.BenchOptions) error {
	wanted := variant.Wanted{Type: flags.Type, Op: flags.Op, AnyRoot: flags.AllRoots || flags.Root != options.Auto}
	if sweep := flags.Swept(options.SweepChunks); sweep != nil {
		wanted.Chunks = sweep.Values
	}
	set, err := variant.Derive(file, text, wanted)
	r.Program, r.Variants = set.Main, set.Variants
	return err
}

// generate makes a package for the program and for each other variant, and the main that imports them.
func (j *job) generate() (err error) {
	if err := j.addKernel(j.Program, KernelImport); err != nil {
		return err
	}
	imports := make([]string, len(j.Variants))
	for i, v := range j.Variants {
		if imports[i] = KernelImport; v.Program == j.Program {
			continue
		}
		imports[i] = fmt.Sprintf("%s/variant%d", harnessModule, i)
		if err := j.addKernel(v.Program, imports[i]); err != nil {
			return err
		}
	}
	if j.Main == nil {
		j.Main, err = j.harnessMain(imports)
	}
	return err
}

func (j *job) addKernel(p *program.Program, importPath string) error {
	pkg, err := gen.Generate(p, gen.Options{ImportPath: importPath, Runtime: gen.RuntimeImport, Measured: true, Edit: j.Edit})
	j.kernels = append(j.kernels, kernelPackage{pkg, importPath})
	return err
}

func (j *job) harnessMain(imports []string) ([]byte, error) {
	const harness = gen.ModulePath + "/internal/harness"
	f := jen.NewFile("main")
	for _, kernel := range j.kernels {
		f.ImportAlias(kernel.importPath, path.Base(kernel.importPath))
	}
	arguments := []jen.Code{jen.Id("definition")}
	for i, v := range j.Variants {
		definition := jen.Qual(imports[i], "Definition").Call()
		if imports[i] == KernelImport {
			definition = jen.Id("definition")
		}
		arguments = append(arguments, jen.Qual(harness, "Variant").Values(jen.Dict{
			jen.Id("Definition"): definition, jen.Id("Collective"): jen.Lit(v.Collective), jen.Id("Type"): jen.Lit(v.Type),
			jen.Id("Op"): jen.Lit(v.Op), jen.Id("InPlace"): jen.Lit(v.InPlace), jen.Id("Chunks"): jen.Lit(v.Chunks),
		}))
	}
	f.Func().Id("main").Params().Block(
		jen.Id("definition").Op(":=").Qual(KernelImport, "Definition").Call(),
		jen.Qual(harness+"/process", "Main").Call(arguments...),
	)
	var text bytes.Buffer
	err := f.Render(&text)
	return text.Bytes(), err
}

func (j *job) usesBLAS() bool {
	return slices.ContainsFunc(j.kernels, func(kernel kernelPackage) bool { return kernel.UsesBLAS })
}

// writeKernels writes each package under dir, with its device code on a GPU backend. It returns the
// vendor's compiler's warnings.
func (j *job) writeKernels(ctx context.Context, dir string) ([]byte, error) {
	warnings := make([][]byte, len(j.kernels))
	compilers, ctx := errgroup.WithContext(ctx)
	compilers.SetLimit(runtime.GOMAXPROCS(0))
	for i, kernel := range j.kernels {
		compilers.Go(func() error {
			kernelDir := filepath.Join(dir, path.Base(kernel.importPath))
			if err := writeFiles(kernelDir, kernel.Files); err != nil || j.gpu == nil {
				return err
			}
			files, output, err := j.deviceCode(ctx, kernel.Package)
			if warnings[i] = output; err != nil {
				return err
			}
			return writeFiles(kernelDir, files)
		})
	}
	err := compilers.Wait()
	return slices.Concat(warnings...), err
}
