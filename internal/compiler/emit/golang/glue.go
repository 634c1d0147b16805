package golang

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"github.com/dave/jennifer/jen"
)

// Build tags of generated packages.
const (
	CPUConstraint = "!cuda && !hip"
	HIPDialectTag = "cclgen_hip_dialect"
	CheckTag      = "cclgen_check"
)

// CheckFlags make the C++ compiler report each memory access to the checked device, which defines the
// sanitizers' callbacks itself.
const CheckFlags = "-DCCLGEN_CHECK -O1 -g1 -fsanitize=thread,alignment,bounds -U_FORTIFY_SOURCE " +
	"-fno-builtin-memcpy -fno-builtin-memmove -fno-builtin-memset -Wno-unknown-pragmas"

// HIPDialectMacro is defined for the package's C++ under HIPDialectTag.
const HIPDialectMacro = "CCLGEN_HIP_DIALECT"

// DeviceGuard names a constant that the file of each backend declares. Its name follows the source,
// so that device code which is missing or stale is a compile error.
func (p Package) DeviceGuard() string {
	return "deviceCodeIsMissingOrStale_RunCclgenGenWithBackendCudaOrHip_" + p.SourceHash
}

// Definition emits the file that hands the manifest and the device code to the runtime.
func (p Package) Definition() ([]byte, error) {
	manifest, err := json.Marshal(p.Manifest)
	if err != nil {
		return nil, fmt.Errorf("encoding the manifest: %w", err)
	}
	entry := p.Symbol + "_kernel"
	f := p.newFile()
	f.CgoPreamble("const void* " + entry + "(void);")
	comment(f.Group, "If this is undefined, the runtime is from another version of cclgen. Run `cclgen gen` again; in a "+
		"module that requires cclgen, with the version that go.mod selects.")
	f.Const().Id("_").Op("=").Add(p.runtime(p.Guard))
	f.Line()
	comment(f.Group, "If this is undefined, the device code has not been compiled from the current source for the "+
		"backend that the build tags select. Run `cclgen gen` again with `--backend cuda` or `--backend hip`.")
	f.Const().Id("_").Op("=").Id(p.DeviceGuard())
	f.Line()
	f.Var().Id("definition").Op("=").Add(p.runtime("Define")).Call(jen.Id("manifest"), jen.Qual("C", entry).Call())
	comment(f.Group, "Definition returns the kernel without its types, for code that drives any kernel by its manifest.")
	f.Func().Id("Definition").Params().Op("*").Add(p.runtime("Definition")).Block(jen.Return(jen.Id("definition")))
	f.Line()
	literal := jen.Lit(string(manifest))
	if !strings.ContainsAny(string(manifest), "`\ufeff") {
		literal = jen.Op("`" + string(manifest) + "`")
	}
	f.Const().Id("manifest").Op("=").Add(literal)
	return render(f)
}

// CPU emits the cpu backend's compiler flags. includeDirs are relative to the package, and embed is for its own.
func (p Package) CPU(includeDirs []string, embed bool) ([]byte, error) {
	f := p.backendFile(CPUConstraint,
		"#cgo CXXFLAGS: -std=c++17 -fno-strict-aliasing -I"+strings.Join(includeDirs, " -I"),
		"#cgo !"+CheckTag+" CXXFLAGS: -O3",
		"#cgo "+CheckTag+" CXXFLAGS: "+CheckFlags,
		"#cgo "+HIPDialectTag+" CXXFLAGS: -D"+HIPDialectMacro,
	)
	if embed {
		comment(f.Group, "This makes `go mod vendor` copy the headers. The linker leaves them out of the binary.")
		f.Comment("//")
		f.Comment("//go:embed " + strings.Join(includeDirs, " "))
		f.Var().Id("_").Qual("embed", "FS")
	}
	return render(f)
}

// cgoSafe matches what the go command accepts in an argument of a #cgo line. It leaves out $,
// which cgo and the loader expand.
var cgoSafe = regexp.MustCompile(`^[-+.,/=:@%!~^ \w[:^ascii:]]+$`)

// Archive describes compiled device code in the package's folder.
type Archive struct {
	Tag      string   // the build tag that links it
	File     string   // its name
	Hash     string   // of its content
	Settings string   // a hash of how it was compiled
	Flags    []string // that link it and the vendor's libraries
}

const missingArchive = `#if !__has_include("%s")
#error "the device code is missing: run cclgen gen again with --backend %s"
#endif`

// Link emits the file that links compiled device code.
func (p Package) Link(archive Archive) ([]byte, error) {
	line := "#cgo LDFLAGS:"
	for _, flag := range archive.Flags {
		if !cgoSafe.MatchString(flag) {
			return nil, fmt.Errorf("cgo refuses a character in the link flag %q; "+
				"name the library's folder through a symbolic link with a plainer path", flag)
		}
		if strings.Contains(flag, " ") {
			flag = `"` + flag + `"`
		}
		line += " " + flag
	}
	f := p.backendFile(archive.Tag, line, fmt.Sprintf(missingArchive, archive.File, archive.Tag))
	comment(f.Group, "Go's build cache does not see the archive, so its hash is here.")
	f.Const().Id("_").Op("=").Lit(archive.Hash)
	f.Line()
	comment(f.Group, "cclgen compiles again when this hash of the compiler, its flags and the libraries changes.")
	f.Const().Id("_").Op("=").Lit(archive.Settings)
	return render(f)
}

func (p Package) backendFile(constraint string, directives ...string) *jen.File {
	f := p.newFile()
	f.HeaderComment("//go:build " + constraint)
	for _, directive := range directives {
		f.CgoPreamble(directive)
	}
	f.Const().Id(p.DeviceGuard()).Op("=").True()
	return f
}
