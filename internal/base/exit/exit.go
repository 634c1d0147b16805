// Package exit holds the exit codes of the command and of a harness, and the errors that carry one.
package exit

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
)

// The exit codes.
const (
	Pass        = 0
	Fail        = 1 // a wrong result, a finding or a hang
	BadInput    = 2
	Environment = 3
	NoVerdict   = 4
	signalBase  = 128
)

// Error is an error with its exit code.
type Error struct {
	Code int
	Err  error
}

func (e Error) Error() string { return e.Err.Error() }

func (e Error) Unwrap() error { return e.Err }

// Unfit blames the machine for an error, if there is one. A Signal stands for itself, whatever it has broken off.
func Unfit(err error) error {
	var caught Signal
	switch {
	case err == nil:
		return nil
	case errors.As(err, &caught):
		return caught
	}
	return Error{Environment, err}
}

// Reported is the exit code of a harness or a command that has made its own report.
type Reported int

func (r Reported) Error() string { return fmt.Sprintf("exit code %d", int(r)) }

// Signal is a signal as an error.
type Signal syscall.Signal

func (s Signal) Error() string { return "stopped by a signal: " + syscall.Signal(s).String() }

// Code is the exit code of an error. One that carries none is a fault of the input.
func Code(err error) int {
	var coded Error
	var reported Reported
	var caught Signal
	switch {
	case err == nil:
		return Pass
	case errors.As(err, &coded):
		return coded.Code
	case errors.As(err, &reported):
		return int(reported)
	case errors.As(err, &caught):
		return signalBase + int(caught)
	}
	return BadInput
}

// BySignal reports whether a signal caused an error.
func BySignal(err error) bool { return Code(err) >= signalBase }

// Catch returns the signals that would end the process. It leaves alone what the caller ignores, as nohup does.
func Catch() chan os.Signal {
	ending := []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT}
	signals := make(chan os.Signal, len(ending))
	for _, s := range ending {
		if !signal.Ignored(s) {
			signal.Notify(signals, s)
		}
	}
	return signals
}

// UntilSignal returns a context that a signal ends, with a Signal as its cause.
func UntilSignal() (ctx context.Context, stop func()) {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := Catch()
	go func() {
		select {
		case s := <-signals:
			cancel(Signal(s.(syscall.Signal)))
		case <-ctx.Done():
		}
	}()
	return ctx, func() {
		signal.Stop(signals)
		cancel(nil)
	}
}
