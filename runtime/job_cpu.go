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
	w, err := j.openWire(ctx)
	if err != nil {
		return nil, err
	}
	name := w.Name()
	j.dataPath.Store(&name)
	if C.cclgen_cpu_attach_wire((*C.struct_cclgen_wire)(w.Table())) != 0 {
		w.Abort()
		return nil, errors.Join(errors.New("the cpu device already serves another job; run one at a time"), w.Close())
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
		_ = w.Close() // every transfer has ended, so no result depends on it
	}, nil
}

func (j *Job) openWire(ctx context.Context) (wire.Wire, error) {
	ctx, cancel := j.untilFailure(ctx)
	defer cancel()
	if j.mpi != nil {
		return unlessEnded(ctx, j.mpi.Wire)
	}
	return gloo.Connect(ctx, j.rank, j.size, func(message []byte) ([][]byte, error) { return j.exchange(forJob, message) })
}

func wireCause() string { return C.GoString(C.cclgen_cpu_wire_cause()) }
