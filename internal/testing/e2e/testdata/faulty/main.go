// The faulty program is the harness of a kernel that includes faults.h. It also reports the communicators
// that are left, and sends itself the signal that faults.h handles.
package main

/*
void library_reached(const char* moment);
int library_signals_handled(void);
*/
import "C"

import (
	"context"
	"fmt"
	"log"
	"os"
	"runtime"
	"syscall"

	kernel "github.com/cclgen/cclgen/harness/kernel"
	"github.com/cclgen/cclgen/internal/harness"
	cclgenrt "github.com/cclgen/cclgen/runtime"
	"github.com/cclgen/cclgen/runtime/cpu"
)

func main() {
	C.library_reached(C.CString("before the ranks connect"))
	if os.Args[1] == "signal-at-each-stage" {
		if err := cclgenrt.Start(context.Background(), 1, signalAtEachStage); err != nil {
			log.Fatal(err)
		}
		fmt.Println("handled", C.library_signals_handled())
		return
	}
	code := harness.Main(kernel.Definition(), os.Args[1:], signallingStdout{}, os.Stderr)
	fmt.Fprintln(os.Stderr, "communicators left:", cpu.Counts().Communicators.Live)
	os.Exit(code)
}

// raise has the signal arrive while this thread is on a goroutine's stack.
func raise() {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := syscall.Tgkill(os.Getpid(), syscall.Gettid(), syscall.SIGUSR1); err != nil {
		log.Fatal(err)
	}
}

type signallingStdout struct{}

func (signallingStdout) Write(text []byte) (int, error) {
	C.library_reached(C.CString("with no repair to follow"))
	raise()
	return os.Stdout.Write(text)
}

func signalAtEachStage(ctx context.Context, rank *cclgenrt.Rank) error {
	raise()
	k, err := kernel.Definition().New(ctx, rank, nil)
	if err != nil {
		return err
	}
	raise()
	var tensors []cclgenrt.Tensor
	for _, name := range []string{"x", "out"} {
		buffer, err := cclgenrt.Alloc[float32](rank, k.Shape(name).Len())
		if err != nil {
			return err
		}
		tensors = append(tensors, buffer)
	}
	defer raise()
	return k.Run(ctx, nil, tensors...)
}
