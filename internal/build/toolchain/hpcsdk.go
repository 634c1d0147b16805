package toolchain

import (
	"os"
	"path/filepath"
	"slices"
)

// NVIDIA's HPC SDK keeps each CUDA version's toolkit in cuda/VERSION, with cuBLAS and NCCL in trees beside it.

// behindSDKWrapper returns the toolkit's own nvcc for the SDK's compilers/bin/nvcc: the default version's, or else
// the newest. Any other compiler is returned as it is.
func behindSDKWrapper(compiler string) string {
	root := filepath.Dir(filepath.Dir(compiler))
	if filepath.Base(root) != "compilers" {
		return compiler
	}
	toolkits := filepath.Join(filepath.Dir(root), "cuda")
	versions, _ := os.ReadDir(toolkits) // without it, this is no SDK
	folders := []string{"."}
	for _, version := range slices.Backward(versions) {
		folders = append(folders, version.Name())
	}
	for _, folder := range folders {
		if own, err := filepath.EvalSymlinks(filepath.Join(toolkits, folder, "bin", filepath.Base(compiler))); err == nil {
			return own
		}
	}
	return compiler
}

// sdkRoots lists the folders of the SDK's libraries for a toolkit in it, and none for any other.
func sdkRoots(toolkit string) []string {
	bin, _ := filepath.EvalSymlinks(filepath.Join(toolkit, "bin")) // cuda/bin leads to the default version
	toolkit = filepath.Dir(bin)
	sdk, version := filepath.Dir(filepath.Dir(toolkit)), filepath.Base(toolkit)
	if filepath.Base(filepath.Dir(toolkit)) != "cuda" {
		return nil
	}
	return slices.DeleteFunc([]string{
		filepath.Join(sdk, "math_libs", version), filepath.Join(sdk, "comm_libs", version, "nccl"),
		filepath.Join(sdk, "comm_libs", "nccl"),
	}, func(dir string) bool {
		_, err := os.Stat(dir)
		return err != nil
	})
}
