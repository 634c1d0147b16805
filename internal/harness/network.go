package harness

import (
	"context"
	"errors"
	"io"
	"sync"
	"sync/atomic"

	"github.com/cclgen/cclgen/internal/base/exit"
	"github.com/cclgen/cclgen/internal/base/network"
	cclgenrt "github.com/cclgen/cclgen/runtime"
)

// Tests replace these, to stand in for a GPU backend and its library.
var (
	networkBackend  = cclgenrt.Backend()
	startNetworkLog = network.Start
)

// networkWatch is what a job knows of the network that NCCL or RCCL chose.
type networkWatch struct {
	stderr io.Writer          // the library speaks also on ranks that otherwise print nothing
	log    func() network.Log // of this process; nil on the cpu backend
	path   atomic.Pointer[network.Path]
}

// watchNetwork surrounds all use of the library, which reads its variables at its first call.
func (j *job) watchNetwork(ctx context.Context, r *report, stderr io.Writer, run func() error) error {
	if err := j.options.CheckBackend(networkBackend); err != nil {
		return j.agree(ctx, exitError{exit.BadInput, err}, nil)
	}
	if networkBackend == "cpu" {
		return run()
	}
	if !j.writesFiles() {
		stderr = j.network.stderr
	}
	capture, err := startNetworkLog(stderr)
	if err != nil {
		return j.agree(ctx, exitError{exit.Environment, err}, nil)
	}
	defer capture.Close()
	j.network.log = sync.OnceValue(capture.Log)
	err = run()
	// The first call never ended, and the network may be why.
	if r.Network = j.network.path.Load(); r.Network == nil {
		if own := network.Conclude(j.network.log()); own.Known() {
			r.Network = own
		}
	}
	if r.Network == nil && errors.Is(err, cclgenrt.ErrEnvironment) {
		gpus, _ := cclgenrt.DeviceCount() // err has the cause of there being none
		r.GPUs = &gpus
	}
	return err
}

// checkNetwork follows the first call, because the library connects its channels only then.
func (j *job) checkNetwork(ctx context.Context, rank *cclgenrt.Rank) error {
	if j.network.log == nil {
		return nil
	}
	if err := rank.Barrier(ctx); err != nil {
		return err
	}
	logs, err := gather(ctx, rank, j.network.log())
	if err != nil {
		return err
	}
	path := network.Conclude(logs...)
	defer j.network.path.Store(path)
	if wanted := j.options.ExpectNetwork; wanted != "" {
		if err := path.Expect(wanted); err != nil {
			return exitError{exit.Environment, err}
		}
	}
	return nil
}

func (r *report) networkText() string {
	if r.Network == nil {
		return ""
	}
	return r.Network.Text("  ")
}

// warnsOfNetwork reports whether even a pass has something to say on stderr.
func (r *report) warnsOfNetwork() bool { return r.Network != nil && r.Network.Fault != "" }
