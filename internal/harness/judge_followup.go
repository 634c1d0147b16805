package harness

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"

	"github.com/cclgen/cclgen/internal/base/exit"
	"github.com/cclgen/cclgen/internal/options"
)

// The most that a run is checked at unasked. The unit is one element of a tile, on its way through the
// checked device. A product costs far less in BLAS than in a kernel's own loops.
const (
	affordableWork = 20e6
	blasFLOPs      = 512
	kernelFLOPs    = 8
)

// checkedWork estimates a call on the checked device, which runs every GPU thread and examines every access.
func (j *job) checkedWork() (work float64) {
	for rank := range j.binding.Ranks {
		for _, t := range j.planArguments(rank).Tiles() {
			work += float64(t.Box.Len())
		}
	}
	_, flops := j.work().Total(j.binding, nil)
	if j.judged.UsesBLAS() {
		return work + float64(flops)/blasFLOPs
	}
	return work + float64(flops)/kernelFLOPs
}

// whyNotCheck is empty if a checked run should follow this one.
func (j *job) whyNotCheck() string {
	if j.options.NoCheck || j.options.ValuesOnly {
		return "a flag turned the checked run off"
	}
	if times := j.checkedWork() / affordableWork; times > 1 {
		return fmt.Sprintf("these sizes are %.1f times as much work as is checked unasked; choose smaller ones, or add --check", times+0.05)
	}
	return ""
}

// followUp lets cclgen take a judged kernel further, if its values were right. Should the kernel fail there,
// cclgen prints that verdict in place of this one.
func (j *job) followUp(ctx context.Context, r *report, outcome error) error {
	if j.judged == nil || outcome != nil || r.judge(nil) != exit.Pass {
		return outcome
	}
	var done options.FollowUp
	whyNot := j.whyNotCheck()
	if os.Getenv(options.FollowUpVariable) != "" {
		var err error
		if done, err = askFollowUp(ctx, options.FollowUpRequest{Ranks: r.Ranks, Check: !r.Check && whyNot == ""}); err != nil {
			return err
		}
	}
	if done.CheckedRun = done.CheckedRun || r.Check; !done.CheckedRun {
		done.NotChecked = cmp.Or(done.NotChecked, whyNot, "only `cclgen run` adds a checked run")
	}
	r.Kernel.FollowUp = done
	return nil
}

func askFollowUp(ctx context.Context, request options.FollowUpRequest) (options.FollowUp, error) {
	var answer options.FollowUp
	answered := make(chan error, 1)
	go func() {
		err := json.NewEncoder(os.NewFile(options.FollowUpRequests, "requests")).Encode(request)
		if err == nil {
			err = json.NewDecoder(os.NewFile(options.FollowUpAnswers, "answers")).Decode(&answer)
		}
		answered <- err
	}()
	select {
	case <-ctx.Done():
		return options.FollowUp{}, context.Cause(ctx)
	case err := <-answered:
		if err != nil {
			return answer, exitError{exit.Environment, fmt.Errorf("the values were right, but cclgen did not follow them up: %w", err)}
		}
		return answer, nil
	}
}

// depthText ends the first line of a PASS on any device but the checked one.
func (k *kernelReport) depthText() string {
	switch {
	case k == nil:
		return ""
	case k.CheckedRun:
		return "; a checked run had no findings"
	}
	return "; only values were compared"
}

func (k *kernelReport) followUpText() (text string) {
	if k.NotChecked != "" {
		text += "  note:  nothing looked for races or missing synchronisation: " + k.NotChecked + "\n"
	}
	if k.CompiledBy != "" {
		text += "  build: " + k.CompiledBy + " compiles the file too\n"
	}
	if k.NotCompiled != "" {
		text += "  build: no vendor's compiler has built the file: " + k.NotCompiled + "\n"
	}
	return text
}
