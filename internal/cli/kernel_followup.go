package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/urfave/cli/v2"

	"github.com/cclgen/cclgen/internal/build"
	"github.com/cclgen/cclgen/internal/build/toolchain"
	"github.com/cclgen/cclgen/internal/options"
)

// judging is the run of a hand-written kernel. Its harness asks for a follow-up once the values are right, and
// words the verdict with the answer. That verdict is held back, since a failed follow-up replaces it.
type judging struct {
	c       *cli.Context
	request build.Request
	options *options.Options
}

func judgeKernel(c *cli.Context, request build.Request) error {
	run, err := options.Parse(harnessArgs(c))
	if err != nil {
		return err
	}
	env, err := buildKernel(c, request)
	if err != nil {
		return err
	}
	harness, err := buildHarness(c, request)
	if err != nil {
		return err
	}
	if _, isFile := c.App.ErrWriter.(*os.File); !isFile {
		c.App.ErrWriter = &lockedWriter{to: c.App.ErrWriter}
	}
	return judging{c, request, run}.run(harness, env)
}

func (j judging) run(harness string, env []string) error {
	requests, requestEnd, err := os.Pipe()
	if err != nil {
		return environmentError(err)
	}
	defer closeAll(requests, requestEnd)
	answerEnd, answers, err := os.Pipe()
	if err != nil {
		return environmentError(err)
	}
	defer closeAll(answerEnd, answers)

	var verdict, replacement bytes.Buffer
	followed := make(chan error, 1)
	go func() {
		var request options.FollowUpRequest
		if json.NewDecoder(requests).Decode(&request) != nil { // the run has ended with no PASS
			followed <- nil
			return
		}
		done, err := j.followUp(request, &replacement)
		_ = json.NewEncoder(answers).Encode(done) // a harness that gets none says so
		followed <- err
	}()
	err = harnessRun{
		path: harness, args: harnessArgs(j.c), wantsJSON: j.options.JSON, stdout: &verdict,
		env: append(env, options.FollowUpVariable+"=1"), files: []*os.File{requestEnd, answerEnd},
	}.start(j.c)
	closeAll(requests)
	if failed := <-followed; failed != nil {
		verdict, err = replacement, failed
	}
	if _, lost := verdict.WriteTo(j.c.App.Writer); lost != nil && err == nil {
		return environmentError(fmt.Errorf("cannot print the verdict: %w", lost))
	}
	return err
}

// lockedWriter lets the harness and its follow-up share stderr.
type lockedWriter struct {
	mutex sync.Mutex
	to    io.Writer
}

func (w *lockedWriter) Write(text []byte) (int, error) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return w.to.Write(text)
}

func closeAll(pipes ...*os.File) {
	for _, pipe := range pipes {
		_ = pipe.Close() // nothing is left to flush
	}
}

// followUp returns an error if the kernel fails. verdict then has the checked run's, if it was that one.
func (j judging) followUp(request options.FollowUpRequest, verdict *bytes.Buffer) (done options.FollowUp, err error) {
	if j.request.Backend == toolchain.CPU && !j.options.ValuesOnly {
		_, err = awaitBuild(j.c, j.request, j.options.Kernel, func(ctx context.Context, r build.Request) (string, error) {
			vendor, err := build.VendorCompile(ctx, r, j.options.Kernel)
			done.CompiledBy, done.NotCompiled = vendor.Compiler, vendor.WhyNot
			return "", err
		})
	}
	if err != nil || !request.Check {
		return done, err
	}
	err = j.checkedRun(request.Ranks, verdict)
	if done.CheckedRun = err == nil; err == nil || verdict.Len() > 0 || isSignal(err) {
		return done, err
	}
	cause, _, _ := strings.Cut(err.Error(), "\n")
	done.NotChecked = strings.TrimSuffix(cause, ":")
	return done, nil
}

func isSignal(err error) bool {
	var failed failure
	return errors.As(err, &failed) && failed.code >= exitSignalBase
}

// ownFlags belong to the first run. The checked one makes as few calls as it needs, and writes no file.
var ownFlags = []string{"iters", "warmup", "timeout", "outputs", "check-index", "expect-network"}

// checkedRun fills verdict only if the kernel fails. Any other error says why it could not be checked.
func (j judging) checkedRun(ranks int, verdict *bytes.Buffer) error {
	request := j.request
	request.Backend, request.Arch, request.Check = toolchain.CPU, "", true
	object, err := buildKernelObject(j.c, request)
	if err != nil {
		return fmt.Errorf("on the checked device, %w", err)
	}
	harness, err := buildHarness(j.c, request)
	if err != nil {
		return fmt.Errorf("on the checked device, %w", err)
	}
	args := slices.DeleteFunc(harnessArgs(j.c), func(arg string) bool {
		name, _, _ := splitFlag(arg)
		return slices.Contains(ownFlags, name)
	})

	ctx, stop := untilSignal(j.c.Context)
	defer stop()
	ctx, cancel := context.WithTimeoutCause(ctx, j.options.Timeout,
		fmt.Errorf("the checked run did not finish within %v; add --check, or raise --timeout", j.options.Timeout))
	defer cancel()
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, harness, append(args, "--check", fmt.Sprint("--ranks=", ranks))...)
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr, cmd.WaitDelay = &stdout, &stderr, endWithParent(), forwardTime
	cmd.Env = append(cmd.Environ(), options.KernelObjectVariable+"="+object)
	runtime.LockOSThread() // to the system, the parent is the thread that starts the process
	defer runtime.UnlockOSThread()
	err = cmd.Run()

	var signal interruption
	switch {
	case err == nil || errors.Is(err, exec.ErrWaitDelay):
		return nil
	case errors.As(context.Cause(ctx), &signal):
		return failure{signal, signal.exitCode()}
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case cmd.ProcessState.ExitCode() == exitFail && stdout.Len() > 0:
		printLine(j.c.App.ErrWriter, "cclgen: the values were right, and then came a checked run; --check repeats it alone")
		_, _ = stderr.WriteTo(j.c.App.ErrWriter) // as with printLine
		*verdict = stdout
		return reportedExit(exitFail)
	}
	if _, cause, found := strings.Cut("\n"+stderr.String(), "\nERROR "); found {
		_, cause, _ = strings.Cut(cause, ": ")
		err = errors.New(cause)
	}
	return fmt.Errorf("the checked run gave no verdict: %w", err)
}
