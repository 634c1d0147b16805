// Rank is one process of a wire's test: rank mpi|gloo|adopt SCENARIO...
package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/cclgen/cclgen/runtime/internal/gloo"
	"github.com/cclgen/cclgen/runtime/internal/mpi"
)

func expect(ok bool, format string, args ...any) {
	if !ok {
		fmt.Printf("error: "+format+"\n", args...)
		os.Exit(1)
	}
}

func succeed(err error) { expect(err == nil, "%v", err) }

func must[T any](value T, err error) T {
	succeed(err)
	return value
}

func main() {
	switch os.Args[1] {
	case "mpi":
		useWorld(must(mpi.Init(os.Getenv)))
	case "adopt":
		host()
	case "gloo":
		rank, size := must(strconv.Atoi(os.Getenv("RANK"))), must(strconv.Atoi(os.Getenv("WORLD_SIZE")))
		exchange := throughFiles(os.Getenv("FOLDER"), rank, size)
		t := tableOf(must(gloo.Connect(context.Background(), rank, size, exchange)))
		play(t)
		must(exchange(nil))
		succeed(t.Close())
		t.Abort()
		fmt.Printf("%s: rank %d of %d passed\n", t.Name(), t.rank, t.ranks)
	}
}

func play(t table) {
	for _, name := range os.Args[2:] {
		scenarios[name](t)
	}
	expect(recoversFromFault(), "a nil dereference did not panic")
}

func recoversFromFault() (recovered bool) {
	defer func() { recovered = recover() != nil }()
	var nowhere *bool
	return *nowhere
}

func useWorld(w *mpi.World) {
	expect(w.LocalRank == w.Rank, "rank %d has local rank %d", w.Rank, w.LocalRank)
	play(tableOf(must(w.Wire())))
	useLink(w.Link(), w.Rank, w.Size)
	succeed(w.Close(true))
	fmt.Printf("%s: rank %d of %d passed, multiple=%v\n", w.Library, w.Rank, w.Size, w.ThreadMultiple)
}

func throughFiles(folder string, rank, size int) func([]byte) ([][]byte, error) {
	round := 0
	return func(mine []byte) ([][]byte, error) {
		round++
		name := func(rank int) string { return filepath.Join(folder, fmt.Sprint(round, "-", rank)) }
		succeed(os.WriteFile(name(rank)+".new", mine, 0o666))
		succeed(os.Rename(name(rank)+".new", name(rank)))
		var all [][]byte
		for len(all) < size {
			if theirs, err := os.ReadFile(name(len(all))); err == nil {
				all = append(all, theirs)
			} else {
				time.Sleep(5 * time.Millisecond)
			}
		}
		return all, nil
	}
}
