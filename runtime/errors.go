package cclgenrt

import (
	"context"
	"errors"
	"fmt"
)

// The kinds of failure, for errors.Is.
var (
	// ErrBadInput is a wrong argument, size or tensor value. The world stays usable.
	ErrBadInput = errors.New("bad input")

	// ErrOutOfMemory ends the world when a kernel meets it, but not when Alloc does.
	ErrOutOfMemory = errors.New("out of memory")

	// ErrEnvironment is a missing driver or GPU, or ranks that could not be connected.
	ErrEnvironment = errors.New("unfit environment")

	// ErrHang is a deadline that passed, or a wait for a rank that has returned.
	ErrHang = errors.New("hang")

	// ErrVendor is a failed call to the device or its libraries. The message has the call and its place.
	ErrVendor = errors.New("vendor error")

	// ErrCheck is a finding of checked mode that is not a hang. A CheckError has the details.
	ErrCheck = errors.New("check failed")
)

// kindError gives an error a kind without changing its message.
type kindError struct{ kind, cause error }

func (e kindError) Error() string   { return e.cause.Error() }
func (e kindError) Unwrap() []error { return []error{e.kind, e.cause} }

func errorf(kind error, format string, args ...any) error {
	return kindError{kind: kind, cause: fmt.Errorf(format, args...)}
}

// sharedError is an error that every rank gets, so no single rank is named for it.
type sharedError struct{ error }

func (e sharedError) Unwrap() error { return e.error }

func onRank(rank int, err error) error {
	if errors.As(err, new(sharedError)) {
		return err
	}
	return fmt.Errorf("rank %d: %w", rank, err)
}

// contextError says why ctx ended. It matches both ctx.Err() and the context's cause.
func contextError(ctx context.Context) error {
	err := kindError{kind: ctx.Err(), cause: context.Cause(ctx)}
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return errorf(ErrHang, "the ranks did not finish in time: %w (if they are stuck, a cpu build with "+
			"-tags cclgen_check names each rank's call)", err)
	}
	return err
}
