package cclgenrt

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/cclgen/cclgen/runtime/internal/control"
)

// A failed transfer is mostly the effect of another rank's failure, so that one gets this long to be heard.
const causeGrace = time.Second

// kinds are the errors that errors.Is still finds in another process's failure.
var kinds = []error{
	ErrBadInput, ErrOutOfMemory, ErrEnvironment, ErrHang, ErrVendor, ErrCheck,
	context.Canceled, context.DeadlineExceeded,
}

// failureDetail is what travels of an error beside its text.
type failureDetail struct {
	Kinds      []int       // indices into kinds
	Check      *CheckError `json:",omitempty"`
	LacksLines bool
	Exit       *exitDetail `json:",omitempty"`
}

// exitDetail is an error that asks for an exit code.
type exitDetail struct {
	Code int
	Text string
}

func (e *exitDetail) Error() string { return e.Text }
func (e *exitDetail) ExitCode() int { return e.Code }

// remoteError is another process's error.
type remoteError struct {
	text   string
	causes []error
}

func (e remoteError) Error() string   { return e.text }
func (e remoteError) Unwrap() []error { return e.causes }

func encodeFailure(rank int, err error) control.Failure {
	var detail failureDetail
	for i, kind := range kinds {
		if errors.Is(err, kind) {
			detail.Kinds = append(detail.Kinds, i)
		}
	}
	if errors.As(err, &detail.Check) {
		detail.LacksLines = detail.Check.lacksLines
	}
	var exit interface {
		error
		ExitCode() int
	}
	if errors.As(err, &exit) {
		detail.Exit = &exitDetail{Code: exit.ExitCode(), Text: exit.Error()}
	}
	encoded, _ := json.Marshal(detail) // it holds only strings and integers
	return control.Failure{Rank: rank, Text: err.Error(), Detail: encoded}
}

func decodeFailure(failure control.Failure) error {
	var detail failureDetail
	if failure.Lost || json.Unmarshal(failure.Detail, &detail) != nil {
		return errorf(ErrHang, "%s", failure.Text)
	}
	err := remoteError{text: failure.Text}
	for _, i := range detail.Kinds {
		if i >= 0 && i < len(kinds) {
			err.causes = append(err.causes, kinds[i])
		}
	}
	if detail.Check != nil {
		detail.Check.lacksLines = detail.LacksLines
		err.causes = append(err.causes, detail.Check)
	}
	if detail.Exit != nil {
		err.causes = append(err.causes, detail.Exit)
	}
	return err
}

// Err returns the job's first failure, or nil.
func (j *Job) Err() error {
	select {
	case <-j.member.Failed():
	default:
		return nil
	}
	failure := j.member.Failure()
	if own := j.ownCause.Load(); own != nil && failure.Rank == j.rank && !failure.Lost {
		return *own
	}
	return sharedError{decodeFailure(failure)}
}

// fail ends the job, and returns the failure that the ranks have settled on.
func (j *Job) fail(err error) error {
	j.failing.Do(func() {
		if errors.Is(err, ErrVendor) && mayBeAnEffect() {
			select {
			case <-j.member.Failed():
				return
			case <-time.After(causeGrace):
			}
			if cause := wireCause(); cause != "" {
				err = fmt.Errorf("%w (%s: %s)", err, j.DataPath(), cause)
			}
		}
		j.ownCause.Store(&err)
		j.member.Fail(encodeFailure(j.rank, err))
	})
	<-j.member.Failed()
	return j.Err()
}

func mayBeAnEffect() bool { return backend != "cpu" || checkedMode || wireCause() != "" }

// watch ends the job if ctx ends before stop is called.
func (j *Job) watch(ctx context.Context) (stop func() bool) {
	return context.AfterFunc(ctx, func() { _ = j.fail(contextError(ctx)) })
}

// purpose starts every exchanged message, so that ranks in different calls do not misread each other.
type purpose byte

const (
	forJob purpose = iota
	forBody
	forReturn
	forRelease
)

func (j *Job) exchange(why purpose, message []byte) ([][]byte, error) {
	if err := j.Err(); err != nil {
		return nil, err
	}
	all, err := j.member.Exchange(append([]byte{byte(why)}, message...))
	if err != nil {
		return nil, j.fail(onRank(j.rank, err))
	}
	messages := make([][]byte, len(all))
	for rank, theirs := range all {
		switch other := purpose(theirs[0]); {
		case other == why:
			messages[rank] = theirs[1:]
		case why == forReturn:
			return nil, j.fail(returnedEarly(j.rank, rank))
		case other == forReturn:
			return nil, j.fail(returnedEarly(rank, j.rank))
		default:
			return nil, j.fail(differentCalls(j.rank, rank))
		}
	}
	return messages, nil
}

func returnedEarly(gone, waiting int) error {
	return sharedError{errorf(ErrHang,
		"rank %d returned, but rank %d waits for it in a collective call; every rank must make the same calls", gone, waiting)}
}

func differentCalls(a, b int) error {
	return sharedError{errorf(ErrHang,
		"ranks %d and %d are in different calls; every rank must make the same calls", min(a, b), max(a, b))}
}

// jobChannel is the control channel of a job's rank.
type jobChannel struct{ job *Job }

func (c jobChannel) Barrier() error {
	_, err := c.Exchange(nil)
	return err
}

func (c jobChannel) Exchange(message []byte) ([][]byte, error) {
	return c.job.exchange(forBody, message)
}

// Abort has nothing to do: the world goes on to fail the job, with the cause.
func (jobChannel) Abort() {}
