//go:build !cuda && !hip

package harness

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestTheSlowestRankCounts(t *testing.T) {
	const us = time.Microsecond
	r := newReport()
	r.record([]result{{Times: []time.Duration{9 * us, us, 2 * us, us}}, {Times: []time.Duration{us, 5 * us, us, 4 * us}}})
	assert.Equal(t, &timing{Min: 2, Median: 4.5, P99: 9}, r.Time)
}

func TestEachNodeIsAPoolOfMemory(t *testing.T) {
	ranks := []memoryUse{{2048, 3072, "a"}, {2048, 3072, "b"}}
	assert.NoError(t, checkFit(ranks, true))
	assert.ErrorContains(t, checkFit(append(ranks, ranks[1]), true), "need 4.0 KiB over the ranks on b, and 3.0 KiB")
}

func TestGPUsDoNotPoolMemory(t *testing.T) {
	ranks := []memoryUse{{Needed: 2048, Available: 3072}, {Needed: 2048, Available: 3072}}
	assert.NoError(t, checkFit(ranks, false))
	assert.ErrorContains(t, checkFit(ranks, true), "need 4.0 KiB over all ranks, and 3.0 KiB is available")
	ranks[1].Available = 1024
	assert.ErrorContains(t, checkFit(ranks, false), "need 2.0 KiB on the GPU of rank 1, and 1.0 KiB is available")
}
