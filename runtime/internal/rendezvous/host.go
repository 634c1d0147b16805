package rendezvous

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/cclgen/cclgen/internal/base/launch"
)

const (
	helloTime    = 30 * time.Second // after which a silent connection is a stray
	newsInterval = 50 * time.Millisecond
	newsTime     = time.Second // for a rank to take a note
)

type guest struct {
	conn  *net.TCPConn
	hello note
}

// A gathering is rank 0's record of who has come.
type gathering struct {
	size    int
	conns   map[int]*net.TCPConn
	refusal string // the latest, which may be why a rank is missing
}

// host is rank 0's side of Meet.
func host(ctx context.Context, p launch.Placement, v venue) (map[int]*net.TCPConn, error) {
	listener, own, withdraw, err := v.open(ctx)
	if err != nil {
		return nil, err
	}
	g := gathering{size: p.Size, conns: map[int]*net.TCPConn{}}
	err = g.wait(ctx, v, listener, own)
	// This comes before the start, so that no rank's next run can find this meeting.
	hangUp(listener)
	withdraw()
	if err != nil {
		g.tell(note{Error: err.Error()})
		for _, conn := range g.conns {
			hangUp(conn)
		}
		return nil, err
	}
	g.tell(note{Start: true})
	return g.conns, nil
}

func (g *gathering) wait(ctx context.Context, v venue, listener *net.TCPListener, own invitation) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	guests, faults := make(chan guest), make(chan error, 2)
	go func() { faults <- accept(ctx, listener, own.Token, guests) }()
	go func() {
		if hasRival(ctx, v, own) {
			faults <- fmt.Errorf("another rank 0 is waiting at %v; give each job its own --rendezvous folder "+
				"or CCLGEN_JOB_ID, and each process its own rank", v)
		}
	}()
	ticker := time.NewTicker(newsInterval)
	defer ticker.Stop()
	for changed := false; len(g.conns) < g.size-1; {
		select {
		case guest := <-guests:
			g.admit(guest, v)
			changed = true
		case <-ticker.C:
			// A rank whose time runs out before rank 0's must also know who is missing.
			if changed {
				g.tell(note{Missing: g.missing(v)})
			}
			changed = false
		case err := <-faults:
			return err
		case <-ctx.Done():
			return absence{g.missing(v), ctx.Err()}
		}
	}
	return nil
}

func accept(ctx context.Context, listener *net.TCPListener, token string, guests chan<- guest) error {
	for {
		conn, err := listener.AcceptTCP()
		if errors.Is(err, syscall.EMFILE) {
			return fmt.Errorf("rank 0 needs one open file for each rank; raise ulimit -n: %w", err)
		} else if err != nil {
			return fmt.Errorf("rank 0 cannot accept the other ranks: %w", err)
		}
		go greet(ctx, conn, token, guests)
	}
}

func greet(ctx context.Context, conn *net.TCPConn, token string, guests chan<- guest) {
	var hello note
	_ = conn.SetDeadline(time.Now().Add(helloTime)) // the write reports a broken connection
	err := during(ctx, conn, func() (err error) {
		if err = writeNote(conn, note{Protocol: protocol, Meeting: digest(token)}); err == nil {
			hello, err = readNote(conn)
		}
		return err
	})
	if err == nil && hello.Token == token {
		select {
		case guests <- guest{conn, hello}:
			return
		case <-ctx.Done():
		}
	}
	hangUp(conn)
}

// hasRival reports whether the venue also invites to another rank 0 that is alive. The other
// ranks could not tell which is theirs.
func hasRival(ctx context.Context, v venue, own invitation) bool {
	all, _ := v.invitations(ctx) // the other ranks report a venue that cannot be read
	answers, attempts := make(chan answer), 0
	for _, other := range all {
		for _, address := range other.Addresses {
			if other.Token != own.Token {
				attempts++
				go attempt(ctx, address, other.Token, answers)
			}
		}
	}
	for range attempts {
		select {
		case a := <-answers:
			if a.err == nil {
				hangUp(a.conn)
				return true
			}
		case <-ctx.Done():
			return false
		}
	}
	return false
}

func (g *gathering) admit(guest guest, v venue) {
	switch rank, size := guest.hello.Rank, guest.hello.Size; {
	case size != g.size:
		g.refusal = fmt.Sprintf("rank %d has a world size of %d, but rank 0 has %d; give every rank the same", rank, size, g.size)
	case rank < 0 || rank >= size:
		g.refusal = fmt.Sprintf("there is no rank %d in a job of %d", rank, size)
	case rank == 0 || g.conns[rank] != nil:
		g.refusal = fmt.Sprintf("two processes are rank %d; give each its own rank", rank)
	default:
		if g.conns[rank] = guest.conn; len(g.conns) < g.size-1 {
			tell(guest.conn, note{Missing: g.missing(v)})
		}
		return
	}
	tell(guest.conn, note{Error: "rank 0 refused this process: " + g.refusal})
	hangUp(guest.conn)
}

func (g *gathering) tell(n note) {
	for _, conn := range g.conns {
		tell(conn, n)
	}
}

// tell ignores a rank that has left: the link reports it as soon as the job starts.
func tell(conn *net.TCPConn, n note) {
	_ = conn.SetWriteDeadline(time.Now().Add(newsTime))
	if writeNote(conn, n) != nil {
		hangUp(conn)
	}
}

func (g *gathering) missing(v venue) string {
	const mostNamed = 16
	var names []string
	for rank := 1; rank < g.size && len(names) < mostNamed; rank++ {
		if g.conns[rank] == nil {
			names = append(names, strconv.Itoa(rank))
		}
	}
	who, count := "rank ", g.size-1-len(g.conns)
	if count > 1 {
		who = "ranks "
	}
	who += strings.Join(names, ", ")
	if count > len(names) {
		who += fmt.Sprintf(" and %d more", count-len(names))
	}
	text := fmt.Sprintf("%s of %d never came to %v", who, g.size, v)
	if g.refusal != "" {
		return text + ", and a process was refused: " + g.refusal
	}
	return text + "; check that every rank starts and can reach rank 0"
}

// An absence names the ranks that had not come when the context ended.
type absence struct {
	text  string
	cause error
}

func (a absence) Error() string { return a.text }
func (a absence) Unwrap() error { return a.cause }
