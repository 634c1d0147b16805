package build

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/cclgen/cclgen/internal/build/gen"
	"github.com/cclgen/cclgen/internal/build/toolchain"
	"github.com/cclgen/cclgen/internal/compiler/emit/golang"
)

// checkTag selects the checked cpu device.
const checkTag = "cclgen_check"

func (j *job) goArguments() []string {
	var tags []string
	if j.gpu != nil {
		tags = append(tags, string(j.Backend))
	} else if j.Dialect == toolchain.HIP {
		tags = append(tags, golang.HIPDialectTag)
	}
	if j.Check {
		tags = append(tags, checkTag)
	}
	var link []string
	switch { // either way the link is faster
	case j.Portable:
	case j.Check: // findings take their source lines from the debug information
		link = []string{"-compressdwarf=false"}
	default:
		link = []string{"-s", "-w"}
	}
	if j.Version != "" && j.Version != "devel" { // which the harness says by itself
		link = append(link, fmt.Sprintf("-X '%s/internal/harness.toolVersion=%s'", gen.ModulePath, j.Version))
	}
	// Nothing reads the debug information of the Go code, which takes a sixth of the time to compile it.
	noDWARF := "-gcflags=" + gen.ModulePath + "/...=-dwarf=false"
	return []string{"build", "-tags=" + strings.Join(tags, ","), noDWARF, "-ldflags=" + strings.Join(link, " ")}
}

// goEnvironment overrides the settings that are meant for the user's own builds. None is left
// empty, since the go command would then take it from its configuration file.
func (j *job) goEnvironment() []string {
	cxxFlags := []string{"-O2", "-fno-math-errno", "-fno-trapping-math"}
	if j.gpu == nil && !j.Portable {
		cxxFlags = append(cxxFlags, "-DCCLGEN_CPU_SINGLE_TARGET")
		if level := toolchain.CPULevel(); level != "" {
			cxxFlags = append(cxxFlags, "-march="+level)
		}
	}
	return []string{
		"GO111MODULE=on", "GOFLAGS=-buildvcs=false", "GOWORK=off", "GOPROXY=off", "GOTOOLCHAIN=local",
		"GOOS=" + runtime.GOOS, "GOARCH=" + runtime.GOARCH, "GOAMD64=v1", "CGO_ENABLED=1",
		"CC=" + joinWords(byName(j.host.CC)), "CXX=" + joinWords(j.host.CXX),
		"CGO_CXXFLAGS=" + strings.Join(append(cxxFlags, os.Getenv("CGO_CXXFLAGS")), " "), // the user's win
	}
}

// byName drops a compiler's folder if PATH gives the same one. Go's cache keys on the spelling, so it then serves
// the parts of the standard library that use cgo from the build of cclgen itself.
func byName(compiler toolchain.Command) toolchain.Command {
	name := filepath.Base(compiler[0])
	if found, _ := exec.LookPath(name); found != compiler[0] {
		return compiler
	}
	return append(toolchain.Command{name}, compiler[1:]...)
}

// joinWords quotes as the go command splits: around a whole word, with no escapes.
func joinWords(words []string) string {
	quoted := slices.Clone(words)
	for i, word := range words {
		switch {
		case !strings.ContainsAny(word, " \t\r\n'\""):
		case strings.Contains(word, "'"):
			quoted[i] = `"` + word + `"`
		default:
			quoted[i] = "'" + word + "'"
		}
	}
	return strings.Join(quoted, " ")
}

// These match the variables that can change what the go command makes, and what a C++ compiler does.
var (
	goVariable     = regexp.MustCompile(`^(CGO_(C|CPP|CXX|LD)FLAGS\w*|GO(ROOT|EXPERIMENT|FIPS140|ARM64|PPC64))=.`)
	nativeVariable = regexp.MustCompile(`^(` +
		`CPATH|C(PLUS)?_INCLUDE_PATH|LIBRARY_PATH|LD_RUN_PATH|COMPILER_PATH|GCC_EXEC_PREFIX|` +
		`NVCC_\w+|HIPCC_\w+|HIP_\w*PATH|ROCM_PATH|DEVICE_LIB_PATH)=.`)
)

func variables(pattern *regexp.Regexp) []string {
	found := slices.DeleteFunc(os.Environ(), func(v string) bool { return !pattern.MatchString(v) })
	slices.Sort(found)
	return found
}

// inheritedSettings returns those variables, and what `go env -w` has set.
func inheritedSettings() []byte {
	configDir, _ := os.UserConfigDir() // with none there is no file
	file, _ := os.ReadFile(cmp.Or(os.Getenv("GOENV"), filepath.Join(configDir, "go", "env")))
	return fmt.Appendf(nil, "%q %q %q", variables(goVariable), variables(nativeVariable), file)
}
