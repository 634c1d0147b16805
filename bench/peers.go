package main

import (
	"cmp"
	"context"
	"embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
)

//go:embed peers
var peerSources embed.FS

// peer is a program of the folder peers. It prints its median time in microseconds.
type peer struct {
	name, source string
	mpi          bool
	bytes        int64
}

// build compiles the peer and returns the command that runs it.
func (p peer) build(ctx context.Context, scratch string) ([]string, error) {
	dir := filepath.Join(scratch, p.source)
	if err := os.CopyFS(dir, peerSources); err != nil {
		return nil, err
	}
	binary := filepath.Join(dir, "peer")
	compiler, command := cmp.Or(os.Getenv("CXX"), "c++"), []string{binary, strconv.FormatInt(p.bytes, 10), strconv.Itoa(timedCalls)}
	if p.mpi {
		compiler = openMPI("mpicxx")
		command = append([]string{
			openMPI("mpirun"), "--allow-run-as-root", "--oversubscribe", "--mca", "btl", "self,vader", "-np", strconv.Itoa(ranks),
		}, command...)
	}
	output, err := exec.CommandContext(ctx, compiler, "-O3", "-march=native", "-std=c++17", "-pthread",
		filepath.Join(dir, "peers", p.source), "-o", binary).CombinedOutput()
	if err != nil {
		return nil, fmt.Errorf("building the peer %s with %s: %w\n%s", p.name, compiler, err, output)
	}
	return command, nil
}

// openMPI prefers Debian's name for a tool, since the plain one may belong to another MPI.
func openMPI(tool string) string {
	if path, err := exec.LookPath(tool + ".openmpi"); err == nil {
		return path
	}
	return tool
}

func timePeer(ctx context.Context, command []string) (float64, error) {
	run := exec.CommandContext(ctx, command[0], command[1:]...)
	run.Stderr = os.Stderr
	output, err := run.Output()
	if err != nil {
		return 0, fmt.Errorf("running %s: %w", command[0], err)
	}
	return strconv.ParseFloat(strings.TrimSpace(string(output)), 64)
}
