// Package gloo carries the cpu backend's buffers over Gloo's TCP transport. Gloo has only a C++ interface,
// so a small plugin is compiled against it on first use, and building a program needs no Gloo.
package gloo

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/cclgen/cclgen/runtime/internal/wire"
)

// connectTime starts when every rank is known to listen.
const connectTime = 30 * time.Second

type exchanger = func([]byte) ([][]byte, error)

// Connect is collective: all ranks get an error if one does.
func Connect(ctx context.Context, rank, size int, exchange func([]byte) ([][]byte, error)) (wire.Wire, error) {
	var p *plugin
	here, err := describeHost()
	if err == nil {
		p, err = loadPlugin(ctx)
	}
	hosts, err := share(exchange, here, err)
	if err != nil {
		return nil, err
	}
	ip, err := chooseAddress(hosts, rank)
	if err != nil {
		return nil, err
	}
	d, mine, err := p.listen(rank, size, ip.String())
	addresses, err := share(exchange, mine, err)
	if err != nil {
		return nil, errors.Join(err, d.Close())
	}
	connected, err := connectAll(ctx, d, rank, addresses)
	if _, err := share(exchange, true, err); err != nil {
		go func() { // Gloo's connect cannot be interrupted
			<-connected
			_ = d.Close()
		}()
		return nil, err
	}
	return d, nil
}

// connectAll goes in the order of the ranks, in which no two can wait for each other.
func connectAll(ctx context.Context, d *dataWire, rank int, addresses [][][]byte) (<-chan struct{}, error) {
	done := make(chan struct{})
	var current atomic.Int64
	go func() {
		defer close(done)
		for peer, theirs := range addresses {
			if peer != rank {
				current.Store(int64(peer))
				d.connect(peer, theirs[rank])
			}
		}
		d.start()
	}()
	ctx, cancel := context.WithTimeout(ctx, connectTime)
	defer cancel()
	select {
	case <-done:
		if err := d.err(); err != nil {
			return done, fmt.Errorf("%w; %s", err, chooseInterface)
		}
		return done, nil
	case <-ctx.Done():
		d.Abort()
		return done, fmt.Errorf("no Gloo connection to rank %d was made: %w; %s",
			current.Load(), context.Cause(ctx), chooseInterface)
	}
}

// share gives every rank all the values, or else the error of the lowest rank that has one.
func share[T any](exchange exchanger, value T, failure error) ([]T, error) {
	type report struct {
		Value T
		Error string
	}
	mine := report{Value: value}
	if failure != nil {
		mine.Error = failure.Error()
	}
	message, err := json.Marshal(mine)
	if err != nil {
		return nil, err
	}
	messages, err := exchange(message)
	if err != nil {
		return nil, errors.Join(failure, err)
	}
	values := make([]T, len(messages))
	for rank, message := range messages {
		var theirs report
		if err := json.Unmarshal(message, &theirs); err != nil {
			return nil, fmt.Errorf("rank %d is not setting up Gloo: %w", rank, err)
		}
		if theirs.Error != "" {
			return nil, fmt.Errorf("rank %d: %s", rank, theirs.Error)
		}
		values[rank] = theirs.Value
	}
	return values, nil
}
