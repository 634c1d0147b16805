// Package toolchain finds compilers and vendor libraries, and runs them. Finding runs no compiler,
// so that a cached build starts at once.
package toolchain

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Backend is where a kernel runs. The name of a GPU backend is also its build tag.
type Backend string

// The backends.
const (
	CPU  Backend = "cpu"
	CUDA Backend = "cuda"
	HIP  Backend = "hip"
)

// Command is a program's absolute path, and any arguments that always follow it.
type Command []string

// Host holds the tools that every backend needs.
type Host struct {
	Go, CC, CXX Command
}

// FindHost finds Go, and the C and C++ compilers that cgo is to use.
func FindHost() (Host, error) {
	goCommand, err := FindGo()
	if err != nil {
		return Host{}, err
	}
	cxx, err := FindCXX()
	if err != nil {
		return Host{}, err
	}
	cc, err := FindCC()
	return Host{Go: goCommand, CC: cc, CXX: cxx}, err
}

// FindGo finds the go command.
func FindGo() (Command, error) {
	path, ok := lookPath("go")
	if !ok {
		return nil, fmt.Errorf("the go command is not on PATH; install Go from https://go.dev/dl")
	}
	return Command{path}, nil
}

// FindCC finds the C compiler.
func FindCC() (Command, error) { return findCompiler("CC", "C", "gcc", "clang", "cc") }

// FindCXX finds the C++ compiler.
func FindCXX() (Command, error) { return findCompiler("CXX", "C++", "g++", "clang++", "c++") }

func findCompiler(variable, language string, names ...string) (Command, error) {
	value := strings.TrimSpace(os.Getenv(variable))
	if value == "" {
		for _, name := range names {
			if path, ok := lookPath(name); ok {
				return Command{path}, nil
			}
		}
		return nil, fmt.Errorf("no %s compiler is on PATH (looked for %s); install one (`apt install g++`, "+
			"`dnf install gcc-c++`), or set %s", language, strings.Join(names, ", "), variable)
	}
	if path, ok := lookPath(value); ok { // a path, even one with spaces
		return Command{path}, nil
	}
	words := strings.Fields(value) // as in "ccache g++"
	if path, ok := lookPath(words[0]); ok {
		return append(Command{path}, words[1:]...), nil
	}
	return nil, fmt.Errorf("%s is %q, which is not a program that can be run; set it to a %s compiler, or unset it",
		variable, value, language)
}

func lookPath(name string) (string, bool) {
	path, err := exec.LookPath(name)
	if err == nil {
		path, err = filepath.Abs(path)
	}
	return path, err == nil
}

// Identity changes when a tool is replaced or upgraded.
func (h Host) Identity() string {
	var lines []string
	for _, word := range slices.Concat(h.Go, h.CC, h.CXX) {
		lines = append(lines, word)
		if path, ok := lookPath(word); ok {
			lines = append(lines, identify(path))
		}
	}
	return strings.Join(lines, "\n")
}

// identify describes the file that path leads to.
func identify(path string) string {
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return path + " is missing"
	}
	info, err := os.Stat(target)
	if err != nil {
		return target + " is missing"
	}
	return fmt.Sprintf("%q %d %d", target, info.Size(), info.ModTime().UnixNano())
}
