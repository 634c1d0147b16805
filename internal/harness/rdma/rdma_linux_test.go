package rdma

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// mock stands in for a machine with one device, whose rdma command is this script.
func mock(t *testing.T, script string) (dir string) {
	dir = t.TempDir()
	require.NoError(t, os.MkdirAll(filepath.Join(dir, "class", "infiniband", "mock0"), 0o777))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "rdma"), []byte("#!/bin/sh\n"+script), 0o777))
	t.Setenv("SYSFS_PATH", dir)
	t.Setenv("PATH", dir)
	return dir
}

func TestOnlyThisProcessCounts(t *testing.T) {
	dir := mock(t, `[ "$1 $2" = "resource show" ] && /bin/cat "$SYSFS_PATH/$3"`)
	threads, err := os.ReadDir("/proc/self/task")
	require.NoError(t, err)
	ids := strings.NewReplacer("MAIN", strconv.Itoa(os.Getpid()), "THREAD", threads[len(threads)-1].Name(), "OTHER", fmt.Sprint(os.Getppid()))
	var counter Counter
	count := func(listings map[string]string) Counts {
		for word, listing := range listings {
			require.NoError(t, os.WriteFile(filepath.Join(dir, word), []byte(ids.Replace(listing)), 0o666))
		}
		counts, err := counter.Count(t.Context())
		require.NoError(t, err)
		return counts
	}
	assert.Equal(t, Counts{3, 1, 1, 0}, count(map[string]string{
		"qp": "link mock0/1 lqpn 1 type GSI state RTS sq-psn 0 comm [ib_core] \n" +
			"link mock0/1 lqpn 7 rqpn 9 type RC state RTS pdn 3 pid MAIN comm a b \n" +
			"link mock0/- lqpn 8 type RC state RESET pdn 3 pid THREAD comm NCCL Service 0 \n" +
			"link mock0/1 lqpn 9 type RC state RTS pdn 3 pid THREAD comm NCCL Service 0 \n" +
			"link mock0/1 lqpn 10 type RC state RTS pdn 4 pid OTHER comm pid MAIN \n" +
			"link mock0/1 lqpn 11 type RC state RTS pdn 5 \n",
		"cq": "dev mock0 cqn 2 cqe 255 users 2 ctxn 1 pid THREAD comm x \n    drv_state 1\n\n",
		"mr": "dev mock0 mrlen 4096 pid MAIN comm x \ndev mock0 mrlen 4096 \n",
		"pd": "dev mock0 pdn 4 users 1 ctxn 2 pid OTHER comm y \n",
	}))
	// The thread has ended. It left one queue pair, and another process has the number of the second.
	assert.Equal(t, Counts{1, 0, 0, 0}, count(map[string]string{
		"qp": "link mock0/1 lqpn 8 type RC state RTS pdn 3 \nlink mock0/1 lqpn 9 type RC state RTS pdn 4 pid OTHER comm y \n" +
			"link mock0/1 lqpn 11 type RC state RTS pdn 5 \nlink mock1/1 lqpn 8 type RC state RTS pdn 5 \n",
		"cq": "dev mock0 cqn 2 cqe 255 users 2 comm [ib_core] \n",
		"mr": "dev mock0 mrlen 4096 \n",
	}))
}

func TestWhyThereAreNoCounts(t *testing.T) {
	why := func() error {
		_, err := new(Counter).Count(t.Context())
		return err
	}
	mock(t, "echo 'error: Operation not permitted' >&2; exit 1")
	assert.EqualError(t, why(), "`rdma resource show qp` failed: error: Operation not permitted")

	dir := mock(t, "echo '0: mock0: pd 3 cq 4 qp 5'")
	assert.ErrorContains(t, why(), "names no device")

	defer func(paths []string) { offPath = paths }(offPath)
	offPath = nil
	require.NoError(t, os.Remove(filepath.Join(dir, "rdma")))
	assert.ErrorContains(t, why(), "install iproute2")

	t.Setenv("SYSFS_PATH", t.TempDir())
	assert.ErrorContains(t, why(), "no RDMA device")
}
