package matrix

import (
	"context"
	"fmt"
	"os/exec"
	"runtime"
	"sync"
	"syscall"
	"time"
)

const (
	// grace lets a launcher end its ranks on other nodes, which nothing else here can reach.
	grace = 5 * time.Second
	// outputKept is the most bytes kept of each end of a stream.
	outputKept = 32 << 10
	// resultKept leaves room for a result with very many failures.
	resultKept = 8 << 20
)

// ending is how an entry's first process ended.
type ending struct {
	startErr       error
	late           bool
	code           int // -1 after a signal
	status         string
	stdout, stderr string
}

// isolate runs a command in a process group of its own, and leaves none of its processes behind.
func isolate(ctx context.Context, command []string, limit time.Duration) ending {
	stdout, stderr := &ends{each: resultKept}, &ends{each: outputKept}
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = stdout, stderr, ownGroup()
	cmd.WaitDelay = time.Second // a process that is left over may hold the pipes

	// To the system, the parent is the thread that starts the process.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	killStrays := adoptStrays()
	defer killStrays()
	if err := cmd.Start(); err != nil {
		return ending{startErr: err}
	}
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		_ = cmd.Wait() // ProcessState has the outcome
	}()
	// signal reports whether the first process has ended.
	signal := func(signals ...syscall.Signal) bool {
		for _, s := range signals {
			_ = syscall.Kill(-cmd.Process.Pid, s) // fails once the group is empty
		}
		select {
		case <-exited:
			return true
		case <-time.After(grace):
			return false
		}
	}
	ended := ending{code: -1, status: "it could not be killed"}
	select {
	case <-exited:
	case <-ctx.Done():
	case <-time.After(limit):
		ended.late = true
	}
	signal(syscall.SIGTERM, syscall.SIGCONT)
	if signal(syscall.SIGKILL) { // one that is stuck in a GPU's driver never ends
		ended.code, ended.status = cmd.ProcessState.ExitCode(), cmd.ProcessState.String()
	}
	ended.stdout, ended.stderr = stdout.String(), stderr.String()
	return ended
}

// ends keeps the start and the end of a stream.
type ends struct {
	each int

	mutex      sync.Mutex
	head, tail []byte
	written    int64
}

func (e *ends) Write(p []byte) (int, error) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	e.written += int64(len(p))
	room := min(len(p), e.each-len(e.head))
	e.head, e.tail = append(e.head, p[:room]...), append(e.tail, p[room:]...)
	e.tail = e.tail[max(len(e.tail)-e.each, 0):]
	return len(p), nil
}

func (e *ends) String() string {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if dropped := e.written - int64(len(e.head)+len(e.tail)); dropped > 0 {
		return fmt.Sprintf("%s\n[%d bytes left out]\n%s", e.head, dropped, e.tail)
	}
	return string(e.head) + string(e.tail)
}
