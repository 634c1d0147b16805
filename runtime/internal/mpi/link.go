package mpi

import (
	"errors"
	"fmt"
	"sync"
	"time"
)

const flushTime = 2 * time.Second

var errClosed = errors.New("the MPI link is closed")

// link is a control.Link, on which a peer that closes counts as lost, as on a socket.
// One goroutine, the pump, makes all of its MPI calls.
type link struct {
	comm       handle
	rank, size int
	wake       chan struct{}
	flushed    chan struct{} // closed once the link is closed and MPI has taken all that was sent
	stopped    chan struct{} // closed when the pump ends

	mutex     sync.Mutex
	changed   *sync.Cond
	outbox    []letter
	inbox     []letter
	err       error // why the whole link ended
	abandoned bool
	spotless  bool // no message is left in MPI; set before stopped
}

type letter struct {
	peer    int
	message []byte
	err     error
}

func newLink(comm handle, rank, size int) *link {
	l := &link{
		comm: comm, rank: rank, size: size,
		wake: make(chan struct{}, 1), flushed: make(chan struct{}), stopped: make(chan struct{}),
	}
	l.changed = sync.NewCond(&l.mutex)
	go newPump(l).run()
	return l
}

func (l *link) isPeer(rank int) bool {
	return rank >= 0 && rank < l.size && (rank == 0) != (l.rank == 0)
}

// change runs f under the lock, and tells whoever waits.
func (l *link) change(f func()) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	f()
	l.changed.Broadcast()
	select {
	case l.wake <- struct{}{}:
	default:
	}
}

func (l *link) Send(to int, message []byte) (err error) {
	if !l.isPeer(to) {
		return fmt.Errorf("rank %d has no link to rank %d", l.rank, to)
	}
	l.change(func() {
		if err = l.err; err == nil {
			l.outbox = append(l.outbox, letter{peer: to, message: message})
		}
	})
	return err
}

func (l *link) Receive() (from int, message []byte, err error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for len(l.inbox) == 0 && l.err == nil {
		l.changed.Wait()
	}
	if l.err != nil {
		return -1, nil, l.err
	}
	next := l.inbox[0]
	l.inbox[0] = letter{}
	l.inbox = l.inbox[1:]
	return next.peer, next.message, next.err
}

func (l *link) deliver(arrived letter) {
	l.change(func() {
		if l.err == nil {
			l.inbox = append(l.inbox, arrived)
		}
	})
}

func (l *link) end(err error) {
	l.change(func() {
		if l.err == nil {
			l.err = err
		}
	})
}

// Close leaves the pump running, to take in what the peers still send.
func (l *link) Close() error {
	l.end(errClosed)
	select {
	case <-l.flushed:
	case <-l.stopped:
	case <-time.After(flushTime):
	}
	return nil
}

// drain waits until the peers have closed too, and says whether every message was taken in.
func (l *link) drain() bool {
	l.end(errClosed)
	<-l.stopped
	return l.spotless
}

// abandon stops the pump, since the program may go on to finalise MPI.
func (l *link) abandon() {
	l.end(errClosed)
	l.change(func() { l.abandoned = true })
	select {
	case <-l.stopped:
	case <-time.After(flushTime):
	}
}
