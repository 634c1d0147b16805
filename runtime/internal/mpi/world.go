// Package mpi loads the MPI library of the launcher that started this process, or uses the program's
// own. It declares Open MPI's and MPICH's binary interfaces itself, so that building needs neither.
package mpi

// #include "calls.h"
import "C"

import (
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/cclgen/cclgen/internal/base/launch"
	"github.com/cclgen/cclgen/runtime/internal/control"
	"github.com/cclgen/cclgen/runtime/internal/wire"
)

const levelVariable = "CCLGEN_MPI_THREAD_LEVEL"

// levels are in the order of their values.
var levels = []string{"single", "funneled", "serialized", "multiple"}

// World is this process's place in a communicator.
type World struct {
	Rank, Size     int
	LocalRank      int    // counts the lower ranks of the communicator that share this node
	Library        string // as in "Open MPI 4.1.4"
	ThreadMultiple bool   // MPI granted MPI_THREAD_MULTIPLE; if not, calls take turns

	link     *link
	wire     *dataWire
	finalise func() error // nil if the program initialised MPI
	closing  sync.Once
}

// Init loads and initialises MPI, unless the program has. It is collective and cannot be interrupted:
// to be able to give up, call it in a goroutine.
func Init(getenv func(string) string) (*World, error) {
	level, err := wantedLevel(getenv)
	if err != nil {
		return nil, err
	}
	library.Lock()
	defer library.Unlock()
	launcher := findLauncher(getenv)
	if err := load(launcher, getenv); err != nil {
		return nil, err
	}
	w := &World{Library: library.name}
	initialised, err := isInitialised()
	if err == nil && !initialised {
		w.finalise, err = initialise(level)
	}
	if err == nil {
		err = w.locate(C.cclgen_mpi_world())
	}
	if err == nil {
		err = launcher.confirm(getenv, w.Library, w.Rank, w.Size)
	}
	if err == nil {
		err = w.connect(C.cclgen_mpi_world())
	}
	if err != nil {
		// A lone rank has nobody to wait for, and this ends the daemon that Open MPI starts for it. A low thread
		// level brings every rank here, and the launcher would kill the rest if one left without finalising.
		if (w.Size == 1 || errors.Is(err, launch.ErrThreadLevel)) && w.finalise != nil {
			_ = w.finalise() // err is the cause
		}
		return nil, err
	}
	return w, nil
}

// Adopt duplicates a communicator of the program's, given as by MPI_Comm_c2f. It is collective. Without
// MPI_THREAD_MULTIPLE the program must make no MPI call of its own until Close.
func Adopt(fortranHandle int) (*World, error) {
	library.Lock()
	defer library.Unlock()
	if err := bindResident(); err != nil {
		return nil, err
	}
	if library.name == "" {
		return nil, errors.New("a communicator was given, but this program has no MPI library; " +
			"link a shared one and call MPI_Init_thread first")
	}
	if initialised, err := isInitialised(); err != nil {
		return nil, err
	} else if !initialised {
		return nil, errors.New("a communicator was given, but MPI is not initialised; call MPI_Init_thread first")
	}
	var comm handle
	if fortranHandle >= math.MinInt32 && fortranHandle <= math.MaxInt32 {
		comm = C.cclgen_mpi_from_fortran(C.int(fortranHandle))
	}
	if comm == 0 {
		return nil, fmt.Errorf("%d is not an intracommunicator of %s; pass what MPI_Comm_c2f returns",
			fortranHandle, library.name)
	}
	w := &World{Library: library.name}
	if err := w.locate(comm); err != nil {
		return nil, err
	}
	if err := w.connect(comm); err != nil {
		return nil, err
	}
	return w, nil
}

func wantedLevel(getenv func(string) string) (C.int, error) {
	value := getenv(levelVariable)
	if value == "" {
		return C.CCLGEN_MPI_MULTIPLE, nil
	}
	level := slices.Index(levels, strings.TrimPrefix(strings.ToLower(value), "mpi_thread_"))
	if level < 0 {
		return 0, fmt.Errorf("%s is %q; set it to multiple or serialized", levelVariable, value)
	}
	return C.int(level), nil
}

func isInitialised() (bool, error) {
	var initialised, finalised C.int
	C.cclgen_mpi_state(&initialised, &finalised)
	if finalised != 0 {
		return false, errors.New("MPI is already finalised, and a process cannot start it again")
	}
	return initialised != 0, nil
}

// initialise keeps a thread, because the one that initialises MPI must finalise it.
func initialise(level C.int) (finalise func() error, err error) {
	results, end := make(chan error), make(chan struct{})
	go func() {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		if code := C.cclgen_mpi_init(level); code != 0 {
			results <- fmt.Errorf("MPI_Init_thread failed with code %d; see MPI's own messages", code)
			return
		}
		results <- nil
		<-end
		if code := C.cclgen_mpi_finalise(); code != 0 {
			results <- fmt.Errorf("MPI_Finalize failed with code %d", code)
		}
		close(results)
	}()
	if err := <-results; err != nil {
		return nil, err
	}
	return func() error { close(end); return <-results }, nil
}

func (w *World) locate(comm handle) error {
	var rank, size C.int
	err := check("give the rank", C.cclgen_mpi_place(comm, &rank, &size))
	w.Rank, w.Size = int(rank), int(size)
	return err
}

func (w *World) connect(comm handle) error {
	level := C.cclgen_mpi_thread_level()
	if level < C.CCLGEN_MPI_SERIALIZED {
		return fmt.Errorf("%s runs with MPI_THREAD_%s, and %w; "+
			"ask for that in MPI_Init_thread or %s, or use an MPI that supports threads",
			w.Library, strings.ToUpper(levels[level]), launch.ErrThreadLevel, levelVariable)
	}
	w.ThreadMultiple = level == C.CCLGEN_MPI_MULTIPLE
	var forLink, forWire handle
	var localRank C.int
	if err := check("duplicate the communicator", C.cclgen_mpi_duplicate(comm, &forLink)); err != nil {
		return err
	}
	if err := check("duplicate the communicator", C.cclgen_mpi_duplicate(forLink, &forWire)); err != nil {
		return err
	}
	if err := check("group the ranks by node", C.cclgen_mpi_local_rank(forLink, &localRank)); err != nil {
		return err
	}
	w.LocalRank = int(localRank)
	w.link = newLink(forLink, w.Rank, w.Size)
	w.wire = newWire(forWire, w)
	return nil
}

// Link returns the world's one link.
func (w *World) Link() control.Link { return w.link }

// Wire returns the world's one wire.
func (w *World) Wire() (wire.Wire, error) {
	if w.wire.Table() == nil {
		return nil, errors.New("the MPI wire is closed")
	}
	return w.wire, nil
}

// Close also closes the link and the wire. If clean, it waits for the other ranks to close, and finalises
// MPI if Init initialised it. Otherwise it waits for no rank.
func (w *World) Close(clean bool) (err error) {
	w.closing.Do(func() {
		_ = w.wire.Close()
		if !clean {
			w.link.abandon()
			return
		}
		// MPI reuses the identity of a freed communicator, so one with messages left over is kept.
		if w.link.drain() {
			err = check("free a communicator", C.cclgen_mpi_free(w.link.comm))
		}
		if w.wire.settle() {
			err = errors.Join(err, check("free a communicator", C.cclgen_mpi_free(w.wire.comm)))
		}
		if w.finalise != nil {
			err = errors.Join(err, w.finalise())
		}
	})
	return err
}
