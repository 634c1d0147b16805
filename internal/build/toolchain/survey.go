package toolchain

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

// Survey is the result of looking for each part of a GPU toolchain by itself, where FindGPU looks.
type Survey struct {
	Compiler    Command
	CompilerErr error

	Runtime, Collectives, BLAS Sought
}

// Sought is a library, or why it was not found.
type Sought struct {
	Library
	Version string // "" if neither its headers nor its file's name tell
	Err     error
}

// SurveyGPU looks for all parts of the cuda or hip backend, whichever of them are missing.
func SurveyGPU(backend Backend) Survey {
	v := vendors[backend]
	compiler, root, err := v.findCompiler()
	if err != nil {
		root = cmp.Or(os.Getenv(v.variable), v.usualRoot)
	}
	seek := func(w wanted) Sought {
		library, err := w.find(root)
		if err != nil {
			return Sought{Err: err}
		}
		return Sought{Library: library, Version: library.version()}
	}
	return Survey{Command{compiler}, err, seek(v.runtime), seek(v.collectives), seek(v.blas)}
}

// versionMacros holds, by a library's name, the header with its version and the macros of the parts.
var versionMacros = map[string]struct{ header, macros string }{
	"cudart":   {"cuda_runtime_api.h", "CUDART_VERSION"},
	"nccl":     {"nccl.h", "NCCL_MAJOR NCCL_MINOR NCCL_PATCH"},
	"cublas":   {"cublas_api.h", "CUBLAS_VER_MAJOR CUBLAS_VER_MINOR CUBLAS_VER_PATCH"},
	"amdhip64": {"hip/hip_version.h", "HIP_VERSION_MAJOR HIP_VERSION_MINOR HIP_VERSION_PATCH"},
	"rccl":     {"rccl/rccl.h", "NCCL_MAJOR NCCL_MINOR NCCL_PATCH"},
	"hipblas":  {"hipblas/hipblas-version.h", "hipblasVersionMajor hipblasVersionMinor hipblasVersionPatch"},
}

func (l Library) version() string {
	source := versionMacros[l.name]
	header, _ := os.ReadFile(filepath.Join(l.IncludeDir, source.header)) // the file's name is the fallback
	var parts []string
	for _, macro := range strings.Fields(source.macros) {
		match := regexp.MustCompile(`(?m)^#\s*define\s+` + macro + `\s+(\d+)`).FindSubmatch(header)
		if match == nil {
			target, _ := filepath.EvalSymlinks(l.File)
			_, suffix, _ := strings.Cut(filepath.Base(target), ".so.")
			return suffix
		}
		parts = append(parts, string(match[1]))
	}
	if packed, _ := strconv.Atoi(parts[0]); len(parts) == 1 { // CUDA 12.4 is 12040
		return fmt.Sprintf("%d.%d", packed/1000, packed%1000/10)
	}
	return strings.Join(parts, ".")
}
