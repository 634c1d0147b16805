package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/cclgen/cclgen/internal/atomicfile"
	"github.com/cclgen/cclgen/internal/build"
	"github.com/cclgen/cclgen/runtime/harness/options"
)

// Before there is a harness the ranks cannot talk, so rank 0 leaves what it has reported in the build cache.
const (
	noteName = "last-error-of-rank-0"
	// A launcher ends a job at its first exit, so the others linger until rank 0 has had its say.
	leastLinger = time.Second
	mostLinger  = 5 * time.Second
	noteLife    = time.Minute
)

// process is this command as one of a launcher's, or as the only one.
type process struct {
	launched bool
	rank     int
}

// thisProcess counts a launcher only for the commands that lead to a run.
func thisProcess(args []string) (p process) {
	if len(args) > 0 && slices.Contains([]string{"run", "build"}, args[0]) {
		p.rank, p.launched = options.LaunchedRank(os.Getenv)
	}
	return p
}

func underLauncher() bool {
	_, launched := options.LaunchedRank(os.Getenv)
	return launched
}

// muted leaves help, notices and warnings to rank 0.
func (p process) muted(w io.Writer) io.Writer {
	if p.rank != 0 {
		return io.Discard
	}
	return w
}

// report prints an error, unless rank 0 has printed the same.
func (p process) report(stderr io.Writer, err error) int {
	if !p.launched {
		return report(stderr, err)
	}
	dir, _ := build.CacheDir() // without one, every rank reports
	note := filepath.Join(dir, noteName)
	if p.rank == 0 {
		code := report(stderr, err)
		if dir != "" {
			_ = atomicfile.Write(note, []byte(err.Error()), 0o666)
		}
		return code
	}
	code := report(io.Discard, err)
	if code < exitSignalBase && !toldByRankZero(note, err.Error()) {
		_, _ = fmt.Fprintf(stderr, "[rank %d] ", p.rank)
		report(stderr, err)
	}
	return code
}

// toldByRankZero also takes a signal for a yes: the launcher is ending the job for another rank's error.
func toldByRankZero(note, text string) bool {
	ctx, stop := untilSignal(context.Background())
	defer stop()
	for start := time.Now(); time.Since(start) < mostLinger; {
		select {
		case <-ctx.Done():
			return true
		case <-time.After(leastLinger):
		}
		info, err := os.Stat(note)
		if told, _ := os.ReadFile(note); err == nil && time.Since(info.ModTime()) < noteLife && string(told) == text {
			return true
		}
	}
	return false
}

// becomeHarness replaces this process, so that the launcher's signals and file descriptors are the harness's.
func becomeHarness(path string, args []string) error {
	err := syscall.Exec(path, append([]string{path}, args...), os.Environ())
	return environmentError(fmt.Errorf("starting the harness: %w", err))
}
