package control

import (
	"fmt"
	"time"
)

// Heartbeats are far more frequent than patience asks, so that a rank that seldom gets a
// processor is still heard.
const (
	beatsPerPatience = 20
	shortestBeat     = time.Millisecond
	longestBeat      = 250 * time.Millisecond
)

type peer struct {
	heard   bool // since the last beat
	silence time.Duration
}

// listen handles what the peers send, until the link closes.
func (m *Member) listen() {
	for {
		from, message, err := m.link.Receive()
		m.mutex.Lock()
		if from < 0 {
			for rank := range m.peers {
				m.lose(rank, err)
			}
			m.mutex.Unlock()
			return
		}
		if p := m.peers[from]; p != nil && err == nil {
			p.heard = true
			err = m.handle(from, message)
		}
		if err != nil {
			m.lose(from, err)
		}
		m.mutex.Unlock()
	}
}

// watch sends heartbeats and loses peers that send none.
func (m *Member) watch(patience time.Duration) {
	interval := min(max(patience/beatsPerPatience, shortestBeat), longestBeat)
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for last := time.Now(); ; {
		select {
		case <-m.ended:
			return
		case <-ticker.C:
		}
		// Time in which this process did not run, as in a suspended job, is no peer's silence.
		now := time.Now()
		m.beat(min(now.Sub(last), 3*interval), patience)
		last = now
	}
}

func (m *Member) beat(passed, patience time.Duration) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	for rank, p := range m.peers {
		if p.silence += passed; p.heard {
			*p = peer{}
		}
		if p.silence >= patience {
			m.lose(rank, fmt.Errorf("it was silent for %v, so it is stopped or the network to it is cut", patience))
		} else {
			m.send(rank, encode(kindHeartbeat))
		}
	}
}

// The methods below need the mutex.

func (m *Member) handle(from int, message []byte) error {
	k, parts, err := decode(message)
	switch {
	case err != nil || k == kindHeartbeat:
		return err
	case m.rank == 0:
		return m.handleRequest(from, k, parts)
	default:
		return m.handleAnswer(k, parts)
	}
}

func (m *Member) handleRequest(from int, k kind, parts [][]byte) error {
	switch {
	case k == kindFinish, k == kindExchange && len(parts) == 1:
		m.arrive(from, k, parts)
	case k == kindFailure && len(parts) == failureParts:
		m.fail(decodeFailure(parts))
	case k == kindReceipt && m.hasCode:
		m.forget(from)
	default:
		return errMalformed
	}
	return nil
}

func (m *Member) handleAnswer(k kind, parts [][]byte) error {
	switch {
	case k == kindExchange && len(parts) == m.size:
		m.complete(parts)
	case k == kindFailure && len(parts) == failureParts:
		m.settle(decodeFailure(parts))
	case k == kindFinish && len(parts) == 1:
		m.code, m.hasCode = decodeInt(parts[0]), true
		// No further answer will come.
		if m.proposed != nil {
			m.settle(*m.proposed)
		} else if m.waiting {
			m.settle(mismatch(0, kindFinish, m.rank, kindExchange))
		}
		_ = m.link.Send(0, encode(kindReceipt)) // the code holds even if rank 0 is gone
		m.forget(0)
	default:
		return errMalformed
	}
	return nil
}

func (m *Member) lose(rank int, cause error) {
	if m.peers[rank] == nil {
		return
	}
	delete(m.peers, rank)
	f := Failure{Rank: rank, Lost: true, Text: fmt.Sprintf("rank %d was lost: %v", rank, cause)}
	if m.rank == 0 {
		m.fail(f)
	} else {
		m.settle(f)
	}
	m.endIfAlone()
}

func (m *Member) forget(rank int) {
	delete(m.peers, rank)
	m.endIfAlone()
}

func (m *Member) endIfAlone() {
	if len(m.peers) == 0 && (m.rank != 0 || m.hasCode) && !isClosed(m.ended) {
		close(m.ended)
	}
}
