// Package mpi loads the MPI library of the launcher that started this process.
package mpi

import (
	"errors"

	"github.com/cclgen/cclgen/runtime/internal/control"
	"github.com/cclgen/cclgen/runtime/internal/wire"
)

var errAbsent = errors.New("this build cannot load MPI")

// World is this process's place in a communicator.
type World struct{}

// Init loads and initialises MPI. It cannot be interrupted: call it in a goroutine to give up on it.
func Init(func(string) string) (*World, error) { return nil, errAbsent }

// Adopt duplicates a host program's communicator.
func Adopt(int) (*World, error) { return nil, errAbsent }

func (*World) Rank() int                { return 0 }
func (*World) Size() int                { return 0 }
func (*World) LocalRank() int           { return 0 }
func (*World) Library() string          { return "" }
func (*World) ThreadMultiple() bool     { return false }
func (*World) Link() control.Link       { return nil }
func (*World) Wire() (wire.Wire, error) { return nil, errAbsent }
func (*World) Close(bool) error         { return nil }
