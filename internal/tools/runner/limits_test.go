package runner

import (
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAStarvedHarnessIsToldFromAFailedOne(t *testing.T) {
	var passed strings.Builder
	w := &starvationWatcher{Writer: &passed, limits: []string{"data is limited"}}
	write := func(pieces ...string) {
		for _, piece := range pieces {
			_, err := io.WriteString(w, piece)
			require.NoError(t, err)
		}
	}
	write("ERROR these sizes do not fit: out of memory\n")
	assert.False(t, w.starved)
	write("fatal error: ", "out of memory allocating heap arena map", "\ngoroutine 1")
	assert.True(t, w.starved)
	assert.NotContains(t, passed.String(), "goroutine")
	assert.ErrorContains(t, w.cause(), "data is limited; raise the limit")
}
