package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"

	"github.com/urfave/cli/v2"
)

func runCommand() *cli.Command {
	return &cli.Command{
		Name:      "run",
		Usage:     "build a recipe, verify its result and time it",
		UsageText: "cclgen run RECIPE [flags]",
		Description: "Builds are cached, and sizes, params and the rank count need no new one. Example:\n\n" +
			"   cclgen run moe --ranks 4 --size tokens=256",
		Flags:  slices.Concat(targetFlags(), runFlags()),
		Action: run,
	}
}

func run(c *cli.Context) error {
	request, err := readRequest(c)
	if err != nil {
		return err
	}
	if c.String("kernel") != "" {
		return judgeKernel(c, request)
	}
	harness, err := buildHarness(c, request)
	if err != nil {
		return err
	}
	return runHarness(c, harness)
}

// endingSignals are passed on to a harness, and end a build.
var endingSignals = []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT}

// catchSignals leaves alone what the caller ignores, as nohup does.
func catchSignals() chan os.Signal {
	signals := make(chan os.Signal, len(endingSignals))
	for _, s := range endingSignals {
		if !signal.Ignored(s) {
			signal.Notify(signals, s)
		}
	}
	return signals
}

// interruption is a signal as an error.
type interruption syscall.Signal

func (i interruption) Error() string { return "stopped by a signal: " + syscall.Signal(i).String() }

func (i interruption) exitCode() int { return exitSignalBase + int(i) }

// untilSignal returns a context that a signal ends, with an interruption as its cause.
func untilSignal(parent context.Context) (ctx context.Context, stop func()) {
	ctx, cancel := context.WithCancelCause(parent)
	signals := catchSignals()
	go func() {
		select {
		case s := <-signals:
			cancel(interruption(s.(syscall.Signal)))
		case <-ctx.Done():
		}
	}()
	return ctx, func() {
		signal.Stop(signals)
		cancel(nil)
	}
}

// runHarness passes the run flags and signals to a harness, and its exit code back.
func runHarness(c *cli.Context, path string) error {
	return harnessRun{path: path, args: harnessArgs(c), wantsJSON: c.Bool("json"), stdout: c.App.Writer}.start(c)
}

type harnessRun struct {
	path      string
	args, env []string
	wantsJSON bool
	stdout    io.Writer
	files     []*os.File // from descriptor 3
}

func (h harnessRun) start(c *cli.Context) error {
	path, err := filepath.Abs(h.path)
	if err != nil {
		return environmentError(err)
	}
	if underLauncher() {
		return becomeHarness(path, h.args)
	}
	stdout := &watchedWriter{Writer: h.stdout}
	cmd := exec.Command(path, h.args...)
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = h.stdout, c.App.ErrWriter, endWithParent()
	cmd.Env, cmd.ExtraFiles = append(cmd.Environ(), h.env...), h.files
	if h.wantsJSON {
		cmd.Stdout = stdout
	}
	stderr := &starvationWatcher{Writer: cmd.Stderr, limits: hostLimits()}
	if len(stderr.limits) > 0 { // else the harness keeps its terminal
		cmd.Stderr = stderr
	}
	// To the system, the parent is the thread that starts the process.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	signals := catchSignals()
	defer close(signals)
	defer signal.Stop(signals)
	if err := cmd.Start(); err != nil {
		return environmentError(fmt.Errorf("starting the harness: %w", err))
	}
	go func() {
		for s := range signals {
			_ = cmd.Process.Signal(s) // fails only once the harness has ended
		}
	}()
	err = cmd.Wait()
	if err == nil {
		return nil
	}
	var exit *exec.ExitError
	if !errors.As(err, &exit) {
		return environmentError(err)
	}
	if stderr.starved {
		return stderr.cause()
	}
	failed := describeExit(exit.Sys().(syscall.WaitStatus))
	if stdout.written || (exit.Exited() && !h.wantsJSON) {
		return reportedExit(failed.code)
	}
	return failed
}

// describeExit explains the end of a harness that made no report.
func describeExit(status syscall.WaitStatus) failure {
	if !status.Signaled() {
		return failure{fmt.Errorf("the harness exited with %d and gave no result", status.ExitStatus()), status.ExitStatus()}
	}
	cause := interruption(status.Signal())
	if status.Signal() == syscall.SIGKILL {
		return failure{errors.New("the harness was killed; if memory ran out, choose smaller sizes"), cause.exitCode()}
	}
	return failure{fmt.Errorf("the harness was %w", cause), cause.exitCode()}
}

type watchedWriter struct {
	io.Writer
	written bool
}

func (w *watchedWriter) Write(p []byte) (int, error) {
	w.written = true
	return w.Writer.Write(p)
}
