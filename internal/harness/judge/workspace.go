package judge

/*
#include "judge.h"
*/
import "C"

import (
	"bytes"
	"fmt"

	cclgenrt "github.com/cclgen/cclgen/runtime"
)

// offerWorkspace allocates the convention's workspace. The checked device has poisoned it, and knows that
// nothing has written it.
func (s *Session) offerWorkspace(rank *cclgenrt.Rank) error {
	workspace, err := cclgenrt.Alloc[uint8](rank, s.WorkspaceBytes)
	if err != nil {
		return fmt.Errorf("the workspace, which --workspace sets: %w", err)
	}
	s.workspaces[rank.Index()] = workspace
	C.cclgen_judge_offer(C.int(rank.Index()), workspace.Pointer(), C.int64_t(workspace.Len()))
	return nil
}

// Poison precedes a call that will be verified. It poisons the rank's workspace, and from then on whatever the
// kernel allocates.
func (s *Session) Poison(rank *cclgenrt.Rank) error {
	C.cclgen_judge_set_timed(C.int(rank.Index()), 0)
	workspace := s.workspaces[rank.Index()]
	piece := bytes.Repeat([]byte{0xFF}, int(min(workspace.Len(), 1<<20)))
	for at := int64(0); at < workspace.Len(); at += int64(len(piece)) {
		if err := workspace.UploadAt(piece[:min(int64(len(piece)), workspace.Len()-at)], at); err != nil {
			return err
		}
	}
	return nil
}

// StopPoisoning precedes timed calls, which would pay for it.
func (s *Session) StopPoisoning(rank *cclgenrt.Rank) {
	C.cclgen_judge_set_timed(C.int(rank.Index()), 1)
}

// UsesBLAS reports whether the kernel's object refers to a matrix product of cuBLAS or hipBLAS.
func (s *Session) UsesBLAS() bool {
	for _, name := range []string{"cclgen_cpu_blas_gemm", "cublas", "hipblas"} {
		if bytes.Contains(s.object, []byte("\x00"+name)) {
			return true
		}
	}
	return false
}
