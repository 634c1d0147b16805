package harness

import (
	"cmp"
	"context"
	"slices"
	"time"

	cclgenrt "github.com/cclgen/cclgen/runtime"
	resultfile "github.com/cclgen/cclgen/runtime/result"
)

const (
	profileRounds   = 5
	profileBudget   = time.Second // no round begins after it
	longestTimeline = 2000        // spans; a longer one is left out
)

// profileRound is what one rank measured in a few calls.
type profileRound struct {
	Alone, Overlapped cclgenrt.Profile
	Together          time.Duration // of a call with no marks to slow it
	Elapsed           time.Duration // since the first round began
}

// profile says where a call's time goes, from further calls. It is collective, and follows the timed calls.
// A kernel that marks none of its work has no profile.
func (c *crew) profile(ctx context.Context) (*resultfile.Profile, error) {
	oneAtATime := cclgenrt.Backend() == "cpu"
	var rounds [][]profileRound
	for start := time.Now(); len(rounds) < profileRounds; {
		mine, err := c.profileCalls(ctx, oneAtATime)
		if err != nil {
			return nil, err
		}
		mine.Elapsed = time.Since(start)
		all, err := gather(ctx, c.rank, mine)
		if err != nil || len(mine.Alone.Spans) == 0 {
			return nil, err
		}
		if rounds = append(rounds, all); all[0].Elapsed > profileBudget {
			break
		}
	}
	return summarizeProfile(rounds, oneAtATime), nil
}

func (c *crew) profileCalls(ctx context.Context, oneAtATime bool) (round profileRound, err error) {
	w := c.workers[0]
	calls := []func() error{
		func() (err error) {
			round.Alone, err = w.kernel.Profile(ctx, true, w.paramValues, w.tensors...)
			return err
		},
		func() (err error) {
			round.Overlapped, err = w.kernel.Profile(ctx, false, w.paramValues, w.tensors...)
			return err
		},
	}
	if !oneAtATime {
		calls = append(calls, func() (err error) {
			round.Together, err = w.kernel.Time(ctx, 1, false, w.paramValues, w.tensors...)
			return err
		})
	}
	for _, call := range calls {
		if err := c.prepareCall(ctx); err != nil {
			return round, err
		}
		c.calls++
		if _, err := c.watchdog.time(c.rank.Index(), c.calls, call); err != nil {
			return round, err
		}
	}
	return round, nil
}

// summarizeProfile takes measurements by round and then by rank. oneAtATime says that a rank's two streams
// never run at once.
func summarizeProfile(rounds [][]profileRound, oneAtATime bool) *resultfile.Profile {
	slowest := func(figure func(profileRound) time.Duration) float64 {
		var times []time.Duration
		for _, ranks := range rounds {
			times = append(times, figure(largest(ranks, figure)))
		}
		return inMicroseconds(middle(times, func(t time.Duration) time.Duration { return t }))
	}
	profile := &resultfile.Profile{}
	seen := map[resultfile.Step]bool{}
	for _, span := range rounds[0][0].Alone.Spans {
		if step := (resultfile.Step{Name: span.Step, Stream: streamOf(span)}); !seen[step] {
			seen[step] = true
			step.US = slowest(func(r profileRound) time.Duration { return busy(r.Alone, step.Stream, step.Name) })
			profile.Steps = append(profile.Steps, step)
		}
	}

	// The rank that computes longest waits least, so its call shows best where the time goes.
	var calls []cclgenrt.Profile
	for _, ranks := range rounds {
		calls = append(calls, largest(ranks, func(r profileRound) time.Duration {
			return cmp.Or(busy(r.Overlapped, resultfile.Compute, ""), r.Overlapped.Total)
		}).Overlapped)
	}
	typical := middle(calls, func(p cclgenrt.Profile) time.Duration { return p.Total })
	if len(typical.Spans) <= longestTimeline {
		for _, span := range typical.Spans {
			profile.Timeline = append(profile.Timeline, resultfile.Span{
				Step: span.Step, Stream: streamOf(span), StartUS: inMicroseconds(span.Start), EndUS: inMicroseconds(span.End),
			})
		}
	}

	profile.CommunicationUS = slowest(func(r profileRound) time.Duration { return busy(r.Alone, resultfile.Communication, "") })
	if oneAtATime {
		// All work is then alone in any call, though a collective may also wait for a slower rank. So one call
		// bounds both figures, where the noise between different calls would pass for overlap.
		profile.CommunicationUS = min(profile.CommunicationUS, inMicroseconds(busy(typical, resultfile.Communication, "")))
		profile.ComputeUS = inMicroseconds(busy(typical, resultfile.Compute, ""))
		profile.TogetherUS = inMicroseconds(typical.Total)
		return profile
	}
	profile.ComputeUS = slowest(func(r profileRound) time.Duration { return busy(r.Alone, resultfile.Compute, "") })
	profile.TogetherUS = slowest(func(r profileRound) time.Duration { return r.Together })
	return profile
}

// busy adds up a call's spans on a stream: those of one step, or of all if step is empty.
func busy(call cclgenrt.Profile, stream, step string) (total time.Duration) {
	for _, span := range call.Spans {
		if streamOf(span) == stream && (step == "" || span.Step == step) {
			total += span.End - span.Start
		}
	}
	return total
}

func streamOf(span cclgenrt.Span) string {
	if span.Communicates {
		return resultfile.Communication
	}
	return resultfile.Compute
}

func inMicroseconds(d time.Duration) float64 { return float64(d) / float64(time.Microsecond) }

func largest[T any](items []T, by func(T) time.Duration) T {
	return slices.MaxFunc(items, func(a, b T) int { return cmp.Compare(by(a), by(b)) })
}

// middle sorts items and returns their median, or the lower of two.
func middle[T any](items []T, by func(T) time.Duration) T {
	slices.SortFunc(items, func(a, b T) int { return cmp.Compare(by(a), by(b)) })
	return items[(len(items)-1)/2]
}
