package toolchain

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// GPU is a vendor's compiler and the libraries that a kernel links.
type GPU struct {
	Backend  Backend
	Compiler string

	Runtime, Collectives Library
	BLAS                 *Library // nil unless it was asked for

	searchDirs []string // of the libraries, in the order for the linker and the loader
}

// Library is a shared library that has been found.
type Library struct {
	IncludeDir string
	Header     string // below IncludeDir
	File       string

	name     string // as in -l
	variable string // that named its folder, if one did
}

// wanted describes a library to look for.
type wanted struct {
	title    string
	variable string // names its own prefix, if it may live apart from the compiler
	header   string
	name     string // as in -l
	install  string
}

type vendor struct {
	compiler, variable, usualRoot, install string
	runtime, collectives, blas             wanted
}

var vendors = map[Backend]vendor{
	CUDA: {
		compiler: "nvcc", variable: "CUDA_HOME", usualRoot: "/usr/local/cuda",
		install: "install the CUDA toolkit (on conda-forge: cuda-nvcc cuda-cudart-dev nccl libcublas-dev)",
		runtime: wanted{"the CUDA runtime", "", "cuda_runtime.h", "cudart", "install cuda-cudart-dev"},
		collectives: wanted{"NCCL", "NCCL_HOME", "nccl.h", "nccl",
			"install it (conda-forge: nccl; apt: libnccl-dev; pip: nvidia-nccl-cu13)"},
		blas: wanted{"cuBLAS", "CUBLAS_HOME", "cublas_v2.h", "cublas", "install libcublas-dev"},
	},
	HIP: {
		compiler: "hipcc", variable: "ROCM_PATH", usualRoot: "/opt/rocm",
		install:     "install ROCm (on Debian: hipcc libamdhip64-dev rocm-device-libs)",
		runtime:     wanted{"the HIP runtime", "", "hip/hip_runtime.h", "amdhip64", "install libamdhip64-dev"},
		collectives: wanted{"RCCL", "RCCL_HOME", "rccl/rccl.h", "rccl", "install ROCm's rccl-dev"},
		blas:        wanted{"hipBLAS", "HIPBLAS_HOME", "hipblas/hipblas.h", "hipblas", "install ROCm's hipblas-dev"},
	},
}

// FindGPU finds the toolchain of the cuda or hip backend. A variable that is set is the only place
// where its part is looked for.
func FindGPU(backend Backend, needsBLAS bool) (*GPU, error) {
	v := vendors[backend]
	gpu, root, err := findWithRuntime(backend)
	if err != nil {
		return nil, err
	}
	if gpu.Collectives, err = v.collectives.find(root); err != nil {
		return nil, err
	}
	if needsBLAS {
		blas, err := v.blas.find(root)
		if err != nil {
			return nil, err
		}
		gpu.BLAS = &blas
	}
	if gpu.searchDirs, err = orderDirs(gpu.libraries()); err != nil {
		return nil, err
	}
	return gpu, nil
}

// findWithRuntime finds the parts that every use needs, and the toolkit's folder.
func findWithRuntime(backend Backend) (gpu *GPU, root string, err error) {
	v, ok := vendors[backend]
	if !ok {
		return nil, "", fmt.Errorf("%q is not a GPU backend", backend)
	}
	gpu = &GPU{Backend: backend}
	if gpu.Compiler, root, err = v.findCompiler(); err == nil {
		gpu.Runtime, err = v.runtime.find(root)
	}
	return gpu, root, err
}

// FindCompiler is FindGPU for a file that is only compiled. It leaves out the libraries that it cannot find.
func FindCompiler(backend Backend) (*GPU, error) {
	v := vendors[backend]
	gpu, root, err := findWithRuntime(backend)
	if err != nil {
		return nil, err
	}
	gpu.Collectives, _ = v.collectives.find(root) // the compiler says so, if the file needs it
	if blas, err := v.blas.find(root); err == nil {
		gpu.BLAS = &blas
	}
	return gpu, nil
}

func (v vendor) findCompiler() (compiler, root string, err error) {
	if root = os.Getenv(v.variable); root != "" {
		compiler, ok := lookPath(filepath.Join(root, "bin", v.compiler))
		if !ok {
			return "", "", fmt.Errorf("%s is %s, which has no bin/%s; set it to the folder that does, or unset it",
				v.variable, root, v.compiler)
		}
		compiler = behindSDKWrapper(compiler)
		return compiler, filepath.Dir(filepath.Dir(compiler)), nil
	}
	for _, name := range []string{v.compiler, filepath.Join(v.usualRoot, "bin", v.compiler)} {
		if compiler, ok := lookPath(name); ok {
			// The compilers find their own parts relative to the path that they are run by.
			compiler, err = filepath.EvalSymlinks(compiler)
			compiler = behindSDKWrapper(compiler)
			return compiler, filepath.Dir(filepath.Dir(compiler)), err
		}
	}
	return "", "", fmt.Errorf("%s is not on PATH or in %s; %s, and set %s to its folder",
		v.compiler, v.usualRoot, v.install, v.variable)
}

const systemRoot = "/usr"

func (w wanted) find(compilerRoot string) (Library, error) {
	needs := fmt.Sprintf("include/%s and lib/lib%s.so", w.header, w.name)
	if home := os.Getenv(w.variable); home != "" {
		root, err := filepath.Abs(home)
		if library, ok := w.findUnder(root); ok || err != nil {
			library.variable = w.variable
			return library, err
		}
		return Library{}, fmt.Errorf("%s is %s, which does not hold %s (%s); set it to the folder that does, or unset it",
			w.variable, home, w.title, needs)
	}
	roots := slices.Compact(slices.Concat([]string{compilerRoot}, sdkRoots(compilerRoot), []string{systemRoot}))
	for _, root := range roots {
		if library, ok := w.findUnder(root); ok {
			return library, nil
		}
	}
	fix := w.install
	if w.variable != "" {
		fix += ", or set " + w.variable + " to its folder"
	}
	return Library{}, fmt.Errorf("%s (%s) is not under %s; %s", w.title, needs, strings.Join(roots, " or "), fix)
}

// machine holds this processor's names in NVIDIA's targets folder and in Debian's lib folder.
var machine = map[string]struct{ target, multiarch string }{
	"amd64":   {"x86_64-linux", "x86_64-linux-gnu"},
	"arm64":   {"sbsa-linux", "aarch64-linux-gnu"},
	"ppc64le": {"ppc64le-linux", "powerpc64le-linux-gnu"},
}[runtime.GOARCH]

// LibraryDirs lists the folders in which an installation may keep its libraries.
func LibraryDirs(root string) []string {
	return []string{
		filepath.Join(root, "lib64"),
		filepath.Join(root, "lib"),
		filepath.Join(root, "lib", machine.multiarch),
		filepath.Join(root, "targets", machine.target, "lib"),
	}
}

func (w wanted) findUnder(root string) (Library, bool) {
	includeDirs := []string{filepath.Join(root, "include"), filepath.Join(root, "targets", machine.target, "include")}
	at := slices.IndexFunc(includeDirs, func(dir string) bool { return isFile(filepath.Join(dir, w.header)) })
	if at < 0 {
		return Library{}, false
	}
	for _, dir := range LibraryDirs(root) {
		if file, found := libraryIn(dir, w.name); found {
			return Library{IncludeDir: includeDirs[at], Header: w.header, File: file, name: w.name}, true
		}
	}
	return Library{}, false
}

func libraryIn(dir, name string) (file string, found bool) {
	entries, _ := os.ReadDir(dir) // most layouts lack some of the folders
	// In sorted order the plain name comes first. A Python wheel has only a versioned one.
	for _, entry := range entries {
		file = filepath.Join(dir, entry.Name())
		if strings.HasPrefix(entry.Name()+".", "lib"+name+".so.") && isFile(file) {
			return file, true
		}
	}
	return "", false
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}
