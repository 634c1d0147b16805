package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"time"

	"github.com/cclgen/cclgen/internal/base/files"
	"github.com/cclgen/cclgen/internal/options"
)

// Before there is a harness the ranks cannot talk, so rank 0 leaves what it has reported in the build cache.
const (
	noteName = "last-error-of-rank-0"
	// A launcher ends a job at its first exit, so the others linger until rank 0 has had its say.
	mostLinger = 750 * time.Millisecond
	// forwardTime lets a launcher pass on a message before it is asked to end the job.
	forwardTime = 200 * time.Millisecond
)

// process is this command as one of a launcher's, or as the only one.
type process struct {
	launched bool
	rank     int
	runs     bool // the other ranks will wait for it
	started  time.Time
	linger   time.Duration
}

// thisProcess counts a launcher only for the commands that lead to a run.
func thisProcess(args []string) (p process) {
	if len(args) > 0 && slices.Contains([]string{"run", "bench", "build"}, args[0]) {
		p.rank, p.launched = options.LaunchedRank(os.Getenv)
	}
	if p.launched {
		p.runs, p.started = args[0] != "build", time.Now()
		p.linger = min(mostLinger, options.Salvage(args).Timeout/4)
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
	dir, _ := files.CacheDir() // without one, every rank reports
	note := filepath.Join(dir, noteName)
	if p.rank == 0 {
		code := report(stderr, err)
		if dir != "" {
			_ = files.Write(note, []byte(err.Error()), 0o666)
		}
		p.endJob(code, p.linger+forwardTime) // another rank may have a different error to print
		return code
	}
	code := report(io.Discard, err)
	if code < exitSignalBase && !p.toldByRankZero(note, err.Error()) {
		_, _ = fmt.Fprintf(stderr, "[rank %d] ", p.rank)
		report(stderr, err)
		p.endJob(code, forwardTime)
	}
	return code
}

// toldByRankZero also takes a signal for a yes: the launcher is ending the job for another rank's error.
func (p process) toldByRankZero(note, text string) bool {
	ctx, stop := untilSignal(context.Background())
	defer stop()
	select {
	case <-ctx.Done():
		return true
	case <-time.After(p.linger):
	}
	info, err := os.Stat(note)
	told, _ := os.ReadFile(note)
	// An older note is from an earlier job.
	return err == nil && info.ModTime().After(p.started.Add(-p.linger)) && string(told) == text
}

// endJob asks MPICH's launcher to end the job, as MPI_Abort does. That launcher ignores the exit of a process
// that has not started MPI, so the other ranks would wait out their timeout.
func (p process) endJob(code int, after time.Duration) {
	size, _ := strconv.Atoi(os.Getenv("PMI_SIZE"))
	fd, err := strconv.Atoi(os.Getenv("PMI_FD"))
	if !p.runs || size < 2 || err != nil || os.Getenv("MPI_LOCALRANKID") == "" || code >= exitSignalBase {
		return
	}
	// A wrapper may have closed the descriptor, and its number may now be a file's.
	if peer, _ := syscall.Getpeername(fd); peer == nil {
		return
	}
	time.Sleep(after)
	_, _ = syscall.Write(fd, fmt.Appendf(nil, "cmd=abort exitcode=%d\n", code)) // the timeout remains
}

// becomeHarness replaces this process, so that the launcher's signals and file descriptors are the harness's.
func becomeHarness(path string, args []string) error {
	err := syscall.Exec(path, append([]string{path}, args...), os.Environ())
	return environmentError(fmt.Errorf("starting the harness: %w", err))
}
