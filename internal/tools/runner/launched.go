package runner

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"time"

	"github.com/cclgen/cclgen/internal/base/exit"
	"github.com/cclgen/cclgen/internal/base/files"
	"github.com/cclgen/cclgen/internal/base/launch"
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

// Process is this command as one of a launcher's, or as the only one.
type Process struct {
	launched bool
	rank     int
	runs     bool // the other ranks will wait for it
	started  time.Time
	linger   time.Duration
}

// ThisProcess counts a launcher only for the commands that lead to a run.
func ThisProcess(args []string) (p Process) {
	if len(args) > 0 && slices.Contains([]string{"run", "bench", "build"}, args[0]) {
		p.rank, p.launched = launch.RankOf(os.Getenv)
	}
	if p.launched {
		p.runs, p.started = args[0] != "build", time.Now()
		p.linger = min(mostLinger, options.Salvage(args).Timeout/4)
	}
	return p
}

// Launched reports whether a launcher has started this process.
func Launched() bool {
	_, launched := launch.RankOf(os.Getenv)
	return launched
}

// Alone is for a command that starts processes of its own, which must not take themselves for a launcher's.
func Alone(command string) error {
	if launcher := launch.Leave(); launcher != "" {
		return exit.Unfit(fmt.Errorf("%s starts its own processes, but was itself started by %s; start it once, "+
			"with no launcher and none of its variables, such as RANK and WORLD_SIZE", command, launcher))
	}
	return nil
}

// Muted leaves help, notices and warnings to rank 0.
func (p Process) Muted(w io.Writer) io.Writer {
	if p.rank != 0 {
		return io.Discard
	}
	return w
}

// Report prints the message of an error, unless rank 0 has printed the same.
func (p Process) Report(stderr io.Writer, message string, err error) {
	dir, _ := files.CacheDir() // without one, every rank reports
	note := filepath.Join(dir, noteName)
	switch {
	case p.rank == 0:
		fmt.Fprintln(stderr, message)
		if p.launched && dir != "" {
			_ = files.Write(note, []byte(message), 0o666)
		}
		p.endJob(err, p.linger+forwardTime) // another rank may have a different error to print
	case !exit.BySignal(err) && !p.toldByRankZero(note, message):
		fmt.Fprintf(stderr, "[rank %d] %s\n", p.rank, message)
		p.endJob(err, forwardTime)
	}
}

// toldByRankZero also takes a signal for a yes: the launcher is ending the job for another rank's error.
func (p Process) toldByRankZero(note, text string) bool {
	ctx, stop := exit.UntilSignal()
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
func (p Process) endJob(cause error, after time.Duration) {
	size, _ := strconv.Atoi(os.Getenv("PMI_SIZE"))
	fd, err := strconv.Atoi(os.Getenv("PMI_FD"))
	if !p.runs || size < 2 || err != nil || os.Getenv("MPI_LOCALRANKID") == "" || exit.BySignal(cause) {
		return
	}
	// A wrapper may have closed the descriptor, and its number may now be a file's.
	if peer, _ := syscall.Getpeername(fd); peer == nil {
		return
	}
	time.Sleep(after)
	_, _ = syscall.Write(fd, fmt.Appendf(nil, "cmd=abort exitcode=%d\n", exit.Code(cause))) // the timeout remains
}

// becomeHarness replaces this process, so that the launcher's signals and file descriptors are the harness's.
func becomeHarness(path string, args []string) error {
	err := syscall.Exec(path, append([]string{path}, args...), os.Environ())
	return exit.Unfit(fmt.Errorf("starting the harness: %w", err))
}
