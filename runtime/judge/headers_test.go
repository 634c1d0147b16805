package judge

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheCopiesOfHeadersAreCurrent(t *testing.T) {
	for _, original := range []string{"../kernel_abi.h", "../cpu/cclgen_check_judge.h"} {
		want, err := os.ReadFile(original)
		require.NoError(t, err)
		got, err := os.ReadFile(filepath.Base(original))
		require.NoError(t, err)
		assert.Equal(t, string(want), string(got), "copy %s to runtime/judge", original)
	}
}
