package cclgenrt

import (
	"errors"
	"fmt"
	"math"
	"sync/atomic"

	"github.com/cclgen/cclgen/runtime/program"
)

// Tensor is an argument of a kernel. Only *Buffer[T] implements it, so host memory cannot be one.
type Tensor interface{ memory() *span }

// Buffer is an array in one rank's device memory.
type Buffer[T Element] struct{ span span }

// span is a typed part of an allocation.
type span struct {
	block   *allocation
	dtype   program.DType
	address uintptr
	length  int64
	isView  bool
}

type allocation struct {
	rank    *Rank
	address uintptr
	users   atomic.Int64 // calls that are using it, or freed
}

const freed = -1

// Alloc returns a buffer of n elements, whose values are undefined.
func Alloc[T Element](rank *Rank, n int64) (*Buffer[T], error) {
	if err := rank.hold(); err != nil {
		return nil, err
	}
	defer rank.life.RUnlock()
	dtype := dtypeOf[T]()
	if n < 0 {
		return nil, errorf(ErrBadInput, "cannot allocate %d elements: the length is negative", n)
	}
	if n > math.MaxInt64/dtype.Bytes() {
		return nil, errorf(ErrOutOfMemory, "out of memory: %d elements of %s exceed any address space", n, dtype)
	}
	block := &allocation{rank: rank}
	if n > 0 {
		var err error
		if block.address, err = rank.device.alloc(n * dtype.Bytes()); errors.Is(err, ErrOutOfMemory) {
			available, _ := rank.device.availableMemory()
			return nil, fmt.Errorf("cannot allocate %d bytes, with %d available: %w", n*dtype.Bytes(), available, err)
		} else if err != nil {
			return nil, rank.fatal(err)
		}
		rank.mutex.Lock()
		defer rank.mutex.Unlock()
		rank.allocations[block] = struct{}{}
	}
	return &Buffer[T]{span{block: block, dtype: dtype, address: block.address, length: n}}, nil
}

func (b *Buffer[T]) memory() *span {
	if b == nil || b.span.block == nil {
		return nil
	}
	return &b.span
}

// Len is the number of elements.
func (b *Buffer[T]) Len() int64 {
	if b == nil {
		return 0
	}
	return b.span.length
}

// View returns the n elements from offset as a buffer that shares b's memory, until that is freed.
func (b *Buffer[T]) View(offset, n int64) (*Buffer[T], error) {
	part, err := b.memory().slice("View", offset, n)
	if err != nil {
		return nil, err
	}
	return &Buffer[T]{part}, nil
}

// Upload copies data, which must have the buffer's length, to the device and waits for the copy.
func (b *Buffer[T]) Upload(data []T) error {
	if err := b.checkLength("Upload", int64(len(data))); err != nil {
		return err
	}
	return b.UploadAt(data, 0)
}

// UploadAt is Upload for the len(data) elements from offset.
func (b *Buffer[T]) UploadAt(data []T, offset int64) error {
	return b.memory().transfer("Upload", offset, int64(len(data)), func(d device, part span) error {
		return d.upload(part.address, first[byte](data), part.bytes())
	})
}

// Download fills data, which must have the buffer's length, from the device and waits for the copy.
func (b *Buffer[T]) Download(data []T) error {
	if err := b.checkLength("Download", int64(len(data))); err != nil {
		return err
	}
	return b.DownloadAt(data, 0)
}

// DownloadAt is Download for the len(data) elements from offset.
func (b *Buffer[T]) DownloadAt(data []T, offset int64) error {
	return b.memory().transfer("Download", offset, int64(len(data)), func(d device, part span) error {
		return d.download(first[byte](data), part.address, part.bytes())
	})
}

// CopyFrom copies a separate buffer of the same rank and length into b, and waits for the copy.
func (b *Buffer[T]) CopyFrom(source *Buffer[T]) error {
	to, from := b.memory(), source.memory()
	switch {
	case to == nil || from == nil:
		return errNilBuffer("CopyFrom")
	case to.length != from.length:
		return b.checkLength("CopyFrom", from.length)
	case to.block.rank != from.block.rank:
		return errorf(ErrBadInput, "CopyFrom: the buffers belong to different ranks")
	case to.overlaps(from):
		return errorf(ErrBadInput, "CopyFrom: the buffers overlap")
	case !from.block.pin():
		return errorf(ErrBadInput, "CopyFrom: the source was freed")
	}
	defer from.block.unpin()
	return to.transfer("CopyFrom", 0, to.length, func(d device, part span) error {
		return d.copy(part.address, from.address, part.bytes())
	})
}

// Free releases the buffer and all its views. Freeing it again, or after the world has ended, does
// nothing.
func (b *Buffer[T]) Free() error {
	s := b.memory()
	if s == nil {
		return nil
	}
	if s.isView {
		return errorf(ErrBadInput, "Free: the buffer is a view; free the buffer that Alloc returned")
	}
	rank := s.block.rank
	if rank.hold() != nil {
		return nil // Start frees it, once no peer can be reading it
	}
	defer rank.life.RUnlock()
	if !s.block.users.CompareAndSwap(0, freed) {
		if s.block.users.Load() == freed {
			return nil
		}
		return errorf(ErrBadInput, "Free: a call on another goroutine is using the buffer")
	}
	if s.length == 0 {
		return nil
	}
	rank.mutex.Lock()
	delete(rank.allocations, s.block)
	rank.mutex.Unlock()
	return rank.fatal(rank.device.free(s.block.address))
}

func (b *Buffer[T]) checkLength(call string, n int64) error {
	if b.memory() == nil {
		return errNilBuffer(call)
	}
	if n != b.Len() {
		return errorf(ErrBadInput, "%s: got %d elements for a buffer of %d", call, n, b.Len())
	}
	return nil
}

func errNilBuffer(call string) error {
	return errorf(ErrBadInput, "%s: the buffer is nil; make one with Alloc", call)
}

func (s *span) bytes() int64 { return s.length * s.dtype.Bytes() }

func (s *span) overlaps(other *span) bool {
	return s.block == other.block && s.length > 0 && other.length > 0 &&
		s.address < other.address+uintptr(other.bytes()) && other.address < s.address+uintptr(s.bytes())
}

func (s *span) slice(call string, offset, n int64) (span, error) {
	switch {
	case s == nil:
		return span{}, errNilBuffer(call)
	case s.block.users.Load() == freed:
		return span{}, errorf(ErrBadInput, "%s: the buffer was freed", call)
	case offset < 0 || n < 0 || n > s.length-offset:
		return span{}, errorf(ErrBadInput, "%s: %d elements from offset %d do not lie within a buffer of %d",
			call, n, offset, s.length)
	}
	address := s.address + uintptr(offset*s.dtype.Bytes())
	return span{block: s.block, dtype: s.dtype, address: address, length: n, isView: true}, nil
}

func (s *span) transfer(call string, offset, n int64, do func(device, span) error) error {
	part, err := s.slice(call, offset, n)
	if err != nil {
		return err
	}
	rank := s.block.rank
	if err := rank.hold(); err != nil {
		return err
	}
	defer rank.life.RUnlock()
	if !s.block.pin() {
		return errorf(ErrBadInput, "%s: the buffer was freed", call)
	}
	defer s.block.unpin()
	if n == 0 {
		return nil
	}
	return rank.fatal(do(rank.device, part))
}

// pin keeps the allocation from being freed until unpin. It fails if that has happened.
func (a *allocation) pin() bool {
	for {
		users := a.users.Load()
		if users == freed {
			return false
		}
		if a.users.CompareAndSwap(users, users+1) {
			return true
		}
	}
}

func (a *allocation) unpin() { a.users.Add(-1) }
