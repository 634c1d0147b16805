package cclgenrt

import (
	"context"
	"encoding/binary"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/cclgen/cclgen/runtime/internal/control"
)

// The first byte of a message on a sideLink.
const (
	memberMessage byte = iota
	longPiece
	longEnd
	departureNotice
)

const (
	pieceBytes = 512 << 10
	// How long rank 0 still waits in Gather once the job has failed.
	gatherGrace = 3 * time.Second
)

// sideLink carries, beside the member's collective messages, those that no rank waits to send: long ones
// for rank 0, and the news that a body has returned.
type sideLink struct {
	control.Link
	rank, size int

	mutex   sync.Mutex
	partial [][]byte   // by sender
	whole   [][][]byte // by sender, in order
	arrived chan struct{}

	fewest   departure
	departed chan struct{}
}

func newSideLink(link control.Link, rank, size int) *sideLink {
	return &sideLink{
		Link: link, rank: rank, size: size, partial: make([][]byte, size), whole: make([][][]byte, size),
		arrived: make(chan struct{}, 1), departed: make(chan struct{}, 1),
	}
}

func (s *sideLink) Send(to int, message []byte) error { return s.send(to, memberMessage, message) }

func (s *sideLink) send(to int, kind byte, message []byte) error {
	return s.Link.Send(to, append([]byte{kind}, message...))
}

func (s *sideLink) Receive() (int, []byte, error) {
	for {
		from, message, err := s.Link.Receive()
		if err != nil || len(message) == 0 {
			return from, message, err
		}
		switch kind, body := message[0], message[1:]; {
		case kind == memberMessage:
			return from, body, nil
		case kind != departureNotice:
			s.keep(from, body, kind == longEnd)
		case len(body) == 16:
			s.hear(departure{rank: int(binary.LittleEndian.Uint64(body)), calls: int64(binary.LittleEndian.Uint64(body[8:]))})
		}
	}
}

// announce tells all ranks that this one's body has returned.
func (s *sideLink) announce(gone departure) {
	if s.rank == 0 {
		s.hear(gone)
	} else {
		s.tell(0, gone)
	}
}

func (s *sideLink) tell(to int, gone departure) {
	body := binary.LittleEndian.AppendUint64(nil, uint64(gone.rank))
	_ = s.send(to, departureNotice, binary.LittleEndian.AppendUint64(body, uint64(gone.calls))) // the member reports a loss
}

// hear passes a departure on only if it made fewer calls than all before it, which keeps the traffic linear.
func (s *sideLink) hear(gone departure) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if gone.calls >= s.fewest.calls {
		return
	}
	s.fewest = gone
	for to := 1; s.rank == 0 && to < s.size; to++ {
		s.tell(to, gone)
	}
	wake(s.departed)
}

// firstDeparture returns the returned rank that made the fewest calls.
func (s *sideLink) firstDeparture() departure {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.fewest
}

// forgetDepartures comes between two worlds, when no notice is under way.
func (s *sideLink) forgetDepartures() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.fewest = departure{calls: math.MaxInt64}
}

func wake(signal chan struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}

func (s *sideLink) keep(from int, piece []byte, last bool) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.partial[from] = append(s.partial[from], piece...); last {
		s.whole[from] = append(s.whole[from], s.partial[from])
		s.partial[from] = nil
		wake(s.arrived)
	}
}

// take returns a long message from each other rank. Unless it may do with fewer, it returns nil while one is missing.
func (s *sideLink) take(fewer bool) [][]byte {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if !fewer && slices.ContainsFunc(s.whole[1:], func(queue [][]byte) bool { return len(queue) == 0 }) {
		return nil
	}
	all := make([][]byte, s.size)
	for rank, queue := range s.whole {
		if len(queue) > 0 {
			all[rank] = queue[0]
			s.whole[rank] = slices.Delete(queue, 0, 1)
		}
	}
	return all
}

// Gather returns every rank's message on rank 0, and nil at once on the others. It may be called inside
// Start. It still works after a failure, for what explains one; a rank that does not answer then has no message.
func (j *Job) Gather(ctx context.Context, message []byte) ([][]byte, error) {
	if j.rank != 0 {
		for ; len(message) > pieceBytes; message = message[pieceBytes:] {
			_ = j.side.send(0, longPiece, message[:pieceBytes]) // the member reports a loss
		}
		_ = j.side.send(0, longEnd, message)
		return nil, nil
	}
	failed, giveUp := j.member.Failed(), (<-chan time.Time)(nil)
	all := j.side.take(false)
	for all == nil {
		select {
		case <-j.side.arrived:
			all = j.side.take(false)
		case <-failed:
			failed, giveUp = nil, time.After(gatherGrace)
		case <-giveUp:
			all = j.side.take(true)
		case <-ctx.Done():
			return nil, j.fail(contextError(ctx))
		}
	}
	all[0] = message
	return all, nil
}
