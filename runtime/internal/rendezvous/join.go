package rendezvous

import (
	"context"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/cclgen/cclgen/internal/base/launch"
)

const (
	firstRetry   = 5 * time.Millisecond
	longestRetry = 200 * time.Millisecond
	reachTime    = 5 * time.Second // for one address, which may lead nowhere
)

var errNoInvitation = errors.New("it has left no address there")

// join is the side of Meet of every rank but 0.
func join(ctx context.Context, p launch.Placement, v venue) (map[int]*net.TCPConn, error) {
	conn, token, err := findHost(ctx, v)
	if err != nil {
		return nil, err
	}
	missing := fmt.Sprintf("rank 0 answered at %v but did not start the job", v)
	var news note
	err = during(ctx, conn, func() error {
		err := writeNote(conn, note{Token: token, Rank: p.Rank, Size: p.Size})
		for err == nil && !news.Start && news.Error == "" {
			if news, err = readNote(conn); news.Missing != "" {
				missing = news.Missing
			}
		}
		return err
	})
	switch {
	case err == nil && news.Start:
		return map[int]*net.TCPConn{0: conn}, nil
	case news.Error != "":
		err = errors.New(news.Error)
	case ctx.Err() != nil:
		err = absence{missing, ctx.Err()}
	default:
		err = fmt.Errorf("rank 0 was lost before the job started: %w", explain(err))
	}
	hangUp(conn)
	return nil, err
}

func findHost(ctx context.Context, v venue) (conn *net.TCPConn, token string, err error) {
	// Attempts overlap, so that a stale address that leads nowhere does not delay a new one.
	attempts, cancel := context.WithCancel(ctx)
	defer cancel()
	answers, trying := make(chan answer), map[string]bool{}
	reason := errors.New("nothing answered")
	timer := time.NewTimer(0)
	defer timer.Stop()
	for pause := firstRetry; ; {
		select {
		case <-timer.C:
			all, err := v.invitations(ctx)
			if err == nil && len(all) == 0 {
				err = errNoInvitation
			}
			if err != nil && !expired(ctx) {
				reason = err
			}
			for _, i := range all {
				for _, address := range i.Addresses {
					if !trying[address+i.Token] {
						trying[address+i.Token] = true
						go attempt(attempts, address, i.Token, answers)
					}
				}
			}
			timer.Reset(pause)
			pause = min(2*pause, longestRetry)
		case a := <-answers:
			if a.err == nil {
				return a.conn, a.token, nil
			}
			if delete(trying, a.address+a.token); !expired(ctx) {
				reason = a.err
			}
		case <-ctx.Done():
			text := fmt.Sprintf("rank 0 never came to %v (%v); check that it starts and that this machine can reach it", v, reason)
			return nil, "", absence{text, ctx.Err()}
		}
	}
}

// expired does not wait for ctx's timer, which a dial's own deadline can beat.
func expired(ctx context.Context) bool {
	deadline, ok := ctx.Deadline()
	return ctx.Err() != nil || ok && !time.Now().Before(deadline)
}

type answer struct {
	address, token string
	conn           *net.TCPConn
	err            error
}

func attempt(ctx context.Context, address, token string, answers chan<- answer) {
	conn, err := reach(ctx, address, token)
	select {
	case answers <- answer{address, token, conn, err}:
	case <-ctx.Done():
		if err == nil {
			hangUp(conn)
		}
	}
}

// reach connects to address, if the rank 0 that has token is there.
func reach(ctx context.Context, address, token string) (*net.TCPConn, error) {
	conn, err := dial(ctx, address)
	if err != nil {
		return nil, err
	}
	var greeting note
	err = during(ctx, conn, func() (err error) {
		greeting, err = readNote(conn)
		return err
	})
	switch {
	case err != nil || greeting.Protocol != protocol:
		err = fmt.Errorf("what listens at %s is not rank 0 of this version of cclgen", address)
	case greeting.Meeting != digest(token):
		err = fmt.Errorf("what listens at %s is another job's rank 0", address)
	default:
		return conn, nil
	}
	hangUp(conn)
	return nil, err
}

func dial(ctx context.Context, address string) (*net.TCPConn, error) {
	conn, err := (&net.Dialer{Timeout: reachTime}).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	return conn.(*net.TCPConn), nil
}

// during runs talk, and interrupts it by closing conn if ctx ends.
func during(ctx context.Context, conn net.Conn, talk func() error) error {
	stop := context.AfterFunc(ctx, func() { hangUp(conn) })
	err := talk()
	if !stop() {
		return ctx.Err()
	}
	return err
}
