package mpi

/*
#cgo CXXFLAGS: -std=c++17 -Wall -Wextra
#cgo CPPFLAGS: -I../../abi
#cgo linux LDFLAGS: -ldl
#include <stdlib.h>
#include "calls.h"
*/
import "C"

import (
	"embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"unsafe"

	"github.com/cclgen/cclgen/internal/base/launch"
	_ "github.com/cclgen/cclgen/runtime/abi"
)

// This makes the build cache see the files that unity.cpp includes.
//
//go:embed *.cpp
var _ embed.FS

// A process can hold only one MPI library.
var library struct {
	sync.Mutex
	name string // empty until one is bound
}

type text [C.CCLGEN_MPI_TEXT]C.char

func (t *text) String() string { return C.GoString(&t[0]) }

func check(doing string, code C.int) error {
	if code == 0 {
		return nil
	}
	var reason text
	C.cclgen_mpi_error(code, &reason[0])
	return fmt.Errorf("MPI failed to %s: %s", doing, strings.Join(strings.Fields(reason.String()), " "))
}

func open(path string, onlyIfLoaded C.int) (unsafe.Pointer, error) {
	var name *C.char // null is the program itself
	if path != "" {
		name = C.CString(path)
		defer C.free(unsafe.Pointer(name))
	}
	var reason text
	if handle := C.cclgen_mpi_open(name, onlyIfLoaded, &reason[0]); handle != nil {
		return handle, nil
	}
	return nil, errors.New(reason.String())
}

func has(handle unsafe.Pointer, symbol string) bool {
	name := C.CString(symbol)
	defer C.free(unsafe.Pointer(name))
	return C.cclgen_mpi_has(handle, name) != 0
}

var (
	product       = regexp.MustCompile(`Open MPI|CRAY MPICH|MVAPICH2?|MPICH|Intel\(R\) MPI`)
	versionNumber = regexp.MustCompile(`\d+(\.\d+)+`)
)

// bind asks the library itself which interface it has.
func bind(handle unsafe.Pointer, path string) error {
	var version text
	C.cclgen_mpi_version(handle, &version[0])
	name := product.FindString(version.String())
	var isOpenMPI C.int
	if has(handle, "ompi_mpi_comm_world") {
		isOpenMPI, name = 1, openMPI.Name
	} else if name == "" || name == openMPI.Name {
		return fmt.Errorf("%s is neither Open MPI nor a library with MPICH's interface", path)
	}
	if missing := C.cclgen_mpi_bind(handle, isOpenMPI); missing != nil {
		return fmt.Errorf("%s lacks %s, and MPI 3 or later is needed", path, C.GoString(missing))
	}
	library.name = strings.TrimSpace(name + " " + versionNumber.FindString(version.String()))
	return nil
}

// bindResident binds the library that the program linked or loaded, if there is one.
func bindResident() error {
	if library.name != "" {
		return nil
	}
	for _, f := range []*launch.MPIFamily{openMPI, mpich} {
		for _, name := range f.Files() {
			_, _ = open(name, 1) // moves one that was loaded privately to the global scope
		}
	}
	// A program that links Open MPI may hold its own copies of the handles, so search from the program.
	if program, err := open("", 0); err == nil && has(program, "MPI_Init_thread") {
		return bind(program, "this program's MPI library")
	}
	return nil
}

func bindFile(path string) error {
	handle, err := open(path, 0)
	if err != nil {
		return err
	}
	return bind(handle, path)
}

func load(l launcher, getenv func(string) string) error {
	if err := bindResident(); err != nil || library.name != "" {
		return err
	}
	if path := getenv(launch.MPIVariable); path != "" {
		if err := bindFile(path); err != nil {
			return fmt.Errorf("%s cannot be used: %w; set it to the path of the launcher's libmpi", launch.MPIVariable, err)
		}
		return nil
	}
	if l.families == nil {
		return l.errWithoutMPI()
	}
	return search(l, libraryFolders(getenv))
}

// search tries the folders before the loader's path. A library that is there but does not load ends the
// search, since the next would be a different MPI.
func search(l launcher, folders []string) error {
	var tried []string
	for _, folder := range append(folders, "") {
		for _, f := range l.families {
			for _, name := range f.Files() {
				path := filepath.Join(folder, name)
				if folder == "" {
					tried = append(tried, name)
				} else if _, err := os.Stat(path); err != nil {
					continue
				}
				err := bindFile(path)
				if err == nil {
					return nil
				}
				if folder != "" || !isAbsent(name, err) {
					return fmt.Errorf("%s cannot be loaded: %w; repair it, or set %s to another", path, err, launch.MPIVariable)
				}
			}
		}
	}
	likeliest := l.families[0]
	return fmt.Errorf("%s is set, but the library of %s was not found: tried %s in %s; "+
		"install it (Debian: %s), add its folder to LD_LIBRARY_PATH, or set %s to its path",
		l.rank, likeliest.Name, strings.Join(tried, ", "), strings.Join(append(folders, "the loader's path"), ", "),
		likeliest.Debian, launch.MPIVariable)
}

// isAbsent tells a missing library from one that misses a dependency, whose name the message then gives.
func isAbsent(name string, err error) bool {
	message := strings.ToLower(err.Error())
	return strings.Contains(message, name) && strings.Contains(message, "no such file")
}
