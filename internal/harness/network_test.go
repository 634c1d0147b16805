//go:build !cuda && !hip

package harness

import (
	"encoding/json"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cclgen/cclgen/internal/base/network"
	"github.com/cclgen/cclgen/internal/testing/testkernel"
)

// plantLog makes the harness act as on a GPU, whose library writes these lines where it is told to.
func plantLog(t *testing.T, lines ...string) {
	t.Setenv("NCCL_DEBUG", "")
	backend, start := networkBackend, startNetworkLog
	t.Cleanup(func() { networkBackend, startNetworkLog = backend, start })
	networkBackend = "cuda"
	startNetworkLog = func(stderr io.Writer) (*network.Capture, error) {
		capture, err := start(stderr)
		require.NoError(t, err)
		return capture, os.WriteFile(os.Getenv("NCCL_DEBUG_FILE"), []byte("a:1:1 [0] "+strings.Join(lines, "\na:1:1 [0] ")), 0o600)
	}
}

func TestTheNetworkIsReportedAndHeldToTheFlag(t *testing.T) {
	plantLog(t, "NCCL INFO NET/OFI Selected Provider is cxi (found 4 nics)", "NCCL INFO Using network AWS Libfabric",
		"net.cc:9 NCCL WARN a cable is loose")
	code, stdout, stderr := run("--expect-network Libfabric/cxi")
	assert.Zero(t, code)
	assert.Contains(t, stdout, "\n  network: AWS Libfabric/cxi, on one node\n")
	assert.Equal(t, "a:1:1 [0] net.cc:9 NCCL WARN a cable is loose\n", stderr)

	code, r := runJSON(t, "--expect-network IB --ranks 3")
	assert.Equal(t, []any{3, "ERROR", "cxi"}, []any{code, r.Verdict, r.Network.Provider})
	assert.Contains(t, r.Error, "the network is AWS Libfabric/cxi")
}

func TestSocketsAcrossNodesAreReportedWhateverTheVerdict(t *testing.T) {
	plantLog(t, "NCCL INFO Using network Socket", "NCCL INFO comm 0x1 rank 0 nRanks 2 nNodes 2 localRanks 1")
	for args, want := range map[string]int{"": 0, fault(testkernel.Stall) + "--timeout 200ms": 1} {
		code, stdout, stderr := run(args + " --json")
		var r report
		require.NoError(t, json.Unmarshal([]byte(stdout), &r))
		assert.Equal(t, want, code)
		assert.Contains(t, r.Network.Fault, "TCP sockets")
		assert.Contains(t, stderr, "likely environment fault")
	}
}

func TestAnUnknownNetworkIsNotTheExpectedOne(t *testing.T) {
	plantLog(t, "NCCL INFO Bootstrap : Using eth0")
	code, r := runJSON(t, "")
	assert.Equal(t, []any{0, "unknown"}, []any{code, r.Network.Name})
	code, _, _ = run("--expect-network unknown")
	assert.Equal(t, 3, code)
}

func TestTheCPUBackendHasNoNetwork(t *testing.T) {
	code, r := runJSON(t, "--expect-network IB")
	assert.Equal(t, 2, code)
	assert.Contains(t, r.Error, "the cpu backend uses neither")
	assert.Nil(t, r.Network)
}
