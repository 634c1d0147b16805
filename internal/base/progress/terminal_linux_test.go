package progress

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

func openTerminal(t *testing.T) (screen, terminal *os.File) {
	fd, err := unix.Open("/dev/ptmx", unix.O_RDWR|unix.O_NOCTTY|unix.O_NONBLOCK, 0)
	require.NoError(t, err)
	screen = os.NewFile(uintptr(fd), "screen")
	require.NoError(t, unix.IoctlSetPointerInt(fd, unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetInt(fd, unix.TIOCGPTN)
	require.NoError(t, err)
	terminal, err = os.OpenFile(fmt.Sprintf("/dev/pts/%d", number), os.O_RDWR|unix.O_NOCTTY, 0)
	require.NoError(t, err)
	t.Cleanup(func() { _, _ = terminal.Close(), screen.Close() })
	return screen, terminal
}

func TestOnlyATerminalShowsProgress(t *testing.T) {
	t.Setenv("TERM", "xterm")
	piped, pipe, err := os.Pipe()
	require.NoError(t, err)
	unseen := Start(pipe, "loading")
	screen, terminal := openTerminal(t)
	require.NoError(t, screen.SetReadDeadline(time.Now().Add(time.Minute)))
	line := Start(terminal, "loading")

	reader := bufio.NewReader(screen)
	for range 2 { // by the second drawing, the pipe's line has had its turn too
		drawn, err := reader.ReadString('g')
		require.NoError(t, err)
		assert.Regexp(t, `^\r\x1b\[K\[\d+s\] loading$`, drawn)
	}
	line.Stop()
	_, err = terminal.WriteString("PASS\n")
	require.NoError(t, err)
	rest, err := reader.ReadString('\n')
	require.NoError(t, err)
	assert.Contains(t, rest, erase+"PASS")

	unseen.Stop()
	require.NoError(t, pipe.Close())
	written, err := io.ReadAll(piped)
	require.NoError(t, err)
	assert.Empty(t, written)
}
