//go:build !cuda && !hip && !cclgen_check

package cclgenrt_test

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cclgen/cclgen/internal/testing/testkernel"
	cclgenrt "github.com/cclgen/cclgen/runtime"
	"github.com/cclgen/cclgen/runtime/cpu"
)

func makeWorkers(ctx context.Context, rank *cclgenrt.Rank, n int) (*cclgenrt.Workers, []*fixture) {
	workers := must(rank.NewWorkers(ctx, n))
	var fixtures []*fixture
	for _, worker := range workers.Ranks() {
		fixtures = append(fixtures, newFixture(ctx, worker))
	}
	return workers, fixtures
}

func TestWorkersInTurnsAllStartBeforeAnyIsWaitedFor(t *testing.T) {
	const n = 16
	require.NoError(t, cclgenrt.Start(t.Context(), 2, func(ctx context.Context, rank *cclgenrt.Rank) error {
		workers, fixtures := makeWorkers(ctx, rank, n)
		workers.TakeTurns()
		started := 0
		err := workers.Run(ctx, func(worker int) (*cclgenrt.Call, error) {
			assert.Equal(t, started, worker)
			started++
			for _, earlier := range fixtures[:worker] {
				assert.ErrorContains(t, earlier.out.Download(make([]float32, 5)), "a pending call")
			}
			return fixtures[worker].start(ctx, testkernel.None)
		})
		assert.Equal(t, n, started)
		assert.Equal(t, download(fixtures[0].out), download(fixtures[n-1].out))
		return err
	}))
}

func TestWorkersOwnTheirCommunicatorsAndStreams(t *testing.T) {
	require.NoError(t, cclgenrt.Start(t.Context(), 1, func(ctx context.Context, rank *cclgenrt.Rank) error {
		before, counts := cclgenrt.LiveResources(), cpu.Counts()
		for range 2 {
			workers, _ := makeWorkers(ctx, rank, 3)
			assert.Equal(t, counts.Streams.Live+3*2, cpu.Counts().Streams.Live)
			assert.Equal(t, counts.Communicators.Live+3*2, cpu.Counts().Communicators.Live, "the kernel splits one off")
			_, err := rank.NewWorkers(ctx, 2)
			assert.ErrorContains(t, err, "already has workers")

			assert.NoError(t, errors.Join(workers.Close(ctx), workers.Close(ctx)))
			assert.Equal(t, before, cclgenrt.LiveResources())
			assert.ErrorContains(t, workers.Run(ctx, nil), "are closed")
		}
		return nil
	}))
}

func TestRanksMustAgreeOnWorkers(t *testing.T) {
	require.NoError(t, cclgenrt.Start(t.Context(), 3, func(ctx context.Context, rank *cclgenrt.Rank) error {
		_, err := rank.NewWorkers(ctx, 2+rank.Index()/2)
		assert.ErrorIs(t, err, cclgenrt.ErrBadInput)
		assert.ErrorContains(t, err, `"2" on rank 0 and "3" on rank 2`)
		_, err = rank.NewWorkers(ctx, 0)
		assert.ErrorContains(t, err, "at least 1")
		return nil
	}))
}

func TestAFailedWorkerEndsTheWorldAndLeavesNothing(t *testing.T) {
	for want, fail := range map[string]func() (*cclgenrt.Call, error){
		"broken":             func() (*cclgenrt.Call, error) { return nil, errors.New("broken") },
		"panic: broken":      func() (*cclgenrt.Call, error) { panic("broken") },
		"it started no call": func() (*cclgenrt.Call, error) { return nil, nil },
	} {
		for _, inTurns := range []bool{false, true} {
			before := cclgenrt.LiveResources()
			err := cclgenrt.Start(t.Context(), 2, func(ctx context.Context, rank *cclgenrt.Rank) error {
				workers, fixtures := makeWorkers(ctx, rank, 4)
				if inTurns {
					workers.TakeTurns()
				}
				return workers.Run(ctx, func(worker int) (*cclgenrt.Call, error) {
					if rank.Index() == 1 && worker == 2 {
						return fail()
					}
					return fixtures[worker].start(ctx, testkernel.None)
				})
			})
			assert.ErrorContains(t, err, "rank 1: worker 2: "+want)
			assert.Equal(t, before, cclgenrt.LiveResources())
		}
	}
}
