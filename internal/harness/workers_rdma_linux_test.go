//go:build !cuda && !hip

package harness

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The process has the next of $PAIRS queue pairs each time that it asks. Another process makes more and more.
const mockRDMA = `#!/bin/sh
[ "$3" = qp ] || exit 0
echo >>"$0.calls"
call=$(wc -l <"$0.calls")
for n in $(seq "$(echo "$PAIRS" | cut -d' ' -f"$call")"); do echo "link mock0/1 lqpn $n type RC state RTS pid $PPID comm ours "; done
for n in $(seq "$call"); do echo "link mock0/1 lqpn 9$n type RC state RTS pid $$ comm theirs "; done
`

func TestWorkersCountRDMAObjects(t *testing.T) {
	for _, c := range []struct {
		name, pairs string
		code        int
		text        string
	}{
		{"all freed", "2 8 2", 0, "rdma:  queue pairs 2/8/2, completion queues 0/0/0, memory regions 0/0/0, protection domains 0/0/0"},
		{"kept from the first use", "2 8 4 4 8 4", 0, "queue pairs 4/8/4"},
		{"leaked", "2 8 4 4 10 6", 1, "with the second, queue pairs went from 4 to 6"},
		{"no device", "", 0, "rdma:  not counted: this machine has no RDMA device"},
	} {
		t.Run(c.name, func(t *testing.T) {
			dir := t.TempDir()
			if c.pairs != "" {
				require.NoError(t, os.MkdirAll(filepath.Join(dir, "class", "infiniband", "mock0"), 0o777))
			}
			require.NoError(t, os.WriteFile(filepath.Join(dir, "rdma"), []byte(mockRDMA), 0o777))
			t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
			t.Setenv("SYSFS_PATH", dir)
			t.Setenv("PAIRS", c.pairs)
			code, stdout, stderr := run("--workers 2 --ranks 3 --iters 1")
			assert.Equal(t, c.code, code, stderr)
			assert.Equal(t, 1, strings.Count(stdout, c.text), stdout)
		})
	}
	_, stdout, _ := run("--iters 1")
	assert.NotContains(t, stdout, "rdma")
}

func TestRDMACountsOfSomeProcesses(t *testing.T) {
	counted := &rdmaCounts{Finished: true}
	counted.At[withWorkers][0] = 3
	text := summarizeRDMA([]result{{RDMA: counted}, {RDMA: &rdmaCounts{Uncounted: "no command", Finished: true}}, {RDMA: counted}}).text()
	assert.Regexp(t, "queue pairs 0/6/0.*\n.*not counted on 1 rank, such as rank 1: no command\n$", text)
}
