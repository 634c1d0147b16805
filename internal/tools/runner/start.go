package runner

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"syscall"

	"github.com/cclgen/cclgen/internal/base/exit"
	"github.com/cclgen/cclgen/internal/options"
)

// Start runs a harness. It passes signals on, and the exit code back.
func (r *Runner) Start(harness string, args []string) error {
	path, err := filepath.Abs(harness)
	if err != nil {
		return exit.Unfit(err)
	}
	if Launched() {
		return becomeHarness(path, args)
	}
	cmd := exec.Command(path, args...)
	cmd.Stdout = r.Stdout
	return r.supervise(cmd)
}

// Child runs a command that is not to outlive cclgen.
func Child(cmd *exec.Cmd) error { return child(cmd, nil) }

func child(cmd *exec.Cmd, signals <-chan os.Signal) error {
	runtime.LockOSThread() // to the system, the parent is the thread that starts the process
	defer runtime.UnlockOSThread()
	cmd.SysProcAttr = endWithParent()
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("starting the harness: %w", err)
	}
	if signals != nil {
		go func() {
			for s := range signals {
				_ = cmd.Process.Signal(s) // fails only once the harness has ended
			}
		}()
	}
	return cmd.Wait()
}

// supervise runs a harness, and explains an end that it has not reported itself.
func (r *Runner) supervise(cmd *exec.Cmd) error {
	wantsJSON := options.Salvage(cmd.Args[1:]).JSON
	if flags, isBench := options.BenchArgs(cmd.Args[1:]); isBench {
		wantsJSON = options.SalvageBench(flags).JSON
	}
	stdout := &watchedWriter{Writer: cmd.Stdout}
	if wantsJSON {
		cmd.Stdout = stdout
	}
	stderr := &starvationWatcher{Writer: r.Stderr, limits: hostLimits()}
	if cmd.Stderr = r.Stderr; len(stderr.limits) > 0 { // else the harness keeps its terminal
		cmd.Stderr = stderr
	}
	signals := exit.Catch()
	defer close(signals)
	defer signal.Stop(signals)
	var ended *exec.ExitError
	if err := child(cmd, signals); !errors.As(err, &ended) {
		return exit.Unfit(err)
	}
	if stderr.starved {
		return stderr.cause()
	}
	failed := describeExit(ended.Sys().(syscall.WaitStatus))
	if stdout.written || (ended.Exited() && !wantsJSON) {
		return exit.Reported(exit.Code(failed))
	}
	return failed
}

func describeExit(status syscall.WaitStatus) error {
	cause := exit.Signal(status.Signal())
	switch {
	case !status.Signaled():
		return exit.Error{Code: status.ExitStatus(), Err: fmt.Errorf("the harness exited with %d and gave no result", status.ExitStatus())}
	case status.Signal() == syscall.SIGKILL:
		return exit.Error{Code: exit.Code(cause), Err: errors.New("the harness was killed; if memory ran out, choose smaller sizes")}
	}
	return fmt.Errorf("the harness was %w", cause)
}

type watchedWriter struct {
	io.Writer
	written bool
}

func (w *watchedWriter) Write(p []byte) (int, error) {
	w.written = true
	return w.Writer.Write(p)
}
