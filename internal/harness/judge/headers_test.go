package judge

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheCopiesOfHeadersAreCurrent(t *testing.T) {
	for _, original := range []string{"../../../runtime/kernel_abi.h", "../../../runtime/cpu/cclgen_check_judge.h"} {
		want, err := os.ReadFile(original)
		require.NoError(t, err)
		got, err := os.ReadFile(filepath.Base(original))
		require.NoError(t, err)
		assert.Equal(t, string(want), string(got), "copy %s to internal/harness/judge", original)
	}
}
