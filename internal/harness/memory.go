package harness

import (
	"context"
	"fmt"
	"slices"

	"github.com/cclgen/cclgen/internal/base/exit"
	"github.com/cclgen/cclgen/internal/base/units"
	"github.com/cclgen/cclgen/internal/program"
	cclgenrt "github.com/cclgen/cclgen/runtime"
)

// checkMemory refuses sizes whose tensors cannot fit, before anything is allocated.
func (c *crew) checkMemory(ctx context.Context) error {
	available, err := c.rank.AvailableMemory()
	if err != nil {
		return err
	}
	workers := len(c.workers)
	needed := float64(workers) * c.workers[0].arguments.Bytes()
	all, err := gather(ctx, c.rank, memoryUse{Needed: needed, Available: float64(available), Node: c.node(c.rank.Index())})
	if err != nil {
		return err
	}
	if err = checkFit(all, cclgenrt.Backend() == "cpu"); err != nil && workers > 1 {
		return exitError{exit.BadInput, fmt.Errorf("%w, or use fewer --workers: each of the %d has its own", err, workers)}
	}
	return err
}

// anyRoutingFits reports whether each rank has room for all dispatched rows, which other inputs may send to one.
func (c *crew) anyRoutingFits(ctx context.Context) (bool, error) {
	available, err := c.rank.AvailableMemory()
	if err != nil {
		return false, err
	}
	var needed float64
	for _, v := range c.manifest.Program.Values {
		if v.Type.Layout.Rows != nil {
			needed += float64(program.Tile{Shape: c.binding.Shape(v.Type)}.Len()) * float64(v.Type.DType.Bytes())
		}
	}
	const headroom = 1.25 // with which the buffers of rows grow
	fits, err := gather(ctx, c.rank, needed*headroom*float64(len(c.workers)) <= float64(available))
	return !slices.Contains(fits, false), err
}

type memoryUse struct {
	Needed, Available float64
	Node              string // empty if all ranks are in one process
}

func checkFit(ranks []memoryUse, onePool bool) error {
	needed := map[string]float64{}
	for rank, use := range ranks {
		if !onePool && use.Needed > use.Available {
			return errTooLarge(fmt.Sprintf("on the GPU of rank %d", rank), use.Needed, use.Available)
		}
		needed[use.Node] += use.Needed
	}
	for _, use := range ranks {
		if onePool && needed[use.Node] > use.Available {
			where := "over all ranks"
			if len(needed) > 1 {
				where = "over the ranks on " + use.Node
			}
			return errTooLarge(where, needed[use.Node], use.Available)
		}
	}
	return nil
}

func errTooLarge(where string, needed, available float64) error {
	return exitError{exit.BadInput, fmt.Errorf(
		"these sizes do not fit in memory: the tensors need %s %s, and %s is available; lower them with --size",
		units.Bytes(needed), where, units.Bytes(available))}
}
