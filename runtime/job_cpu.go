//go:build !cuda && !hip

package cclgenrt

/*
#include "cclgen_cpu.h"
*/
import "C"

import (
	"context"
	"errors"

	"github.com/cclgen/cclgen/runtime/internal/gloo"
	"github.com/cclgen/cclgen/runtime/internal/wire"
)

// connectData lets the cpu device reach the other processes, until disconnect.
func (j *Job) connectData(ctx context.Context) (disconnect func(), err error) {
	if j.size == 1 {
		return func() {}, nil
	}
	if j.wire == nil {
		if j.wire, err = j.openWire(ctx); err != nil {
			return nil, err
		}
	}
	w, name := j.wire, j.wire.Name()
	j.dataPath.Store(&name)
	if C.cclgen_cpu_attach_wire((*C.struct_cclgen_wire)(w.Table())) != 0 {
		return nil, errors.New("the cpu device already serves another job; run one at a time")
	}
	done, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		select {
		case <-j.member.Failed():
			w.Abort()
		case <-done:
		}
	}()
	return func() {
		close(done)
		<-stopped
		if j.Err() != nil {
			w.Abort()
		}
		C.cclgen_cpu_detach_wire()
	}, nil
}

func (j *Job) openWire(ctx context.Context) (wire.Wire, error) {
	if j.mpi != nil {
		return j.mpi.Wire()
	}
	ctx, cancel := j.untilFailure(ctx) // a first use compiles, which the timeout is not meant for
	defer cancel()
	return gloo.Connect(ctx, j.rank, j.size, func(message []byte) ([][]byte, error) { return j.exchange(forJob, message) })
}

func wireCause() string { return C.GoString(C.cclgen_cpu_wire_cause()) }
