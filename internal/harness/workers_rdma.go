package harness

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/cclgen/cclgen/internal/harness/rdma"
)

// The moments at which RDMA objects are counted.
const (
	beforeWorkers = iota
	withWorkers
	afterWorkers
)

// rdmaCounts are a process's RDMA objects around its workers.
type rdmaCounts struct {
	At        [3]rdma.Counts // by moment
	Uncounted string         // why not
	Finished  bool           // false if the run failed before its workers were destroyed
}

func (r *rdmaCounts) growth() string {
	if r == nil || r.Uncounted != "" {
		return ""
	}
	var changes []string
	for i, kind := range rdma.Kinds {
		if before, after := r.At[beforeWorkers][i], r.At[afterWorkers][i]; after > before {
			changes = append(changes, fmt.Sprintf("%s went from %d to %d", kind.Name, before, after))
		}
	}
	return strings.Join(changes, ", ")
}

// countRDMA is collective, so that no rank of the process makes or frees anything meanwhile. One of them counts.
func (c *crew) countRDMA(ctx context.Context, moment int) error {
	if c.result.RDMA == nil && (c.peers != nil || c.rank.Index() == 0) {
		c.result.RDMA = &rdmaCounts{}
	}
	if r := c.result.RDMA; r != nil {
		r.Finished = moment == afterWorkers
		if r.Uncounted == "" {
			var err error
			if r.At[moment], err = c.rdma.Count(ctx); err != nil {
				r.Uncounted = err.Error()
			}
		}
	}
	return c.rank.Barrier(ctx)
}

// judgeRDMA tells a leak from what MPI or a network plugin makes at its first use and keeps: a leak grows again
// with a second set of workers.
func (c *crew) judgeRDMA(ctx context.Context) error {
	grew, err := gather(ctx, c.rank, c.result.RDMA.growth() != "")
	if err != nil || !slices.Contains(grew, true) {
		return err
	}
	c.workers = nil
	if err := c.setUp(ctx); err != nil {
		return err
	}
	c.announce("running new workers, to see if the RDMA counts grow again")
	if err := c.call(ctx); err != nil {
		return err
	}
	if err := c.destroyWorkers(ctx); err != nil {
		return err
	}
	if growth := c.result.RDMA.growth(); growth != "" {
		message := fmt.Sprintf("the RDMA objects of rank %d's process grew with each of two sets of workers, and with the second, %s; "+
			"the collective library, its network plugin or MPI leaks them", c.rank.Index(), growth)
		c.result.Failures = append(c.result.Failures, failure{Message: message, Rank: c.rank.Index()})
	}
	return nil
}

// rdmaReport sums the counts over the processes that have them.
type rdmaReport struct {
	Processes int               `json:"processes"`
	Counts    map[string][3]int `json:"counts,omitempty"`    // before, with and after the workers
	Uncounted []int             `json:"uncounted,omitempty"` // the first rank of each other process
	Reason    string            `json:"reason,omitempty"`    // of the first of those
}

// summarizeRDMA is nil for a run that counted nothing, as one with a single worker.
func summarizeRDMA(results []result) *rdmaReport {
	sum := &rdmaReport{Counts: map[string][3]int{}}
	for rank, own := range results {
		switch r := own.RDMA; {
		case r == nil || !r.Finished:
		case r.Uncounted != "":
			if sum.Uncounted = append(sum.Uncounted, rank); sum.Reason == "" {
				sum.Reason = r.Uncounted
			}
		default:
			sum.Processes++
			for i, kind := range rdma.Kinds {
				n := sum.Counts[kind.Name]
				sum.Counts[kind.Name] = [3]int{n[0] + r.At[0][i], n[1] + r.At[1][i], n[2] + r.At[2][i]}
			}
		}
	}
	if sum.Processes+len(sum.Uncounted) == 0 {
		return nil
	}
	return sum
}

func (r *rdmaReport) text() (text string) {
	if r == nil {
		return ""
	}
	if r.Processes == 0 {
		return "  rdma:  not counted: " + r.Reason + "\n"
	}
	var counts []string
	for _, kind := range rdma.Kinds {
		n := r.Counts[kind.Name]
		counts = append(counts, fmt.Sprintf("%s %d/%d/%d", kind.Name, n[0], n[1], n[2]))
	}
	text = "  rdma:  " + strings.Join(counts, ", ") + " (before/with/after the workers)\n"
	if len(r.Uncounted) > 0 {
		text += fmt.Sprintf("  rdma:  not counted on %s, such as rank %d: %s\n", count(len(r.Uncounted), "rank"), r.Uncounted[0], r.Reason)
	}
	return text
}
