package runner

import (
	"fmt"
	"io"
	"math"
	"regexp"
	"strings"
	"syscall"

	"github.com/cclgen/cclgen/internal/base/exit"
)

// starved matches what Go's runtime says as it ends a process that gets no memory or thread. It then exits with 2,
// which would blame the input.
var starved = regexp.MustCompile(`pthread_create failed|failed to create new OS thread|` +
	`fatal error: .*(out of memory|cannot allocate memory|failed to reserve)`)

// hostLimits names the limits that the harness inherits.
func hostLimits() []string {
	var limits []string
	add := func(resource int, format string) {
		var limit syscall.Rlimit
		if syscall.Getrlimit(resource, &limit) == nil && limit.Cur < math.MaxInt64 {
			limits = append(limits, fmt.Sprintf(format, limit.Cur>>20))
		}
	}
	add(syscall.RLIMIT_DATA, "data is limited to %d MiB (ulimit -d)")
	add(syscall.RLIMIT_AS, "address space is limited to %d MiB (ulimit -v)")
	return limits
}

// starvationWatcher passes a harness's stderr on, up to the runtime's dump of its goroutines.
type starvationWatcher struct {
	io.Writer
	limits  []string
	tail    []byte // the runtime writes a line in pieces
	starved bool
}

func (w *starvationWatcher) Write(p []byte) (int, error) {
	const longestLine = 200
	w.tail = append(w.tail[max(len(w.tail)-longestLine, 0):], p...)
	if w.starved = w.starved || starved.Match(w.tail); w.starved {
		return len(p), nil
	}
	return w.Writer.Write(p)
}

func (w *starvationWatcher) cause() error {
	return exit.Unfit(fmt.Errorf("this machine cannot give the harness the memory or the threads that it needs; %s; "+
		"raise the limit, or use fewer ranks or smaller sizes", strings.Join(w.limits, "; ")))
}
