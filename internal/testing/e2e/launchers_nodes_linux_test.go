package e2e

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// node is a network namespace with a host name of its own. As a slice, it is the command that enters it.
type node []string

const firstAddress = "10.0.0.1"

func (n node) line(args ...string) []string { return slices.Concat(n, args) }

func (n node) ip(t *testing.T, args string) {
	t.Helper()
	succeeds(t, n[0], slices.Concat(n[1:], []string{needProgram(t, "ip")}, strings.Fields(args))...)
}

// newNode keeps the namespaces alive with a process that ends when its input closes.
func newNode(t *testing.T, name string, unshare ...string) (n node, pid string) {
	t.Helper()
	line := append(unshare, "--net", "--uts", "sh", "-c", "hostname "+name+" && echo && exec cat")
	holder := exec.Command(line[0], line[1:]...)
	input, err := holder.StdinPipe()
	require.NoError(t, err)
	output, err := holder.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, holder.Start())
	t.Cleanup(func() {
		_ = input.Close()
		_ = holder.Wait()
	})
	if _, err := bufio.NewReader(output).ReadString('\n'); err != nil {
		skipUnlessCI(t, fmt.Errorf("this system does not let %q make namespaces", line))
	}
	pid = strconv.Itoa(holder.Process.Pid)
	n = node{needProgram(t, "nsenter"), "--target", pid, "--net", "--uts"}
	if os.Getuid() != 0 {
		n = append(n, "--user", "--preserve-credentials")
	}
	return n, pid
}

// twoNodes are joined by a link called cable, and reach nothing else.
func twoNodes(t *testing.T) []node {
	t.Helper()
	unshare := []string{needProgram(t, "unshare")}
	if os.Getuid() != 0 {
		unshare = append(unshare, "--user", "--map-root-user")
	}
	first, _ := newNode(t, "node0", unshare...)
	second, pid := newNode(t, "node1", first.line(unshare[0])...)
	first.ip(t, "link add cable type veth peer name cable netns "+pid)
	nodes := []node{first, second}
	for i, n := range nodes {
		n.ip(t, fmt.Sprintf("address add 10.0.0.%d/24 dev cable", i+1))
		n.ip(t, "link set cable up")
		n.ip(t, "link set lo up")
	}
	return nodes
}

func TestMoEBetweenTwoNodes(t *testing.T) {
	t.Parallel()
	moe, nodes := quickMoE(t), twoNodes(t)
	start := func(size int, flags []string) (ranks []*process) {
		job := byHand{size: size, env: []string{"MASTER_ADDR=" + firstAddress, "MASTER_PORT=29500", "GLOO_SOCKET_IFNAME=cable"}}
		for rank := range size {
			ranks = append(ranks, job.start(t, rank, nodes[2*rank/size].line(slices.Concat(moe, flags)...)...))
		}
		return ranks
	}
	got := endTogether(t, 0, start(4, brief)...)
	assert.Equal(t, launchReport{Verdict: "PASS", Launcher: "env", Ranks: 4, Nodes: 2, Workers: 1, DataPath: "Gloo"},
		decode[launchReport](t, got.stdout))

	flags, dir, await := endless(t)
	ranks := start(2, flags)
	await()
	nodes[1].ip(t, "link set cable down")
	for rank, p := range ranks {
		got := p.wait(t)
		assert.Equal(t, 1, got.code, got)
		assert.Contains(t, got.String(), fmt.Sprintf("rank %d was lost: ", 1-rank))
	}
	assert.Empty(t, filesIn(t, dir))
}

const slurmConfig = `ClusterName=test
SlurmctldHost=node0(` + firstAddress + `)
SlurmUser=root
AuthInfo=socket=DIR/munge.socket
StateSaveLocation=DIR
SlurmdSpoolDir=DIR
SlurmctldPidFile=DIR/slurmctld.pid
SlurmdPidFile=DIR/slurmd.pid
SlurmctldLogFile=DIR/slurmctld.log
SlurmdLogFile=DIR/slurmd.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
ReturnToService=2
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=` + firstAddress + ` CPUs=4
PartitionName=all Nodes=localhost Default=YES
`

// startSlurm runs a cluster of one node, in a network of its own, and returns its srun and the node.
func startSlurm(t *testing.T) (launcher, node) {
	t.Helper()
	if os.Getuid() != 0 {
		t.Skip("slurmd needs root")
	}
	n, dir := twoNodes(t)[0], t.TempDir()
	in := func(name string) string { return filepath.Join(dir, name) }
	require.NoError(t, os.WriteFile(in("slurm.conf"), []byte(strings.ReplaceAll(slurmConfig, "DIR", dir)), 0o644))
	require.NoError(t, os.WriteFile(in("cgroup.conf"), []byte("CgroupPlugin=cgroup/v1\n"), 0o644)) // v2 needs systemd
	require.NoError(t, os.WriteFile(in("munge.key"), []byte(strings.Repeat("only a test ", 4)), 0o600))
	env := []string{"SLURM_CONF=" + in("slurm.conf"), "GLOO_SOCKET_IFNAME=lo", "UCX_TLS=self,sm"}
	startProcess(t, nil, n.line(needProgram(t, "munged"), "--foreground", "--force", "--socket", in("munge.socket"),
		"--key-file", in("munge.key"), "--pid-file", in("munged.pid"), "--seed-file", in("munged.seed"))...)
	require.Eventually(t, func() bool { _, err := os.Stat(in("munge.socket")); return err == nil }, time.Minute, 20*time.Millisecond)
	startProcess(t, env, n.line(needProgram(t, "slurmctld"), "-D")...)
	startProcess(t, env, n.line(needProgram(t, "slurmd"), "-D", "-N", "localhost")...)
	for start := time.Now(); ; time.Sleep(200 * time.Millisecond) {
		if startProcess(t, env, n.line("sinfo", "--noheader", "--format", "%t")...).wait(t).stdout == "idle\n" {
			break
		}
		log, _ := os.ReadFile(in("slurmd.log"))
		require.Less(t, time.Since(start), time.Minute, "the node never came up:\n%s", log)
	}
	return launcher{name: "srun", program: n[0], flags: n[1:].line("srun", "--ntasks"), env: env, way: "env", dataPath: "Gloo"}, n
}

func TestMoEUnderSlurm(t *testing.T) {
	onlyInLongTests(t)
	moe := quickMoE(t)
	srun, n := startSlurm(t)
	srun.passes(t, 4, append(moe, "--rendezvous", t.TempDir())...)

	inContainer := srun.with("RANK=0", "LOCAL_RANK=0", "WORLD_SIZE=8")
	inContainer.passes(t, 2, append(moe, "--rendezvous", t.TempDir())...)
	const twoInEachTask = `exec torchrun --nnodes 2 --node-rank "$SLURM_PROCID" --master-addr 127.0.0.1 --nproc-per-node 2 --no-python "$@"`
	nested := inContainer.start(t, 2, slices.Concat([]string{"sh", "-c", twoInEachTask, "sh"}, moe, brief)...).wait(t)
	require.Equal(t, 0, nested.code, nested)
	assert.Equal(t, 4, decode[launchReport](t, nested.stdout).Ranks)

	withPMI := srun.with("SLURM_MPI_TYPE=pmi2")
	withPMI.way, withPMI.dataPath = "mpi", "MPICH"
	withPMI.passes(t, 3, append(moe, "--launcher", "mpi")...)

	script := documentedScript(t, "#!/bin/bash", moe, "#SBATCH --gpus", "# --gpus")
	output := filepath.Join(t.TempDir(), "job.out")
	got := startProcess(t, srun.env, n.line("sbatch", "--wait", "--nodes", "1", "--output", output, script)...).wait(t)
	printed, _ := os.ReadFile(output)
	require.Equal(t, 0, got.code, "%s%s", got, printed)
	assert.Contains(t, string(printed), "PASS moe on the cpu backend, 4 ranks")
}

func TestTheTorchrunScriptBetweenTwoNodes(t *testing.T) {
	onlyInLongTests(t)
	needProgram(t, "torchrun")
	script := documentedScript(t, "#!/bin/sh", quickMoE(t))
	var agents []*process
	for number, n := range twoNodes(t) {
		agents = append(agents, startProcess(t, []string{"OMP_NUM_THREADS=1"}, n.line("sh", script, strconv.Itoa(number), firstAddress)...))
	}
	first, second := agents[0].wait(t), agents[1].wait(t)
	require.Equal(t, []any{0, 0, ""}, []any{first.code, second.code, second.stdout}, "%s%s", first, second)
	assert.Regexp(t, `^PASS moe on the cpu backend, 8 ranks(?s:.*)on 2 nodes`, first.stdout)
}

// documentedScript saves the job script that starts with the given line, with a cpu binary for its GPU one.
func documentedScript(t *testing.T, firstLine string, binary []string, replacements ...string) string {
	t.Helper()
	_, script, found := strings.Cut(readFile(t, filepath.Join(root, "docs", "clusters.md")), firstLine)
	require.True(t, found)
	script, _, _ = strings.Cut(firstLine+script, "```")
	script = strings.NewReplacer(append(replacements, "./moe-cuda", strings.Join(binary, " "))...).Replace(script)
	return writeFile(t, "job.sh", script)
}
