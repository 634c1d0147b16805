package control

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

const never = time.Hour

type packet struct {
	from    int
	message []byte
	err     error
}

type fakeLink struct {
	rank   int
	all    []*fakeLink
	inbox  chan packet
	closed chan struct{}
	cut    atomic.Bool
}

func (l *fakeLink) Send(to int, message []byte) error {
	if !l.cut.Load() && !l.all[to].cut.Load() {
		l.all[to].inbox <- packet{l.rank, message, nil}
	}
	return nil
}

func (l *fakeLink) Receive() (int, []byte, error) {
	select {
	case p := <-l.inbox:
		return p.from, p.message, p.err
	case <-l.closed:
		return -1, nil, errors.New("closed")
	}
}

func (l *fakeLink) Close() error {
	close(l.closed)
	return nil
}

func (l *fakeLink) kill() {
	l.cut.Store(true)
	for _, other := range l.all {
		if other != l && (l.rank == 0 || other.rank == 0) {
			other.inbox <- packet{l.rank, nil, errors.New("killed")}
		}
	}
}

func newJob(size int, patience time.Duration) ([]*Member, []*fakeLink) {
	members, links := make([]*Member, size), make([]*fakeLink, size)
	for rank := range links {
		links[rank] = &fakeLink{rank: rank, all: links, inbox: make(chan packet, 1<<14), closed: make(chan struct{})}
	}
	for rank := range members {
		members[rank] = NewMember(links[rank], rank, size, patience)
	}
	return members, links
}

// each runs body for all members at once, except those that are nil.
func each(t *testing.T, members []*Member, body func(m *Member)) {
	t.Helper()
	var running sync.WaitGroup
	for _, m := range members {
		if m != nil {
			running.Add(1)
			go func() { defer running.Done(); body(m) }()
		}
	}
	done := make(chan struct{})
	go func() { running.Wait(); close(done) }()
	select {
	case <-done:
	case <-time.After(time.Minute):
		t.Fatal("a rank hangs")
	}
}

func finish(t *testing.T, m *Member, wantOK bool) {
	want := 10
	if !wantOK {
		want += m.rank
	}
	code, ok := m.Finish(10 + m.rank)
	assert.Equal(t, []any{want, wantOK}, []any{code, ok}, "rank %d", m.rank)
}

func barrier(m *Member) error {
	_, err := m.Exchange(nil)
	return err
}

func wantFailure(t *testing.T, m *Member, text string) {
	<-m.Failed()
	assert.ErrorIs(t, barrier(m), ErrAborted, "rank %d", m.rank)
	assert.Contains(t, m.Failure().Text, text, "rank %d", m.rank)
}

func TestCalls(t *testing.T) {
	for _, size := range []int{1, 2, 5} {
		members, _ := newJob(size, never)
		var arrived atomic.Int64
		each(t, members, func(m *Member) {
			for round := 1; round <= 100; round++ {
				arrived.Add(1)
				assert.NoError(t, barrier(m))
				assert.EqualValues(t, round*size, arrived.Load())
				all, err := m.Exchange([]byte(fmt.Sprint(round, m.rank)))
				for rank := range size {
					if err != nil || string(all[rank]) != fmt.Sprint(round, rank) {
						t.Errorf("round %d: got %q, %v", round, all, err)
					}
				}
			}
			finish(t, m, true)
			assert.False(t, isClosed(m.Failed()), "rank %d: %+v", m.rank, m.Failure())
		})
	}
}

func TestAllAgreeOnOneFailure(t *testing.T) {
	members, _ := newJob(4, never)
	each(t, members, func(m *Member) {
		if m.rank != 0 {
			m.Fail(Failure{Rank: m.rank, Text: "broken", Detail: []byte{byte(m.rank)}})
		}
		assert.ErrorIs(t, barrier(m), ErrAborted, "rank %d", m.rank)
		finish(t, m, true)
	})
	rank := members[0].Failure().Rank
	for _, m := range members {
		assert.Equal(t, Failure{rank, false, "broken", []byte{byte(rank)}}, m.Failure(), "rank %d", m.rank)
	}
}

func TestALostRankIsNamedOutsideAnyCall(t *testing.T) {
	for cause, c := range map[string]struct {
		patience time.Duration
		harm     func(*fakeLink)
	}{
		"killed":        {never, (*fakeLink).kill},
		"it was silent": {time.Second, func(l *fakeLink) { l.cut.Store(true) }},
	} {
		for _, victim := range []int{0, 2} {
			t.Run(fmt.Sprint(cause, victim), func(t *testing.T) {
				t.Parallel()
				members, links := newJob(4, c.patience)
				c.harm(links[victim])
				members[victim] = nil
				each(t, members, func(m *Member) {
					wantFailure(t, m, fmt.Sprintf("rank %d was lost: %s", victim, cause))
					assert.Equal(t, []any{victim, true}, []any{m.Failure().Rank, m.Failure().Lost}, "rank %d", m.rank)
					finish(t, m, victim != 0)
				})
			})
		}
	}
}

func TestASlowRankIsNotLost(t *testing.T) {
	t.Parallel()
	members, _ := newJob(3, time.Second)
	each(t, members, func(m *Member) {
		if m.rank != 1 {
			time.Sleep(2 * time.Second)
		}
		assert.NoError(t, barrier(m), "rank %d: %s", m.rank, m.Failure().Text)
		finish(t, m, true)
	})
}

func TestDifferentCallsFail(t *testing.T) {
	for odd := range 2 {
		members, _ := newJob(3, never)
		each(t, members, func(m *Member) {
			if m.rank == odd {
				m.Finish(10)
			} else if assert.Error(t, barrier(m), "rank %d passed a call that rank %d never reached", m.rank, odd) {
				wantFailure(t, m, fmt.Sprintf("rank %d reached the end of the job", odd))
			}
			finish(t, m, true)
		})
	}
}

func TestAMalformedMessageLosesItsSender(t *testing.T) {
	for _, message := range [][]byte{{}, {99}, {byte(kindExchange)}, {byte(kindExchange), 5, 1}, {byte(kindFailure)}, {byte(kindReceipt)}} {
		members, links := newJob(2, never)
		links[0].inbox <- packet{1, message, nil}
		each(t, members, func(m *Member) {
			wantFailure(t, m, "rank 1 was lost: it sent a malformed")
			finish(t, m, true)
		})
	}
}
