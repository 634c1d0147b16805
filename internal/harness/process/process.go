// Package process is the whole life of a harness's process. Importing it takes the standard output away from C
// libraries, so only a harness's main package does.
package process

/*
int cclgen_process_stdout(void);
void cclgen_process_exit(int code);
*/
import "C"

import (
	"errors"
	"os"
	"syscall"
	"time"

	"github.com/cclgen/cclgen/internal/harness"
	"github.com/cclgen/cclgen/internal/options"
	cclgenrt "github.com/cclgen/cclgen/runtime"
)

// exitLimit bounds exit handlers that may wait for a stuck device, or that are a judged kernel's.
const exitLimit = 5 * time.Second

// Main runs harness.Main on the command line, and exits as a C program does: through the exit handlers, in which
// profilers write their traces.
func Main(def *cclgenrt.Definition, variants ...harness.Variant) {
	stdout := results{os.NewFile(uintptr(C.cclgen_process_stdout()), os.Stdout.Name())}
	code := harness.Main(def, os.Args[1:], stdout, os.Stderr, variants...)
	if code != 0 || os.Getenv(options.KernelObjectVariable) != "" {
		time.AfterFunc(exitLimit, func() { os.Exit(code) })
	}
	C.cclgen_process_exit(C.int(code))
}

// results is the standard output that the process started with.
type results struct{ file *os.File }

// Write ends the process when the reader has gone, as under `| head`. Go does that only for descriptors 1 and 2.
func (r results) Write(text []byte) (int, error) {
	n, err := r.file.Write(text)
	if errors.Is(err, syscall.EPIPE) {
		os.Exit(128 + int(syscall.SIGPIPE))
	}
	return n, err
}
