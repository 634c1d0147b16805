//go:build !ompi && !mpich

package main

import "github.com/cclgen/cclgen/runtime/internal/mpi"

func host() { must(mpi.Adopt(0)) }
