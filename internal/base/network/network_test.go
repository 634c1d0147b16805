package network

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func parse(t testing.TB, text string) Log {
	var log Log
	require.NoError(t, log.Read(strings.NewReader(text)))
	return log
}

// on gives the lines of one process.
func on(host string, messages ...string) (text string) {
	for _, message := range messages {
		text += host + ":41:57 [0] NCCL INFO " + message + "\n"
	}
	return text
}

const (
	sockets  = "Using network Socket"
	noPlugin = "NET/Plugin : No plugin found (libnccl-net.so), using internal implementation"
	oldOFI   = "NET/OFI Selected Provider is cxi (found 4 nics)"
	newOFI   = "NET/OFI Selected provider is efa, fabric is efa-direct (found 32 nics)"
	twoNodes = "comm 0x55 rank 0 nRanks 8 nNodes 2 localRanks 4 localRank 0 MNNVL 0"
)

func TestLogs(t *testing.T) {
	for name, c := range map[string]struct{ log, network, fault string }{
		"old OFI":     {on("a", oldOFI, "Using network AWS Libfabric", twoNodes), "AWS Libfabric/cxi, across 2 nodes", ""},
		"new OFI":     {on("a", newOFI, "Using network Libfabric"), "Libfabric/efa, on one node", ""},
		"healthy IB":  {on("a", noPlugin, "NET/IB : Using [0]mlx5_0:1/IB", "Using network IB", twoNodes), "IB, across 2 nodes", ""},
		"no IB":       {on("a", "NET/IB : No device found.", "NET/IB : Using ; OOB eth0", sockets), "Socket, on one node", ""},
		"by nNodes":   {on("a", noPlugin, sockets, twoNodes, "comm 0x56 nNodes 1 "), "Socket, across 2 nodes", "the log says: " + noPlugin},
		"by hosts":    {on("a", sockets) + on("b", "Bootstrap : Using eth0"), "Socket, across 2 nodes", "TCP sockets"},
		"OFI failed":  {on("a", oldOFI, "NET/OFI aws-ofi-nccl initialization failed", sockets, twoNodes), "Socket, across 2 nodes", "initialization failed"},
		"one bad":     {on("a", "Using network IB") + on("b", sockets), "mixed (IB on a; Socket on b), across 2 nodes", "TCP sockets"},
		"two plugins": {on("a", "Using network IB") + on("b", "Using network UCX"), "mixed (IB on a; UCX on b), across 2 nodes", "different"},
		"channels":    {on("a", "Channel 00/0 : 3[3] -> 4[0] [send] via NET/AWS Libfabric/2/GDRDMA"), "AWS Libfabric, on one node", ""},
		"CRLF":        {strings.ReplaceAll(on("a", sockets)+on("b", sockets), "\n", "\r\n"), "Socket, across 2 nodes", "TCP"},
		"no prefix":   {"NCCL INFO Using network IB", "IB", ""},
		"not NCCL's":  {"docker: Using network bridge\n" + on("a", "Trees [0] 1/-1/-1"), "unknown, on one node", ""},
		"binary":      {strings.Repeat("\x00\xff\x1b[NCCL ", 50_000), "unknown", ""},
		"in a row": {on("a1", sockets) + "  8  2  float  sum  -1" + on("a1", "AllReduce") + "  9.1  0.0  0.0  0" + on("a1", "AllReduce"),
			"Socket, on one node", ""},
		"glued choice":  {on("a1", sockets) + "Loading" + on("a1", sockets), "Socket, on one node", ""},
		"glued, by pid": {on("a1", sockets) + "0a1:77:78 [1] NCCL INFO AllReduce\n", "Socket, on one node", ""},
		"cut host":      {on("node1", sockets) + on("de1", "AllReduce"), "Socket, on one node", ""},
		"like hosts":    {on("worker", sockets) + on("gpu-worker", sockets), "Socket, across 2 nodes", "TCP"},
		"time of day":   {"11:59:58 [INFO] NCCL INFO " + sockets + "\n12:00:01 [INFO] NCCL INFO " + sockets, "Socket", ""},
		"one long line": {strings.ReplaceAll(on("a", "Using network IB")+on("b", "Using network IB"), "\n", " "), "IB, across 2 nodes", ""},
		"cut name":      {on("a", "Using network AWS Libfabric") + on("b", "Using network AWS Lib"), "AWS Libfabric, across 2 nodes", ""},
		"one provider":  {on("a", oldOFI, "Using network AWS Libfabric") + on("b", "Using network Libfabric"), "AWS Libfabric/cxi, across 2 nodes", ""},
		"glued channel": {on("a", oldOFI, "Using network Libfabric") + "-1" + on("a", "Channel 00/0 : 0[0] -> 1[0] [send] via NET/Libfabric/0"),
			"Libfabric/cxi, on one node", ""},
		"HPC-X":      {on("a", "Using network IBext_v9") + on("b", "Using network NCCL RDMA Plugin v9"), "IBext_v9, across 2 nodes", ""},
		"HPC-X, UCX": {on("a", "P2P plugin v9 UCX", "Using network NCCL RDMA Plugin v9"), "UCX, on one node", ""},
		"half HPC-X": {on("a", "Using network IB") + on("b", "Using network IBext"), "mixed (IB on a; IBext on b), across 2 nodes", "different"},
		"apart": {on("a", sockets, "comm 0x1 nNodes 1") + on("b", sockets, "comm 0x1 nNodes 1"),
			"Socket, on 2 nodes, but no communicator needs it between them", ""},
		"stuck across": {on("a", sockets, "comm 0x1 nNodes 1", sockets) + on("b", sockets, "comm 0x1 nNodes 1"), "Socket, across 2 nodes", "TCP"},
		"tags": {on("[1,0]<stdout>:a", sockets) + on("12: a", sockets) + on("[default3]:a", sockets) + on("[7] a", sockets) +
			on("[2025-01-02 03:04:05] a", sockets) + on("\x1b[36m(Worker pid=7)\x1b[0ma", sockets+"\x1b[32m [repeated 3x]\x1b[0m"),
			"Socket, on one node", ""},
	} {
		text := Conclude(parse(t, c.log)).Text("")
		first, rest, _ := strings.Cut(text, "\n")
		assert.Equal(t, "network: "+c.network, first, name)
		assert.Equal(t, c.fault == "", rest == "", "%s: %s", name, rest)
		assert.Contains(t, rest, c.fault, name)
	}
}

func TestProviders(t *testing.T) {
	const overTCP = "tcp or sockets provider"
	job := func(providers string) *Path {
		text := ""
		for i, provider := range strings.Fields(providers) {
			text += on(fmt.Sprint("node", i), "NET/OFI Selected Provider is "+provider, "Using network AWS Libfabric")
		}
		return Conclude(parse(t, text))
	}
	for providers, fault := range map[string]string{
		"efa efa": "", "tcp": "", "efa cxi": "different libfabric providers",
		"efa tcp": overTCP, "sockets sockets": overTCP, "tcp;ofi_rxm tcp;ofi_rxm": overTCP,
	} {
		got := job(providers).Fault
		assert.Equal(t, fault == "", got == "", providers)
		assert.Contains(t, got, fault, providers)
	}
	tcp := job("tcp tcp")
	require.NoError(t, tcp.Expect("Libfabric"))
	assert.NotEmpty(t, tcp.Fault)
	require.NoError(t, tcp.Expect("Libfabric/tcp"))
	assert.Empty(t, tcp.Fault)
}

func TestALineIsFoundBehindAnyLengthOfOtherText(t *testing.T) {
	for _, length := range []int{window - 40, window - 1, window, 2*window - longestLine - 30, 5 << 20} {
		path := Conclude(parse(t, strings.Repeat("#", length)+on("a", "Using network IB")))
		assert.Equal(t, []Use{{Name: "IB", Hosts: []string{"a"}}}, path.Uses, length)
	}
}

func TestExpect(t *testing.T) {
	cxi := parse(t, on("a", oldOFI, "Using network AWS Libfabric"))
	for wanted, matches := range map[string]bool{
		"AWS Libfabric/cxi": true, "aws libfabric": true, "Libfabric/CXI": true, "AWS Libfabric/efa": false, "AWS": false, "IB": false,
	} {
		assert.Equal(t, matches, Conclude(cxi).Expect(wanted) == nil, wanted)
	}
	assert.ErrorContains(t, Conclude(cxi, Log{}).Expect("Libfabric"), "AWS Libfabric/cxi on a; unknown")
	assert.Error(t, Conclude(cxi, parse(t, on("b", newOFI, "Using network Libfabric"))).Expect("Libfabric/cxi"))

	for _, plugin := range []string{"IBext", "IBext_v8", "NCCL RDMA Plugin v10"} {
		for wanted, matches := range map[string]bool{"IB": true, "IBext": true, plugin: true, "Socket": false} {
			assert.Equal(t, matches, Conclude(parse(t, on("a", "Using network "+plugin))).Expect(wanted) == nil, "%s as %s", plugin, wanted)
		}
	}
	assert.Error(t, Conclude(parse(t, on("a", "Using network IB"))).Expect("IBext"))

	tcp := Conclude(parse(t, on("a", sockets, twoNodes)))
	require.NoError(t, tcp.Expect("Socket"))
	assert.Empty(t, tcp.Fault)
}

func setVariables(t *testing.T, level, subsystems, file string) {
	for variable, value := range map[string]string{levelVariable: level, subsystemsVariable: subsystems, fileVariable: file} {
		if t.Setenv(variable, value); value == "" {
			require.NoError(t, os.Unsetenv(variable))
		}
	}
}

func TestTheUserStillSeesWhatWasAskedFor(t *testing.T) {
	const version, warning = "NCCL version 2.21.5+cuda12.4\n", "a:41:57 [0] misc/socket.cc:49 NCCL WARN refused\n"
	all := version + on("a", sockets) + warning
	for _, c := range []struct{ level, subsystems, file, wantSubsystems, want string }{
		{"", "", "", "INIT,NET", warning},
		{"", "ALL", "never opened.log", "INIT,NET", warning},
		{"WARN", "", "", "INIT,NET", version + warning},
		{"info", "", "", "", all},
		{"INFO", "COLL", "/dev/stdout", "COLL,INIT", all},
		{"TRACE", "^init,COLL", "", "^COLL", all},
	} {
		dir := t.TempDir()
		t.Setenv("TMPDIR", dir)
		setVariables(t, c.level, c.subsystems, c.file)
		var stderr bytes.Buffer
		capture, err := Start(&stderr)
		require.NoError(t, err)
		assert.Equal(t, c.wantSubsystems, os.Getenv(subsystemsVariable))
		assert.Contains(t, "info INFO TRACE", os.Getenv(levelVariable))
		require.Equal(t, dir, filepath.Dir(os.Getenv(fileVariable)))
		require.NoError(t, os.WriteFile(os.Getenv(fileVariable), []byte(strings.TrimSuffix(all, "\n")), 0o600))
		assert.Equal(t, "Socket", Conclude(capture.Log()).Name)
		capture.Close()
		assert.Equal(t, c.want, stderr.String(), c)
		assert.Equal(t, c.level+c.file, os.Getenv(levelVariable)+os.Getenv(fileVariable))
		assert.NoError(t, os.Remove(dir), "the folder is empty again")
	}
}

func TestTheUsersFileIsReadButNotAnEarlierRuns(t *testing.T) {
	dir := t.TempDir()
	setVariables(t, "INFO", "", dir+"/100%%.%p")
	file := fmt.Sprintf("%s/100%%.%d", dir, os.Getpid())
	require.NoError(t, os.WriteFile(file, []byte(on("a", sockets)), 0o600))
	require.NoError(t, os.Chtimes(file, time.Unix(1, 0), time.Unix(1, 0)))
	capture, err := Start(nil)
	require.NoError(t, err)
	assert.False(t, Conclude(capture.Log()).Known())
	require.NoError(t, os.WriteFile(file, []byte(on("a", "Using network IB")), 0o600))
	assert.Equal(t, "IB", Conclude(capture.Log()).Name)
	capture.Close()
	assert.FileExists(t, file)
}

func FuzzRead(f *testing.F) {
	f.Add(on("[1,0]<stdout>:a", oldOFI, sockets, twoNodes))
	f.Add(" [NCCL WARN :: [NCCL INFO via NET//")
	f.Fuzz(func(t *testing.T, text string) {
		assert.NotContains(t, Conclude(parse(t, text)).Text(""), "\x1b")
	})
}
