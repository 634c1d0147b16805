package mpi

/*
#include <stdlib.h>
#include "calls.h"
*/
import "C"

import (
	"errors"
	"sync"
	"time"
	"unsafe"
)

type handle = C.cclgen_mpi_handle

// The tags of a link's messages. A goodbye is the last that a rank sends to a peer.
const (
	lastPiece C.int = iota
	earlierPiece
	goodbye
)

// After shortQuiet the pump sleeps in a way that Send can end. Go's timers are too coarse before that.
const shortQuiet, longSleep = 8 * time.Millisecond, 4 * time.Millisecond

var errPeerLeft = errors.New("it closed its MPI link")

// transfer's data is C memory, since MPI keeps the address. That of a failed transfer is never freed.
type transfer struct {
	request    handle
	data       unsafe.Pointer
	tag, bytes C.int
}

type peer struct {
	sends, receives []transfer // oldest first
	partial         []byte
	gone            bool
}

type pump struct {
	*link
	peers  map[int]*peer
	busy   map[int]*peer // those with transfers
	gone   int
	broken bool
	moved  bool
}

func newPump(l *link) *pump {
	p := &pump{link: l, peers: map[int]*peer{}, busy: map[int]*peer{}}
	for rank := range l.size {
		if l.isPeer(rank) {
			p.peers[rank] = &peer{}
		}
	}
	return p
}

func (p *pump) run() {
	defer close(p.stopped)
	sayGoodbye := sync.OnceFunc(func() {
		for rank := range p.peers {
			p.send(rank, goodbye, nil)
		}
	})
	noteFlushed := sync.OnceFunc(func() { close(p.flushed) })
	for quietSince := time.Now(); ; {
		p.mutex.Lock()
		outbox, closed, abandoned := p.outbox, p.err != nil, p.abandoned
		p.outbox = nil
		p.mutex.Unlock()

		p.moved = false
		for _, next := range outbox {
			rest := next.message
			for ; len(rest) > C.CCLGEN_MPI_PIECE; rest = rest[C.CCLGEN_MPI_PIECE:] {
				p.send(next.peer, earlierPiece, rest[:C.CCLGEN_MPI_PIECE])
			}
			p.send(next.peer, lastPiece, rest)
		}
		if closed {
			sayGoodbye()
		}
		if err := p.accept(); err != nil {
			p.end(err)
			return
		}
		if sending := p.advance(); closed && !sending {
			noteFlushed()
		}
		if drained := closed && len(p.busy) == 0 && p.gone == len(p.peers); drained || abandoned {
			p.spotless = drained && !p.broken
			return
		}
		if p.moved {
			quietSince = time.Now()
		} else {
			p.pause(time.Since(quietSince))
		}
	}
}

func (p *pump) pause(quiet time.Duration) {
	if quiet < shortQuiet {
		C.cclgen_mpi_pause(C.int64_t(quiet))
		return
	}
	timer := time.NewTimer(min(quiet/8, longSleep))
	defer timer.Stop()
	select {
	case <-p.wake:
	case <-timer.C:
	}
}

func (p *pump) send(to int, tag C.int, piece []byte) {
	t := transfer{data: C.CBytes(piece), tag: tag, bytes: C.int(len(piece))}
	var request handle
	code := C.cclgen_mpi_send(p.comm, C.int(to), tag, t.data, t.bytes, &request)
	t.request = request
	p.track(to, &p.peers[to].sends, t, check("send", code))
}

// accept starts to receive the next message, if one has come.
func (p *pump) accept() error {
	var found, from, tag, bytes C.int
	if code := C.cclgen_mpi_probe(p.comm, &found, &from, &tag, &bytes); code != 0 || found == 0 {
		return check("look for a message", code)
	}
	data := C.malloc(C.size_t(bytes))
	var request handle
	code := C.cclgen_mpi_recv(p.comm, from, tag, data, bytes, &request)
	p.track(int(from), &p.peers[int(from)].receives, transfer{request, data, tag, bytes}, check("receive", code))
	return nil
}

func (p *pump) track(rank int, queue *[]transfer, t transfer, err error) {
	p.moved = true
	if err != nil {
		p.lose(rank, err)
		return
	}
	*queue = append(*queue, t)
	p.busy[rank] = p.peers[rank]
}

// advance retires the transfers that are done, and says whether a send is left.
func (p *pump) advance() (sending bool) {
	for rank, peer := range p.busy {
		p.retire(rank, &peer.sends, func(transfer) {})
		p.retire(rank, &peer.receives, func(t transfer) { p.arrive(rank, t) })
		sending = sending || len(peer.sends) > 0
		if len(peer.sends)+len(peer.receives) == 0 {
			delete(p.busy, rank)
		}
	}
	return sending
}

func (p *pump) retire(rank int, queue *[]transfer, use func(transfer)) {
	for len(*queue) > 0 {
		t := (*queue)[0]
		request, done := t.request, C.int(0)
		if err := check("transfer a message", C.cclgen_mpi_test(&request, &done)); err != nil {
			p.lose(rank, err)
		} else if done == 0 {
			return
		} else {
			use(t)
			C.free(t.data)
		}
		*queue, p.moved = (*queue)[1:], true
	}
}

func (p *pump) arrive(from int, t transfer) {
	peer := p.peers[from]
	peer.partial = append(peer.partial, unsafe.Slice((*byte)(t.data), t.bytes)...)
	switch {
	case t.tag == goodbye:
		p.lose(from, errPeerLeft)
	case t.tag == lastPiece && !peer.gone:
		p.deliver(letter{peer: from, message: peer.partial})
		peer.partial = nil
	}
}

func (p *pump) lose(rank int, err error) {
	p.broken = p.broken || !errors.Is(err, errPeerLeft)
	if peer := p.peers[rank]; !peer.gone {
		peer.gone = true
		p.gone++
		p.deliver(letter{peer: rank, err: err})
	}
}
