package control

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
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
	if code, ok := m.Finish(10 + m.rank); code != want || ok != wantOK {
		t.Errorf("rank %d finished with %d, %v; want %d, %v", m.rank, code, ok, want, wantOK)
	}
}

func wantFailure(t *testing.T, m *Member, text string) {
	<-m.Failed()
	if err := m.Barrier(); !errors.Is(err, ErrAborted) || !strings.Contains(m.Failure().Text, text) {
		t.Errorf("rank %d: got %v and %+v, want %q", m.rank, err, m.Failure(), text)
	}
}

func TestCalls(t *testing.T) {
	for _, size := range []int{1, 2, 5} {
		members, _ := newJob(size, never)
		var arrived atomic.Int64
		each(t, members, func(m *Member) {
			for round := 1; round <= 100; round++ {
				arrived.Add(1)
				if err := m.Barrier(); err != nil || arrived.Load() != int64(round*size) {
					t.Errorf("left barrier %d after %d arrivals: %v", round, arrived.Load(), err)
				}
				all, err := m.Exchange([]byte(fmt.Sprint(round, m.rank)))
				for rank := range size {
					if err != nil || string(all[rank]) != fmt.Sprint(round, rank) {
						t.Errorf("round %d: got %q, %v", round, all, err)
					}
				}
			}
			if finish(t, m, true); isClosed(m.Failed()) {
				t.Errorf("rank %d failed: %+v", m.rank, m.Failure())
			}
		})
	}
}

func TestAllAgreeOnOneFailure(t *testing.T) {
	members, _ := newJob(4, never)
	each(t, members, func(m *Member) {
		if m.rank != 0 {
			m.Fail(Failure{Rank: m.rank, Text: "broken", Detail: []byte{byte(m.rank)}})
		}
		if err := m.Barrier(); !errors.Is(err, ErrAborted) {
			t.Errorf("rank %d: got %v", m.rank, err)
		}
		finish(t, m, true)
	})
	rank := members[0].Failure().Rank
	for _, m := range members {
		if want := (Failure{rank, false, "broken", []byte{byte(rank)}}); !reflect.DeepEqual(m.Failure(), want) {
			t.Errorf("rank %d has %+v, want %+v", m.rank, m.Failure(), want)
		}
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
					if f := m.Failure(); f.Rank != victim || !f.Lost {
						t.Errorf("rank %d has %+v", m.rank, f)
					}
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
		if err := m.Barrier(); err != nil {
			t.Errorf("rank %d: %s", m.rank, m.Failure().Text)
		}
		finish(t, m, true)
	})
}

func TestDifferentCallsFail(t *testing.T) {
	for name, call := range map[string]func(*Member){
		"an exchange":        func(m *Member) { _, _ = m.Exchange(nil) },
		"the end of the job": func(m *Member) { m.Finish(10) },
	} {
		for odd := range 2 {
			members, _ := newJob(3, never)
			each(t, members, func(m *Member) {
				if m.rank == odd {
					call(m)
				} else if m.Barrier() == nil {
					t.Errorf("rank %d passed a barrier that rank %d never reached", m.rank, odd)
				} else {
					wantFailure(t, m, fmt.Sprintf("rank %d reached %s", odd, name))
				}
				finish(t, m, true)
			})
		}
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
