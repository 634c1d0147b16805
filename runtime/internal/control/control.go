// Package control carries what ranks tell each other apart from tensor data.
package control

import (
	"bytes"
	"errors"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// ErrAborted is the result of a wait that Abort ended.
var ErrAborted = errors.New("the control channel was aborted")

// Channel is one rank's end. All ranks make the same calls in the same order, one at a time.
type Channel interface {
	// Barrier returns once every rank has called it.
	Barrier() error

	// Exchange returns every rank's message, by rank. The ranks may share the messages' memory.
	Exchange(message []byte) ([][]byte, error)

	// Abort ends present and future waits on every rank. Any goroutine may call it.
	Abort()
}

// Spinning lets ranks leave a barrier within a microsecond of each other, where waking a thread
// would take longer than the small calls that are timed after it.
const spinTime = 200 * time.Microsecond

// InProcess connects ranks that are goroutines of this process.
func InProcess(ranks int) []Channel {
	shared := &hub{
		messages: make([][]byte, ranks),
		spin:     ranks <= min(runtime.GOMAXPROCS(0), runtime.NumCPU()),
	}
	shared.wake.L = &shared.mutex
	channels := make([]Channel, ranks)
	for rank := range channels {
		channels[rank] = member{hub: shared, rank: rank}
	}
	return channels
}

type hub struct {
	messages [][]byte
	spin     bool // each rank can have a core

	arrived atomic.Int64
	round   atomic.Int64 // barriers completed

	mutex   sync.Mutex
	wake    sync.Cond
	aborted bool
}

type member struct {
	*hub
	rank int
}

func (h *hub) Barrier() error {
	round := h.round.Load()
	if h.arrived.Add(1) == int64(len(h.messages)) {
		return h.release()
	}
	for start := time.Now(); h.spin && time.Since(start) < spinTime; {
		if h.round.Load() != round {
			return nil
		}
	}
	h.mutex.Lock()
	defer h.mutex.Unlock()
	for h.round.Load() == round {
		if h.aborted {
			return ErrAborted
		}
		h.wake.Wait()
	}
	return nil
}

func (h *hub) release() error {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if h.aborted {
		return ErrAborted
	}
	h.arrived.Store(0)
	h.round.Add(1)
	h.wake.Broadcast()
	return nil
}

func (h *hub) Abort() {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.aborted = true
	h.wake.Broadcast()
}

func (m member) Exchange(message []byte) ([][]byte, error) {
	m.messages[m.rank] = bytes.Clone(message)
	if err := m.Barrier(); err != nil {
		return nil, err
	}
	all := slices.Clone(m.messages)
	// No rank may post its next message while another still reads this round's.
	if err := m.Barrier(); err != nil {
		return nil, err
	}
	return all, nil
}
