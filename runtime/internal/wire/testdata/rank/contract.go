package main

import (
	"bytes"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/cclgen/cclgen/runtime/internal/control"
)

var scenarios = map[string]func(table){
	"order": order, "threads": threads, "idle": idle, "abort": abort, "huge": huge,
	"sender-dies":   func(t table) { peerDies(t, 0) },
	"receiver-dies": func(t table) { peerDies(t, 1) },
}

func pattern(size, seed int) []byte {
	data := allocate(size)
	for i := range data {
		data[i] = byte(seed + i%251)
	}
	return data
}

func (t table) peers() (peers []int) {
	for peer := range t.ranks {
		if peer != t.rank {
			peers = append(peers, peer)
		}
	}
	return peers
}

// swap posts all sends before any receive, and waits for the last first.
func (t table) swap(tag int, sizes ...int) {
	var waits []func() error
	for _, peer := range t.peers() {
		for i, size := range sizes {
			waits = append(waits, t.send(peer, tag, pattern(size, tag+7*i+t.rank)))
		}
	}
	for _, peer := range t.peers() {
		for i, size := range sizes {
			got := allocate(size)
			wait := t.recv(peer, tag, got)
			waits = append(waits, func() error {
				succeed(wait())
				expect(bytes.Equal(got, pattern(size, tag+7*i+peer)), "message %d of rank %d, tag %d, differs", i, peer, tag)
				return nil
			})
		}
	}
	for i := range waits {
		succeed(waits[len(waits)-1-i]())
	}
}

func order(t table) {
	t.swap(0, 0, 5, 5, 1<<20+3, 0, 5)
	t.swap(lastTag, 70000)
}

func threads(t table) {
	var group sync.WaitGroup
	for tag := range 4 {
		group.Add(1)
		go func() {
			defer group.Done()
			for round := range 20 {
				t.swap(tag+1, 1+round*3000)
			}
		}()
	}
	group.Wait()
}

func idle(t table) {
	const pause = time.Second
	if t.rank == 0 {
		time.Sleep(pause)
	}
	before := processorTime()
	t.swap(9, 1)
	used := processorTime() - before
	expect(used < pause/4, "a wait of %v used %v of processor time", pause, used)
}

func abort(t table) {
	peer := (t.rank + 1) % t.ranks
	waits := []func() error{t.recv(peer, 10, allocate(8)), t.send(peer, 11, allocate(1<<20))}
	results := make(chan error)
	for _, wait := range waits {
		go func() { results <- wait() }()
	}
	time.Sleep(100 * time.Millisecond)
	t.Abort()
	for _, err := range []error{<-results, <-results, t.send(peer, 12, nil)()} {
		expect(err != nil && err.Error() == "the transfers were aborted", "after an abort: %v", err)
	}
}

func huge(t table) {
	const size, step = 4<<30 + 5, 1<<27 + 1
	data := allocate(size)
	marks := []int{size - 1}
	for i := 0; i < size; i += step {
		marks = append(marks, i)
	}
	if t.rank == 0 {
		for n, i := range marks {
			data[i] = byte(n + 1)
		}
		succeed(t.send(1, 0, data)())
		return
	}
	succeed(t.recv(0, 0, data)())
	for n, i := range marks {
		expect(data[i] == byte(n+1), "byte %d differs", i)
	}
}

// peerDies ends one of two ranks in the middle of a long message from rank 0.
func peerDies(t table, victim int) {
	data := allocate(1 << 30)
	var wait func() error
	if t.rank == 0 {
		data[0] = 1
		wait = t.send(1, 1, data)
	} else {
		wait = t.recv(0, 1, data)
	}
	if t.rank == victim {
		// Rank 0 cannot see the first byte land, so it waits until it has spent some time on sending.
		for start := processorTime(); t.rank == 1 && data[0] == 0 || processorTime() < start+10*time.Millisecond; {
			time.Sleep(time.Millisecond)
		}
		os.Exit(0)
	}
	err := wait()
	expect(err != nil, "the transfer with a dead rank succeeded")
	expect(t.send(victim, 2, nil)() != nil, "a later transfer succeeded")
	fmt.Println(err)
	succeed(t.Close())
	os.Exit(0)
}

// useLink has rank 0 echo each message. The others close with theirs still under way.
func useLink(link control.Link, rank, size int) {
	messages := [][]byte{{}, pattern(1<<20, 1), []byte("last")}
	if rank == 0 {
		for left, got := size-1, 0; left > 0; {
			from, message, err := link.Receive()
			if err != nil {
				expect(from > 0, "the link failed: %v", err)
				left--
				expect(left > 0 || got == (size-1)*(len(messages)+1), "only %d messages came", got)
				continue
			}
			got++
			succeed(link.Send(from, message))
		}
	} else {
		for _, message := range messages {
			succeed(link.Send(0, message))
		}
		for i, want := range messages {
			from, got, err := link.Receive()
			expect(err == nil && from == 0 && bytes.Equal(got, want), "echo %d from %d differs: %v", i, from, err)
		}
		succeed(link.Send(0, messages[1]))
	}
	succeed(link.Close())
	from, _, err := link.Receive()
	expect(from == -1 && err != nil, "a closed link gave %d, %v", from, err)
}
