package cclgen

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestRuntimeSourceHoldsCodeAndNoTests(t *testing.T) {
	files, err := RuntimeSource()
	require.NoError(t, err)
	assert.NotEmpty(t, files["runtime/abi/kernel_abi.h"])
	assert.NotEmpty(t, files["runtime/cpu/include/nccl.h"])
	for name := range files {
		assert.NotRegexp(t, `_test\.go$|testdata/`, name)
		// A user's copy of each file gets a marker, which is a // comment.
		assert.Regexp(t, `\.(go|c|cpp|h|inc)$`, name)
	}
}
