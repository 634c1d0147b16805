package progress

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestQuickWorkPrintsNothing(t *testing.T) {
	var out strings.Builder
	line := Start(&out, "loading")
	line.draw(quietFor-time.Millisecond, 80)
	line.Stop()
	assert.Empty(t, out.String())
}

func TestSlowWorkKeepsToOneLineAndErasesIt(t *testing.T) {
	var out strings.Builder
	line := Start(&out, "loading")
	line.draw(2100*time.Millisecond, 80)
	_, err := line.Write([]byte("a warning\n"))
	require.NoError(t, err)
	line.Set("verifying the outputs")
	line.draw(61*time.Second, 17)
	line.Stop()
	line.draw(62*time.Second, 80)
	line.Stop()
	assert.Equal(t, []string{"", "[2s] loading", "a warning\n", "[1m1s] verifying", ""}, strings.Split(out.String(), erase))
}
