package rendezvous

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"syscall"
	"time"

	"github.com/cclgen/cclgen/runtime/internal/control"
)

// lingerTime bounds how long Close waits for a peer to take what was sent.
const lingerTime = 500 * time.Millisecond

var errHungUp = errors.New("its connection closed, so it has exited or was killed")

// tcpLink is a control.Link with one connection for each peer.
type tcpLink struct {
	streams map[int]*stream
	inbox   chan delivery
	closed  chan struct{}
	closing sync.Once
	running sync.WaitGroup
}

type delivery struct {
	from    int
	message []byte
	err     error
}

type stream struct {
	conn *net.TCPConn
	wake chan struct{}

	mutex   sync.Mutex
	backlog net.Buffers
	busy    bool // the backlog is not yet written, or never will be
}

func newLink(conns map[int]*net.TCPConn) *tcpLink {
	l := &tcpLink{streams: map[int]*stream{}, inbox: make(chan delivery, len(conns)), closed: make(chan struct{})}
	for rank, conn := range conns {
		_ = conn.SetDeadline(time.Time{}) // read reports a broken connection
		s := &stream{conn: conn, wake: make(chan struct{}, 1)}
		l.streams[rank] = s
		l.running.Add(2)
		go l.read(rank, conn)
		go l.write(s)
	}
	return l
}

// Send leaves it to Receive to report a lost peer, after the messages that the peer did send.
func (l *tcpLink) Send(to int, message []byte) error {
	s := l.streams[to]
	if s == nil {
		return fmt.Errorf("there is no connection to rank %d", to)
	}
	if len(message) > control.MaxMessage {
		return fmt.Errorf("a control message has %d bytes; the limit is %d", len(message), control.MaxMessage)
	}
	data := frame(message)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if !s.busy {
		data = data[s.writeNow(data):]
	}
	if len(data) > 0 {
		s.backlog, s.busy = append(s.backlog, data), true
		select {
		case s.wake <- struct{}{}:
		default:
		}
	}
	return nil
}

// writeNow writes what the socket takes without waiting, which spares an exchange two wake-ups.
func (s *stream) writeNow(data []byte) (written int) {
	if raw, err := s.conn.SyscallConn(); err == nil {
		_ = raw.Write(func(fd uintptr) bool {
			written, _ = syscall.Write(int(fd), data) // flush retries, and meets any error again
			return true
		})
	}
	return max(written, 0)
}

func (s *stream) flush() error {
	for {
		s.mutex.Lock()
		backlog := s.backlog
		s.backlog, s.busy = nil, len(backlog) > 0
		s.mutex.Unlock()
		if len(backlog) == 0 {
			return nil
		}
		if _, err := backlog.WriteTo(s.conn); err != nil {
			return err
		}
	}
}

func (l *tcpLink) write(s *stream) {
	defer l.running.Done()
	for {
		select {
		case <-s.wake:
			if s.flush() != nil {
				return
			}
		case <-l.closed:
			_ = s.flush()
			_ = s.conn.CloseWrite()
			return
		}
	}
}

// read goes on after Close: closing a socket with unread data resets it, and drops what was sent.
func (l *tcpLink) read(rank int, conn *net.TCPConn) {
	defer l.running.Done()
	defer hangUp(conn)
	for reader := bufio.NewReader(conn); ; {
		message, err := readFrame(reader, control.MaxMessage)
		select {
		case l.inbox <- delivery{rank, message, explain(err)}:
		case <-l.closed:
		}
		if err != nil {
			return
		}
	}
}

func (l *tcpLink) Receive() (int, []byte, error) {
	select {
	case d := <-l.inbox:
		return d.from, d.message, d.err
	case <-l.closed:
		return -1, nil, net.ErrClosed
	}
}

func (l *tcpLink) Close() error {
	l.closing.Do(func() {
		for _, s := range l.streams {
			_ = s.conn.SetDeadline(time.Now().Add(lingerTime)) // fails only if it is closed already
		}
		close(l.closed)
		l.running.Wait()
	})
	return nil
}

func explain(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, syscall.ECONNRESET) {
		return errHungUp
	}
	return err
}

// hangUp closes what has nothing more to deliver.
func hangUp(c io.Closer) { _ = c.Close() }
