// Package rendezvous connects the processes of a job to rank 0 over TCP, where no MPI does.
package rendezvous

import (
	"context"
	"fmt"
	"net"
	"strings"

	"github.com/cclgen/cclgen/internal/base/launch"
	"github.com/cclgen/cclgen/runtime/internal/control"
)

// An invitation says how to reach a rank 0.
type invitation struct {
	Addresses []string
	Token     string // tells this rank 0 from whatever else has its port, now or later
}

// A venue is where the ranks learn of rank 0.
type venue interface {
	fmt.Stringer

	// open listens and invites the other ranks. withdraw undoes the invitation.
	open(ctx context.Context) (listener *net.TCPListener, own invitation, withdraw func(), err error)

	// invitations may include those of ranks 0 that are gone.
	invitations(ctx context.Context) ([]invitation, error)
}

// Meet connects each rank to rank 0, through folder or else MASTER_ADDR and MASTER_PORT. The ranks
// may start in any order. If ctx ends first, the error names those that never came.
func Meet(ctx context.Context, p launch.Placement, folder string, getenv func(string) string) (control.Link, error) {
	if p.Rank < 0 || p.Rank >= p.Size || p.Size > launch.MaxSize {
		return nil, fmt.Errorf("there is no rank %d in a job of %d", p.Rank, p.Size)
	}
	if p.Size == 1 {
		return newLink(nil), nil
	}
	v, err := chooseVenue(p, folder, getenv)
	if err != nil {
		return nil, err
	}
	meet := join
	if p.Rank == 0 {
		meet = host
	}
	conns, err := meet(ctx, p, v)
	if err != nil {
		return nil, err
	}
	return newLink(conns), nil
}

func chooseVenue(p launch.Placement, folder string, getenv func(string) string) (venue, error) {
	job, masterHost := digest(p.Job(getenv)), strings.Trim(getenv("MASTER_ADDR"), "[]")
	// An explicit address outranks the launcher: ranks on one machine may be in different containers.
	local := isLoopback(masterHost) || p.OneMachine(getenv) && net.ParseIP(masterHost) == nil
	if folder != "" {
		return openFolder(folder, job, local)
	}
	m, err := newMaster(masterHost, getenv("MASTER_PORT"), job, local)
	if err != nil {
		return nil, err
	}
	if getenv("TORCHELASTIC_USE_AGENT_STORE") == "True" {
		return torchStore{address: m.address(), key: "/cclgen/" + job, local: local}, nil
	}
	return m, nil
}
