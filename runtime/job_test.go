package cclgenrt

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestRanksNeedAGPUEach(t *testing.T) {
	// Each process sees only its own GPU, and another node has one at the same place.
	seats := []seat{{"a", "0000:01:00.0", 1}, {"a", "0000:02:00.0", 1}, {"b", "0000:01:00.0", 1}}
	require.NoError(t, checkSeats(seats))
	err := checkSeats(append(seats, seats[2]))
	assert.ErrorIs(t, err, ErrEnvironment)
	assert.ErrorContains(t, err, "the 2 ranks on b need a GPU each, but ranks 2 and 3 would share the one at 0000:01:00.0 (rank 3 sees 1)")
}

func TestAFailureKeepsItsKindsInAnotherProcess(t *testing.T) {
	found := &CheckError{Findings: []Finding{{Rule: "deadlock", Hang: true, Ranks: []int{0, 1}}}, Seed: 7, lacksLines: true}
	for _, cause := range append([]error{found, errors.New("plain"), errorf(ErrHang, "%w", context.DeadlineExceeded)}, kinds...) {
		sent := fmt.Errorf("rank 1: %w", cause)
		got := decodeFailure(encodeFailure(1, sent))
		assert.EqualError(t, got, sent.Error())
		for _, kind := range kinds {
			assert.Equal(t, errors.Is(sent, kind), errors.Is(got, kind), "%v as %v", sent, kind)
		}
	}
	var arrived *CheckError
	require.ErrorAs(t, decodeFailure(encodeFailure(1, found)), &arrived)
	assert.Equal(t, found, arrived)
}

func TestJoinRefuses(t *testing.T) {
	comm := 0
	for want, how := range map[string]Launch{
		"is no launcher":   {Launcher: "ssh"},
		"meet through MPI": {Launcher: "mpi", Rendezvous: t.TempDir()},
		"Launch.MPIComm":   {Launcher: "env", MPIComm: &comm},
		"is negative":      {Timeout: -1},
	} {
		_, err := Join(t.Context(), how)
		assert.ErrorIs(t, err, ErrBadInput)
		assert.ErrorContains(t, err, want)
	}
	_, err := Join(t.Context(), Launch{})
	assert.ErrorIs(t, err, ErrEnvironment)
	assert.ErrorContains(t, err, "RANK is not set")
}
