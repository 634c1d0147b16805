package rendezvous

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"time"
)

// The part of PyTorch's TCPStore protocol that is needed. A query is one byte and its strings,
// each after a 64-bit length in the machine's byte order.
const (
	storeValidate   = 0 // must come first, with storeMagic
	storeCompareSet = 2 // key, expected, desired; answers with the value that the key then has
	storeSet        = 1 // key, value; no answer
	storeMagic      = 0x3C85F7CE
)

// torchStore is the venue under a torchrun whose own store holds MASTER_PORT. Rank 0 listens at
// another port, and leaves its invitation under key.
type torchStore struct {
	address, key string
	local        bool
}

func (s torchStore) String() string { return "torchrun's store at " + s.address }

func (s torchStore) open(ctx context.Context) (*net.TCPListener, invitation, func(), error) {
	conn, err := dial(ctx, s.address)
	if err != nil {
		return nil, invitation{}, nil, s.unusable(err)
	}
	defer hangUp(conn)
	// The interface that leads to the store leads to the other ranks too.
	host := ""
	if ip := conn.LocalAddr().(*net.TCPAddr).IP; s.local {
		host = loopback
	} else if ip.IsGlobalUnicast() {
		host = ip.String()
	}
	listener, own, err := invite(host)
	if err != nil {
		return nil, own, nil, err
	}
	value, err := json.Marshal(own)
	if err == nil {
		_, err = s.read(ctx, conn, storeQuery(storeSet, s.key, string(value)))
	}
	if err != nil {
		hangUp(listener)
		return nil, own, nil, s.unusable(err)
	}
	withdraw := func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		_, _ = s.ask(ctx, storeQuery(storeSet, s.key, "")) // a stale invitation only costs a retry
	}
	return listener, own, withdraw, nil
}

func (s torchStore) invitations(ctx context.Context) ([]invitation, error) {
	value, err := s.ask(ctx, nil)
	if err != nil || len(value) == 0 {
		return nil, err
	}
	var i invitation
	if err := json.Unmarshal(value, &i); err != nil {
		return nil, err
	}
	return []invitation{i}, nil
}

func (s torchStore) ask(ctx context.Context, first []byte) ([]byte, error) {
	conn, err := dial(ctx, s.address)
	if err != nil {
		return nil, err
	}
	defer hangUp(conn)
	return s.read(ctx, conn, first)
}

// read sends the query first, if any, and returns the key's value. It reads by replacing nothing
// with nothing, which unlike the store's get is defined for a key that is not there.
func (s torchStore) read(ctx context.Context, conn *net.TCPConn, first []byte) (value []byte, err error) {
	request := binary.NativeEndian.AppendUint32([]byte{storeValidate}, storeMagic)
	request = append(append(request, first...), storeQuery(storeCompareSet, s.key, "", "")...)
	err = during(ctx, conn, func() error {
		if _, err := conn.Write(request); err != nil {
			return err
		}
		value, err = readStoreString(conn)
		return err
	})
	return value, err
}

func (s torchStore) unusable(err error) error {
	return fmt.Errorf("rank 0 cannot use %v (%w); pass --rendezvous with a folder that all ranks share", s, err)
}

func storeQuery(query byte, arguments ...string) []byte {
	request := []byte{query}
	for _, argument := range arguments {
		request = append(binary.NativeEndian.AppendUint64(request, uint64(len(argument))), argument...)
	}
	return request
}

func readStoreString(r io.Reader) ([]byte, error) {
	var length uint64
	if err := binary.Read(r, binary.NativeEndian, &length); err != nil {
		return nil, err
	}
	return readBounded(r, length, maxNote)
}
