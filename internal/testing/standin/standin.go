// Package standin lets tests compile and link the hip backend where RCCL and hipBLAS are not
// installed. It provides their declarations, and libraries in which every function fails.
package standin

import (
	"cmp"
	"embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

//go:embed include
var headers embed.FS

type library struct {
	name string
	// failure is what each of its functions returns.
	failure int
}

var libraries = []library{
	{name: "rccl", failure: 2},    // ncclSystemError
	{name: "hipblas", failure: 1}, // HIPBLAS_STATUS_NOT_INITIALIZED
}

// declaration matches the result type and the name of a function in one of the headers.
var declaration = regexp.MustCompile(`(?m)^(const char\*|\w+_t) (\w+)\(`)

// Build writes dir/include/{rccl/rccl.h,hipblas/hipblas.h} and dir/lib/lib{rccl,hipblas}.so. It
// compiles with $CC, or else cc, and needs no part of HIP.
func Build(dir string) error {
	for _, lib := range libraries {
		if err := lib.build(dir); err != nil {
			return fmt.Errorf("stand-in for %s: %w", lib.name, err)
		}
	}
	return nil
}

func (l library) build(dir string) error {
	name := "include/" + l.name + "/" + l.name + ".h"
	header, err := headers.ReadFile(name)
	if err != nil {
		return err
	}
	headerPath := filepath.Join(dir, name)
	libraryPath := filepath.Join(dir, "lib", "lib"+l.name+".so")
	for _, path := range []string{headerPath, libraryPath} {
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
	}
	if err := os.WriteFile(headerPath, header, 0o644); err != nil {
		return err
	}

	command := append(strings.Fields(cmp.Or(strings.TrimSpace(os.Getenv("CC")), "cc")),
		"-shared", "-fPIC", "-Wl,-soname,"+filepath.Base(libraryPath), "-o", libraryPath, "-x", "c", "-")
	compiler := exec.Command(command[0], command[1:]...)
	compiler.Stdin = strings.NewReader(l.source(string(header)))
	if output, err := compiler.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", command[0], err, output)
	}
	return nil
}

// source defines every function that the header declares. None reads its arguments, so the
// definitions leave them out.
func (l library) source(header string) string {
	var source strings.Builder
	for _, match := range declaration.FindAllStringSubmatch(header, -1) {
		if match[1] == "const char*" {
			fmt.Fprintf(&source, "const char* %s(void) { return \"lib%s.so is a stand-in that cannot run\"; }\n",
				match[2], l.name)
		} else {
			fmt.Fprintf(&source, "int %s(void) { return %d; }\n", match[2], l.failure)
		}
	}
	return source.String()
}
