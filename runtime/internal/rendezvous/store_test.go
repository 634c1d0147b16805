package rendezvous

import (
	"bufio"
	"context"
	"encoding/binary"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cclgen/cclgen/internal/base/launch"
)

// storeSite serves the queries that torchStore makes. TestTorchrun holds them to the real store.
func storeSite(t *testing.T) site {
	listener := must(listen(loopback, "0"))
	t.Cleanup(func() { hangUp(listener) })
	var mutex sync.Mutex
	values := map[string]string{}
	serve := func(conn net.Conn) {
		defer hangUp(conn)
		r := bufio.NewReader(conn)
		next := func() string { text, _ := readStoreString(r); return string(text) }
		for query, err := r.ReadByte(); err == nil; query, err = r.ReadByte() {
			if query == storeValidate {
				_, _ = r.Discard(4)
				continue
			}
			key, value := next(), next()
			mutex.Lock()
			if query == storeSet {
				values[key] = value
			} else {
				if desired := next(); values[key] == value {
					values[key] = desired
				}
				_, _ = conn.Write(append(binary.NativeEndian.AppendUint64(nil, uint64(len(values[key]))), values[key]...))
			}
			mutex.Unlock()
		}
	}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go serve(conn)
		}
	}()
	s := listenerSite(listener, loopback)
	s.variables += "TORCHELASTIC_USE_AGENT_STORE=True "
	return s
}

func TestAStaleInvitationInTheStore(t *testing.T) {
	s := storeSite(t)
	listener, _, _, err := s.venue().open(context.Background())
	require.NoError(t, err)
	hangUp(listener)
	runJob(t, s.meet(t, 1, 0)...)
}

// TestMain makes the test binary a rank when torchrun starts it.
func TestMain(m *testing.M) {
	if os.Getenv("CCLGEN_TEST_RANK") == "" {
		os.Exit(m.Run())
	}
	ctx, cancel := context.WithTimeout(context.Background(), testTime)
	defer cancel()
	p := must(launch.Require(os.Getenv))
	if err := runRank(must(Meet(ctx, p, "", os.Getenv)), p.Rank, p.Size); err != nil {
		panic(err)
	}
	fmt.Println("met with the store shared:", os.Getenv("TORCHELASTIC_USE_AGENT_STORE"))
}

func TestTorchrun(t *testing.T) {
	torchrun, err := exec.LookPath("torchrun")
	if err != nil || os.Getenv("CCLGEN_LONG") == "" {
		t.Skip("needs CCLGEN_LONG=1 and torchrun on PATH")
	}
	port := environment(portSite(t, loopback).variables)("MASTER_PORT")
	for _, c := range []struct{ flag, unshare, shared string }{
		{"--standalone", "0", "True"},
		{"--master-port=" + port, "0", "True"},
		{"--standalone", "1", "False"},
	} {
		command := exec.Command(torchrun, c.flag, "--nproc-per-node=3", "--no-python", "sh", "-c", `"$0" && "$0"`, must(os.Executable()))
		command.Env = append(os.Environ(), "CCLGEN_TEST_RANK=1", "TORCH_DISABLE_SHARE_RDZV_TCP_STORE="+c.unshare)
		output, err := command.CombinedOutput()
		assert.NoError(t, err, "%+v: %s", c, output)
		assert.Equal(t, 6, strings.Count(string(output), "met with the store shared: "+c.shared), "%+v: %s", c, output)
	}
}
