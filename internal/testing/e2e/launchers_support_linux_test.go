package e2e

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cclgen/cclgen/internal/build/toolchain"
	"github.com/cclgen/cclgen/internal/testing/standin"
)

// needProgram finds a tool that only some tests use.
func needProgram(t *testing.T, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		path, err = exec.LookPath(filepath.Join("/usr/sbin", name))
	}
	skipUnlessCI(t, err)
	return path
}

// needBackend finds a GPU backend's toolchain, with stand-ins for HIP's libraries.
func needBackend(t *testing.T, backend toolchain.Backend) {
	t.Helper()
	if backend == toolchain.HIP {
		dir := t.TempDir()
		skipUnlessCI(t, standin.Build(dir))
		t.Setenv("RCCL_HOME", dir)
	}
	if backend != toolchain.CPU {
		_, err := toolchain.FindGPU(backend, false)
		skipUnlessCI(t, err)
	}
}

// process is a command whose descendants can be found by their environment, whatever their session.
type process struct {
	command        *exec.Cmd
	mark           string
	stdout, stderr bytes.Buffer
}

func startProcess(t *testing.T, env []string, line ...string) *process {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Minute)
	p := &process{command: exec.CommandContext(ctx, line[0], line[1:]...), mark: "CCLGEN_TEST_MARK=" + rand.Text()}
	p.command.Env = slices.Concat(os.Environ(), env, []string{p.mark})
	p.command.Stdout, p.command.Stderr, p.command.WaitDelay = &p.stdout, &p.stderr, 10*time.Second
	t.Cleanup(func() {
		for _, pid := range p.family() {
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
		cancel()
	})
	require.NoError(t, p.command.Start())
	return p
}

// family returns the live processes that the command started, and that have all the given settings.
func (p *process) family(settings ...string) (pids []int) {
	paths, _ := filepath.Glob("/proc/[0-9]*")
	for _, path := range paths {
		text, _ := os.ReadFile(path + "/environ") // empty once it has ended
		env := strings.Split(string(text), "\x00")
		if !slices.ContainsFunc(append(settings, p.mark), func(s string) bool { return !slices.Contains(env, s) }) {
			pid, _ := strconv.Atoi(filepath.Base(path))
			pids = append(pids, pid)
		}
	}
	return pids
}

// wait also requires that no process is left.
func (p *process) wait(t *testing.T) outcome {
	t.Helper()
	var exit *exec.ExitError
	if err := p.command.Wait(); !errors.As(err, &exit) {
		require.NoError(t, err)
	}
	assert.Eventually(t, func() bool { return len(p.family()) == 0 }, 10*time.Second, 20*time.Millisecond, "stray processes")
	state := p.command.ProcessState
	return outcome{state.ExitCode(), p.stdout.String(), p.stderr.String(), state}
}

// launcher is a program that starts ranks.
type launcher struct {
	name, program string
	flags, env    []string // the last flag takes the number of ranks
	rankVariable  string
	way, dataPath string // what the report should say
}

var (
	openMPI = launcher{
		name: "Open MPI", program: "mpirun.openmpi", rankVariable: "OMPI_COMM_WORLD_RANK", way: "mpi", dataPath: "Open MPI",
		flags: []string{"--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "--mca", "btl", "self,vader", "-np"},
	}
	mpich = launcher{
		name: "MPICH", program: "mpiexec.mpich", rankVariable: "PMI_RANK", way: "mpi", dataPath: "MPICH",
		flags: []string{"-np"}, env: []string{"UCX_TLS=self,sm"},
	}
	torchrun = launcher{
		name: "torchrun", program: "torchrun", rankVariable: "RANK", way: "env", dataPath: "Gloo",
		flags: []string{"--standalone", "--local-addr", "127.0.0.1", "--no-python", "--nproc-per-node"},
		env:   []string{"GLOO_SOCKET_IFNAME=lo", "OMP_NUM_THREADS=1"},
	}
)

func (l launcher) start(t *testing.T, ranks int, line ...string) *process {
	t.Helper()
	return startProcess(t, l.env, slices.Concat([]string{needProgram(t, l.program)}, l.flags, []string{strconv.Itoa(ranks)}, line)...)
}

func (l launcher) with(env ...string) launcher {
	l.env = slices.Concat(l.env, env)
	return l
}

type launchReport struct {
	Verdict, Error, Launcher string
	Ranks, Nodes, Workers    int
	DataPath                 string `json:"data_path"`
}

var brief = []string{"--iters", "2", "--warmup", "0", "--json"}

// passes requires one report, which is of all the ranks.
func (l launcher) passes(t *testing.T, ranks int, line ...string) {
	t.Helper()
	got := l.start(t, ranks, slices.Concat(line, brief)...).wait(t)
	require.Equal(t, 0, got.code, "%s on %d ranks: %s", l.name, ranks, got)
	report := decode[launchReport](t, got.stdout)
	assert.Equal(t, []any{"PASS", ranks, l.way}, []any{report.Verdict, report.Ranks, report.Launcher})
	if ranks > 1 {
		assert.Contains(t, report.DataPath, l.dataPath)
	}
}

// byHand starts ranks as a launcher would, so that each one's output and exit code can be seen.
type byHand struct {
	size int
	env  []string
	meet []string // flags
}

func inAFolder(t *testing.T, size int, env ...string) byHand {
	return byHand{size, append(env, "GLOO_SOCKET_IFNAME=lo"), []string{"--rendezvous", t.TempDir()}}
}

func (h byHand) start(t *testing.T, rank int, line ...string) *process {
	t.Helper()
	place := strings.Fields(fmt.Sprintf("RANK=%d LOCAL_RANK=%[1]d WORLD_SIZE=%d", rank, h.size))
	return startProcess(t, slices.Concat(place, h.env), slices.Concat(line, h.meet)...)
}

func (h byHand) startAll(t *testing.T, line ...string) (ranks []*process) {
	t.Helper()
	for rank := range h.size {
		ranks = append(ranks, h.start(t, rank, line...))
	}
	return ranks
}

// endTogether requires one exit code of all, and silence of all but rank 0, whose outcome it returns.
func endTogether(t *testing.T, code int, ranks ...*process) outcome {
	t.Helper()
	first := ranks[0].wait(t)
	require.Equal(t, code, first.code, first)
	for _, other := range ranks[1:] {
		got := other.wait(t)
		assert.Equal(t, []any{code, ""}, []any{got.code, got.String()})
	}
	return first
}

// endless returns flags that keep ranks at work, and a function that waits until they are.
func endless(t *testing.T) (flags []string, dir string, await func()) {
	dir = t.TempDir()
	flags = []string{"--warmup", "10000000", "--timeout", "8s", "--outputs", filepath.Join(dir, "out.safetensors")}
	return flags, dir, func() {
		t.Helper()
		require.Eventually(t, func() bool {
			entries, _ := os.ReadDir(dir)
			return slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
				info, err := entry.Info()
				return err == nil && info.Size() > 0 // the staged outputs; the probe of the folder is empty
			})
		}, 2*time.Minute, 10*time.Millisecond, "the first call never ended")
	}
}
