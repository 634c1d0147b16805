package control

import (
	"bytes"
	"fmt"
	"sync"
	"time"
)

// Failure is why a job ended early.
type Failure struct {
	Rank   int
	Lost   bool   // the rank died, stopped or was cut off
	Text   string // if Member wrote it, it names the rank
	Detail []byte // opaque
}

// Member is one process's end of a job. Rank 0 gathers each call and answers it. Every Member
// watches its peers from NewMember until Finish, whatever its caller is doing.
type Member struct {
	link       Link
	rank, size int

	results chan [][]byte // of the one call in progress
	failed  chan struct{}
	ended   chan struct{} // Finish has nothing more to wait for
	closing sync.Once

	mutex    sync.Mutex
	peers    map[int]*peer // those still watched: on rank 0 the others, elsewhere rank 0
	round    round         // on rank 0
	waiting  bool          // in an Exchange
	proposed *Failure      // sent to rank 0, which has not answered
	failure  Failure
	code     int
	hasCode  bool
}

// A round is the call that ranks are entering.
type round struct {
	kind           kind
	first, arrived int
	parts          [][]byte
}

// NewMember takes over link. A peer that is silent for patience is lost.
func NewMember(link Link, rank, size int, patience time.Duration) *Member {
	m := &Member{
		link: link, rank: rank, size: size,
		results: make(chan [][]byte, 1),
		failed:  make(chan struct{}),
		ended:   make(chan struct{}),
		peers:   map[int]*peer{},
	}
	if rank != 0 {
		m.peers[0] = &peer{}
	}
	for other := 1; rank == 0 && other < size; other++ {
		m.peers[other] = &peer{}
	}
	go m.listen()
	go m.watch(patience)
	return m
}

// Exchange returns every rank's message, by rank. After ErrAborted, Failure is known.
func (m *Member) Exchange(message []byte) ([][]byte, error) {
	m.mutex.Lock()
	if m.hasCode {
		m.fail(mismatch(0, kindFinish, m.rank, kindExchange))
	}
	if isClosed(m.failed) {
		m.mutex.Unlock()
		return nil, ErrAborted
	}
	m.waiting = true
	m.enter(kindExchange, bytes.Clone(message))
	m.mutex.Unlock()

	select {
	case all := <-m.results:
		return all, nil
	case <-m.failed:
	}
	// A call that completed before the failure succeeds on every rank.
	select {
	case all := <-m.results:
		return all, nil
	default:
		return nil, ErrAborted
	}
}

// Fail proposes f. Rank 0 picks the first failure that it hears of and tells every rank, whose
// waits then end with ErrAborted.
func (m *Member) Fail(f Failure) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.fail(f)
}

// Failed is closed once Failure is known.
func (m *Member) Failed() <-chan struct{} { return m.failed }

// Failure is the same on all ranks that can still reach rank 0.
func (m *Member) Failure() Failure {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return m.failure
}

// Finish ends the job, failed or not, and closes the link. Rank 0 gives its code and returns once
// the others that are still there have it; they wait for it. If rank 0 is lost, ok is false and
// agreed is the caller's own code.
func (m *Member) Finish(code int) (agreed int, ok bool) {
	m.mutex.Lock()
	if !m.hasCode {
		m.enter(kindFinish)
		if m.rank == 0 {
			m.code, m.hasCode = code, true
			m.broadcast(encode(kindFinish, encodeInt(code)))
			m.endIfAlone()
		}
	}
	m.mutex.Unlock()

	<-m.ended
	m.closing.Do(func() { _ = m.link.Close() }) // nothing is left to deliver
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if !m.hasCode {
		return code, false
	}
	return m.code, true
}

// The methods below need the mutex.

func (m *Member) enter(k kind, parts ...[]byte) {
	if m.rank == 0 {
		m.arrive(0, k, parts)
	} else if message := encode(k, parts...); m.fits(message) {
		m.send(0, message)
	}
}

func (m *Member) arrive(rank int, k kind, parts [][]byte) {
	r := &m.round
	switch {
	case isClosed(m.failed):
		return
	case r.arrived == 0:
		*r = round{kind: k, first: rank}
		if k == kindExchange {
			r.parts = make([][]byte, m.size)
		}
	case r.kind != k:
		m.fail(mismatch(r.first, r.kind, rank, k))
		return
	}
	if k == kindExchange {
		r.parts[rank] = parts[0]
	}
	if r.arrived++; r.arrived < m.size || k == kindFinish {
		return
	}
	all := r.parts
	*r = round{}
	if message := encode(k, all...); m.fits(message) {
		m.complete(all)
		m.broadcast(message)
	}
}

func mismatch(first int, firstKind kind, second int, secondKind kind) Failure {
	return Failure{Rank: second, Text: fmt.Sprintf("the ranks are out of step: rank %d reached %s, but rank %d reached %s",
		first, callNames[firstKind], second, callNames[secondKind])}
}

func (m *Member) fits(message []byte) bool {
	if len(message) > MaxMessage {
		m.fail(Failure{Rank: m.rank, Text: fmt.Sprintf("rank %d has a control message of %d bytes; the limit is %d",
			m.rank, len(message), MaxMessage)})
	}
	return len(message) <= MaxMessage
}

func (m *Member) complete(all [][]byte) {
	if m.waiting && !isClosed(m.failed) {
		m.waiting = false
		m.results <- all
	}
}

func (m *Member) fail(f Failure) {
	switch {
	case isClosed(m.failed):
	case m.rank == 0:
		m.settle(f)
		m.broadcast(encodeFailure(f))
	case isClosed(m.ended):
		m.settle(f)
	case m.proposed == nil:
		m.proposed = &f
		m.send(0, encodeFailure(f))
	}
}

func (m *Member) settle(f Failure) {
	if !isClosed(m.failed) {
		m.failure = f
		close(m.failed)
	}
}

func (m *Member) send(to int, message []byte) {
	if err := m.link.Send(to, message); err != nil {
		m.lose(to, err)
	}
}

// broadcast includes lost ranks: one that was only stopped then learns the verdict when it goes on.
func (m *Member) broadcast(message []byte) {
	for to := 1; to < m.size; to++ {
		m.send(to, message)
	}
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
