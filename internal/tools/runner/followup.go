package runner

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"

	"github.com/cclgen/cclgen/internal/base/exit"
	"github.com/cclgen/cclgen/internal/build"
	"github.com/cclgen/cclgen/internal/build/toolchain"
	"github.com/cclgen/cclgen/internal/options"
)

// run answers the harness, which asks for a follow-up once the values are right and words its verdict with the
// answer. That verdict is held back, since a failed follow-up replaces it.
func (j judging) run(cmd *exec.Cmd, target build.Request) error {
	requests, requestEnd, err := os.Pipe()
	if err != nil {
		return exit.Unfit(err)
	}
	defer closeAll(requests, requestEnd)
	answerEnd, answers, err := os.Pipe()
	if err != nil {
		return exit.Unfit(err)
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
		done, err := j.followUp(target, request, &replacement)
		_ = json.NewEncoder(answers).Encode(done) // a harness that gets none says so
		followed <- err
	}()
	cmd.Stdout, cmd.ExtraFiles = &verdict, []*os.File{requestEnd, answerEnd}
	cmd.Env = append(cmd.Env, options.FollowUpVariable+"=1")
	err = j.supervise(cmd)
	closeAll(requests)
	if failed := <-followed; failed != nil {
		verdict, err = replacement, failed
	}
	if _, lost := verdict.WriteTo(j.Stdout); lost != nil && err == nil {
		return exit.Unfit(fmt.Errorf("cannot print the verdict: %w", lost))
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
func (j judging) followUp(target build.Request, request options.FollowUpRequest, verdict *bytes.Buffer) (done options.FollowUp, err error) {
	if target.Backend == toolchain.CPU && !j.options.ValuesOnly {
		_, err = j.await(target, j.options.Kernel, func(ctx context.Context, r build.Request) (string, error) {
			vendor, err := build.VendorCompile(ctx, r, j.options.Kernel)
			done.CompiledBy, done.NotCompiled = vendor.Compiler, vendor.WhyNot
			return "", err
		})
	}
	if err != nil || !request.Check {
		return done, err
	}
	err = j.checkedRun(target, request.Ranks, verdict)
	if done.CheckedRun = err == nil; err == nil || verdict.Len() > 0 || exit.BySignal(err) {
		return done, err
	}
	cause, _, _ := strings.Cut(err.Error(), "\n")
	done.NotChecked = strings.TrimSuffix(cause, ":")
	return done, nil
}

// ownFlags belong to the first run. The checked one makes as few calls as it needs, and writes no file.
var ownFlags = []string{"iters", "warmup", "timeout", "outputs", "check-index", "expect-network"}

// checkedRun fills verdict only if the kernel fails. Any other error says why it could not be checked.
func (j judging) checkedRun(request build.Request, ranks int, verdict *bytes.Buffer) error {
	request.Backend, request.Arch, request.Check = toolchain.CPU, "", true
	env, err := j.buildKernel(request, false)
	if err != nil {
		return fmt.Errorf("on the checked device, %w", err)
	}
	harness, err := j.Build(request)
	if err != nil {
		return fmt.Errorf("on the checked device, %w", err)
	}
	args := options.Run.Read(j.args).Args(options.Run.Without(ownFlags...))

	ctx, stop := exit.UntilSignal()
	defer stop()
	ctx, cancel := context.WithTimeoutCause(ctx, j.options.Timeout,
		fmt.Errorf("the checked run did not finish within %v; add --check, or raise --timeout", j.options.Timeout))
	defer cancel()
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, harness, append(args, "--check", fmt.Sprint("--ranks=", ranks))...)
	cmd.Stdout, cmd.Stderr, cmd.Env, cmd.WaitDelay = &stdout, &stderr, append(cmd.Environ(), env...), forwardTime
	switch err = Child(cmd); {
	case err == nil || errors.Is(err, exec.ErrWaitDelay):
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case cmd.ProcessState.ExitCode() == exit.Fail && stdout.Len() > 0:
		j.Notice("the values were right, and then came a checked run; --check repeats it alone")
		_, _ = stderr.WriteTo(j.Stderr) // as with a notice
		*verdict = stdout
		return exit.Reported(exit.Fail)
	}
	if _, cause, found := strings.Cut("\n"+stderr.String(), "\nERROR "); found {
		_, cause, _ = strings.Cut(cause, ": ")
		err = errors.New(cause)
	}
	return fmt.Errorf("the checked run gave no verdict: %w", err)
}
