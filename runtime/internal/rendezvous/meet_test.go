package rendezvous

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cclgen/cclgen/internal/base/launch"
	"github.com/cclgen/cclgen/runtime/internal/control"
)

const testTime = time.Minute

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A site is where a test's ranks meet.
type site struct{ folder, variables string }

func listenerSite(l net.Listener, host string) site {
	return site{variables: fmt.Sprintf("MASTER_ADDR=%s MASTER_PORT=%d ", host, l.Addr().(*net.TCPAddr).Port)}
}

func portSite(t *testing.T, host string) site {
	l, err := listen(host, "0")
	if err != nil {
		t.Skipf("this machine has no %s: %v", host, err)
	}
	hangUp(l)
	return listenerSite(l, host)
}

func folderSite(t *testing.T) site {
	return site{filepath.Join(t.TempDir(), "new [folder]"), "MASTER_ADDR=127.0.0.1 "}
}

func (s site) venue() venue {
	return must(chooseVenue(launch.Placement{}, s.folder, environment(s.variables)))
}

type outcome struct {
	link control.Link
	err  error
}

// start runs one rank's Meet until the test ends or stop is called.
func (s site) start(t *testing.T, rank, size int) (result chan outcome, stop func()) {
	ctx, stop := context.WithTimeout(context.Background(), testTime)
	result, done := make(chan outcome, 1), make(chan struct{})
	var link control.Link
	go func() {
		defer close(done)
		var err error
		link, err = Meet(ctx, launch.Placement{Rank: rank, Size: size}, s.folder, environment(s.variables))
		result <- outcome{link, err}
	}()
	t.Cleanup(func() {
		stop()
		if <-done; link != nil {
			go hangUp(link)
		}
	})
	return result, stop
}

func linkOf(t *testing.T, result chan outcome) control.Link {
	t.Helper()
	o := <-result
	require.NoError(t, o.err)
	return o.link
}

// meet starts the ranks in the order given.
func (s site) meet(t *testing.T, order ...int) []control.Link {
	t.Helper()
	results := make([]chan outcome, len(order))
	for _, rank := range order {
		results[rank], _ = s.start(t, rank, len(order))
		time.Sleep(10 * time.Millisecond)
	}
	var links []control.Link
	for _, result := range results {
		links = append(links, linkOf(t, result))
	}
	return links
}

// greeted returns a connection to rank 0, once that listens.
func (s site) greeted(t *testing.T) (conn *net.TCPConn, token string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), testTime)
	defer cancel()
	conn, token, err := findHost(ctx, s.venue())
	require.NoError(t, err)
	t.Cleanup(func() { hangUp(conn) })
	return conn, token
}

// runRank takes one rank through a short job, with messages larger than a socket's buffer.
func runRank(link control.Link, rank, size int) error {
	part := func(rank int) []byte { return bytes.Repeat([]byte{byte(rank)}, rank<<21) }
	m := control.NewMember(link, rank, size, testTime)
	all, err := m.Exchange(part(rank))
	for other := range all {
		if !bytes.Equal(all[other], part(other)) {
			err = fmt.Errorf("rank %d got a wrong message from rank %d", rank, other)
		}
	}
	_, again := m.Exchange(nil)
	err = errors.Join(err, again)
	if code, ok := m.Finish(7 + rank); code != 7 || !ok || len(all) != size {
		err = errors.Join(err, fmt.Errorf("rank %d finished with %d, %v: %s", rank, code, ok, m.Failure().Text))
	}
	return err
}

func runJob(t *testing.T, links ...control.Link) {
	t.Helper()
	errs := make(chan error)
	for rank, link := range links {
		go func() { errs <- runRank(link, rank, len(links)) }()
	}
	for range links {
		assert.NoError(t, <-errs)
	}
}

func forEachVenue(t *testing.T, test func(*testing.T, site)) {
	t.Run("port", func(t *testing.T) { test(t, portSite(t, loopback)) })
	t.Run("folder", func(t *testing.T) { test(t, folderSite(t)) })
	t.Run("store", func(t *testing.T) { test(t, storeSite(t)) })
}

func TestJobsInARowStartInAnyOrder(t *testing.T) {
	forEachVenue(t, func(t *testing.T, s site) {
		for _, order := range [][]int{{0, 1, 2}, {2, 1, 0}, {0}} {
			runJob(t, s.meet(t, order...)...)
		}
	})
}

func TestKindsOfAddress(t *testing.T) {
	for _, host := range []string{"localhost", "::1"} {
		t.Run(host, func(t *testing.T) { runJob(t, portSite(t, host).meet(t, 1, 0)...) })
	}
}

func TestALoopbackJobListensOnLoopback(t *testing.T) {
	forEachVenue(t, func(t *testing.T, s site) {
		listener, _, withdraw, err := s.venue().open(context.Background())
		require.NoError(t, err)
		defer hangUp(listener)
		defer withdraw()
		assert.True(t, listener.Addr().(*net.TCPAddr).IP.IsLoopback(), "rank 0 listens at %v", listener.Addr())
	})
}

func TestAMissingRankIsNamed(t *testing.T) {
	forEachVenue(t, func(t *testing.T, s site) {
		result, stop := s.start(t, 1, 2)
		stop()
		assert.ErrorContains(t, (<-result).err, "rank 0 never came")

		root, stop := s.start(t, 0, 4)
		// Once one twin is refused, the other has been admitted.
		one, _ := s.start(t, 2, 4)
		twin, _ := s.start(t, 2, 4)
		select {
		case o := <-one:
			assert.ErrorContains(t, o.err, "two processes are rank 2")
			one = twin
		case o := <-twin:
			assert.ErrorContains(t, o.err, "two processes are rank 2")
		}
		stop()
		assert.ErrorContains(t, (<-root).err, "ranks 1, 3 of 4 never came")
		assert.ErrorContains(t, (<-one).err, "ranks 1, 3 of 4 never came")
	})
}

func TestAWaitingRankIsToldWhoIsMissing(t *testing.T) {
	s := portSite(t, loopback)
	s.start(t, 0, 4)
	conn, token := s.greeted(t)
	require.NoError(t, writeNote(conn, note{Token: token, Rank: 1, Size: 4}))
	s.start(t, 3, 4)
	for news := (note{}); !strings.HasPrefix(news.Missing, "rank 2 of 4"); {
		news = must(readNote(conn))
	}
}

func TestStraysDoNotWedgeTheJob(t *testing.T) {
	forEachVenue(t, func(t *testing.T, s site) {
		root, _ := s.start(t, 0, 2)
		s.greeted(t) // and stays silent
		for _, text := range [][]byte{[]byte("GET / HTTP/1.1\r\n\r\n"), frame([]byte(`{"Token":"x","Rank":1,"Size":2}`))} {
			conn, _ := s.greeted(t)
			must(conn.Write(text))
			answer, _ := io.ReadAll(conn)
			assert.Empty(t, answer, "%q was answered", text)
		}
		other, _ := s.start(t, 1, 3)
		assert.ErrorContains(t, (<-other).err, "world size of 3, but rank 0 has 2")
		last, _ := s.start(t, 1, 2)
		runJob(t, linkOf(t, root), linkOf(t, last))
	})
}

func TestBadSettingsAreNamed(t *testing.T) {
	taken := must(listen(loopback, "0"))
	defer hangUp(taken)
	for s, want := range map[site]string{
		{"", ""}:                      "MASTER_ADDR is not set",
		{"", "MASTER_ADDR=127.0.0.1"}: "MASTER_PORT is not set",
		{"", "MASTER_ADDR=127.0.0.1 MASTER_PORT=65536"}: `MASTER_PORT="65536"`,
		{"", "MASTER_ADDR=127.0.0.1:1 MASTER_PORT=1"}:   "the port goes in MASTER_PORT",
		{"meet_test.go", ""}:                            "--rendezvous needs a folder",
		listenerSite(taken, loopback):                   "is in use",
	} {
		result, _ := s.start(t, 0, 2)
		assert.ErrorContains(t, (<-result).err, want)
	}
}

func TestStaleFilesAndOtherJobsInTheFolder(t *testing.T) {
	s := folderSite(t)
	other := site{s.folder, s.variables + "CCLGEN_JOB_ID=other"}
	otherRoot, _ := other.start(t, 0, 2)
	conn, _ := other.greeted(t)
	silent := must(listen(loopback, "0"))
	defer hangUp(silent)

	// The ports of killed ranks 0 have gone to the other job and to another program.
	prefix := filepath.Join(s.folder, s.venue().(sharedFolder).prefix)
	err := errors.Join(
		publish(prefix+"a.meet", invitation{[]string{conn.RemoteAddr().String()}, "old"}),
		publish(prefix+"b.meet", invitation{[]string{silent.Addr().String()}, "older"}),
		os.WriteFile(prefix+"c.meet", []byte("the user's"), 0o600))
	require.NoError(t, err)
	runJob(t, s.meet(t, 1, 0)...)
	otherLast, _ := other.start(t, 1, 2)
	runJob(t, linkOf(t, otherRoot), linkOf(t, otherLast))
	assert.Len(t, must(os.ReadDir(s.folder)), 3, "only the files from before are left")
}

func TestASecondRankZeroInTheFolderIsRefused(t *testing.T) {
	s := folderSite(t)
	root, _ := s.start(t, 0, 2)
	s.greeted(t)
	rival, _ := s.start(t, 0, 2)
	assert.ErrorContains(t, (<-rival).err, "another rank 0 is waiting")
	last, _ := s.start(t, 1, 2)
	runJob(t, linkOf(t, root), linkOf(t, last))
}

func TestTheLinkLosesAPeer(t *testing.T) {
	links := portSite(t, loopback).meet(t, 0, 1, 2)
	words := bytes.Repeat([]byte("last"), 1000)
	require.NoError(t, errors.Join(links[1].Send(0, words), links[1].Close()))
	from, message, _ := links[0].Receive()
	assert.Equal(t, []any{1, words}, []any{from, message})
	from, _, err := links[0].Receive()
	assert.Equal(t, 1, from)
	assert.ErrorIs(t, err, errHungUp)
	must(links[2].(*tcpLink).streams[0].conn.Write([]byte{255, 255, 255, 255}))
	_, _, err = links[0].Receive()
	assert.ErrorContains(t, err, "the limit is")
}

func BenchmarkExchange(b *testing.B) {
	folder, getenv := b.TempDir(), environment("MASTER_ADDR=127.0.0.1")
	run := func(rank int) {
		m := control.NewMember(must(Meet(context.Background(), launch.Placement{Rank: rank, Size: 2}, folder, getenv)), rank, 2, testTime)
		for range b.N {
			must(m.Exchange(nil))
		}
		m.Finish(0)
	}
	go run(1)
	run(0)
}

// environment reads "NAME=value NAME=value"; the last of a name counts.
func environment(variables string) func(string) string {
	values := map[string]string{}
	for _, variable := range strings.Fields(variables) {
		name, value, _ := strings.Cut(variable, "=")
		values[name] = value
	}
	return func(name string) string { return values[name] }
}
