package main

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/cclgen/cclgen/bench/internal/tool"
)

// nativePeer is a C++ program of the folder peers. It binds its own ranks to their cores, and prints its
// median time in microseconds.
type nativePeer struct {
	source, compiler string
	launcher, args   []string

	binary string
}

func threads(loop string, bytes, calls int) *nativePeer {
	return &nativePeer{
		source: "threads.cpp", compiler: cmp.Or(os.Getenv("CXX"), "c++"),
		args: []string{loop, strconv.Itoa(bytes), strconv.Itoa(calls)},
	}
}

// The MPIs go by Debian's names, since a plain mpirun may belong to either.
func openMPI(bytes, calls int) *nativePeer {
	return mpiPeer("mpicxx.openmpi", bytes, calls,
		"mpirun.openmpi", "--allow-run-as-root", "--bind-to", "none", "--host", "localhost:"+strconv.Itoa(ranks),
		"--mca", "pml", "ob1", "--mca", "btl", "self,vader")
}

func mpich(bytes, calls int) *nativePeer {
	return mpiPeer("mpicxx.mpich", bytes, calls, "mpiexec.mpich", "-genv", "UCX_TLS", "self,sm")
}

func mpiPeer(compiler string, bytes, calls int, launcher ...string) *nativePeer {
	return &nativePeer{
		source: "mpi_reduce_scatter.cpp", compiler: compiler, launcher: append(launcher, "-n", strconv.Itoa(ranks)),
		args: []string{strconv.Itoa(bytes), strconv.Itoa(calls)},
	}
}

func (p *nativePeer) prepare(ctx context.Context, s *session) error {
	compiler := strings.Fields(p.compiler)
	for _, words := range [][]string{compiler, p.launcher} {
		if len(words) == 0 {
			continue
		}
		if _, err := exec.LookPath(words[0]); err != nil {
			return missingError{words[0]}
		}
	}
	p.binary = filepath.Join(s.scratch, p.source+"."+filepath.Base(compiler[0]))
	if _, err := os.Stat(p.binary); err == nil {
		return nil // another row has built it
	}
	args := append(compiler[1:], "-O3", "-march="+s.march, "-std=c++17", "-pthread",
		filepath.Join(s.scratch, "peers", p.source), "-o", p.binary)
	_, err := output(tool.Command(ctx, compiler[0], args...))
	return err
}

func (p *nativePeer) measure(ctx context.Context, _ *session, _ int) (float64, error) {
	words := slices.Concat(p.launcher, []string{p.binary}, p.args)
	text, err := output(tool.Command(ctx, words[0], words[1:]...))
	if err != nil {
		return 0, err
	}
	return strconv.ParseFloat(strings.TrimSpace(string(text)), 64)
}
