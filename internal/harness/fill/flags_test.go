package fill_test

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cclgen/cclgen/internal/compiler/check"
	"github.com/cclgen/cclgen/internal/harness/fill"
)

func TestLogicalPartialsComeOutTrueHalfTheTime(t *testing.T) {
	const n, ranks = 4000, 8
	for kind, deciding := range map[string]byte{"any": 1, "all": 0} {
		p, err := check.Source("r", fmt.Appendf(nil, `{cclgen: 1, name: r, sizes: {n: %d}, steps: {y: {all_reduce: x}},
  inputs: {x: {dtype: u8, shape: [n], partial: %s}}, outputs: {y: {dtype: u8, shape: [n]}}}`, n, kind))
		require.NoError(t, err)
		b, err := p.Bind(ranks, nil)
		require.NoError(t, err)
		source, err := fill.New(p, b, nil, 0, 1)
		require.NoError(t, err)
		terms := make([]byte, ranks*n)
		require.NoError(t, source.ReadAt(terms, 0))
		assert.Empty(t, bytes.Trim(terms, "\x00\x01"))
		decided := map[int]bool{}
		for i, term := range terms {
			if term == deciding {
				decided[i%n] = true
			}
		}
		assert.InDelta(t, n/2, len(decided), n/20, kind)
	}
}
