package harness

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/cclgen/cclgen/internal/base/exit"
	"github.com/cclgen/cclgen/internal/options"
	cclgenrt "github.com/cclgen/cclgen/runtime"
)

// kernelReport is what --kernel adds to the report.
type kernelReport struct {
	File      string  `json:"file"`
	Reference *timing `json:"reference_time_us,omitempty"`
	Ratio     float64 `json:"ratio,omitempty"` // of the medians: the kernel's over the reference's

	CheckIndex bool `json:"check_index,omitempty"`
	options.FollowUp

	// Meaningless says why the times tell nothing of speed, if they do not.
	Meaningless string `json:"time_means_nothing,omitempty"`
}

func (r *report) subject() string {
	if r.Stored != "" {
		return r.Stored + " as " + r.Recipe
	}
	if r.Kernel == nil {
		return r.Recipe
	}
	return r.Kernel.File + " as " + r.Recipe
}

// compare follows record.
func (r *report) compare(k *judged, results []result) {
	switch {
	case k == nil || r.Time == nil:
		return
	case r.Check:
		r.Kernel.Meaningless = "it ran under --check"
		return
	case k.EmulatedThreads():
		r.Kernel.Meaningless = "the cpu backend emulated the kernel's threads"
	}
	r.Kernel.Reference = summarize(slowest(results, func(rank result) []time.Duration { return rank.ReferenceTimes }))
	r.Kernel.Ratio = r.Time.Median / max(r.Kernel.Reference.Median, 1e-3)
}

// kernelText is the lines that --kernel adds to a PASS.
func (r *report) kernelText() (text string) {
	k := r.Kernel
	if k == nil {
		return ""
	}
	if !r.Check {
		text = fmt.Sprintf("  ratio: %.2f times the generated reference's median of %s\n", k.Ratio, formatMicros(k.Reference.Median))
		if k.Meaningless != "" {
			text += "  note:  the time and the ratio mean nothing, since " + k.Meaningless + "\n"
		}
	}
	return text + k.followUpText() + r.indexText()
}

func (r *report) effectsText() string {
	if !r.kernelPrinted {
		return ""
	}
	return "  note:  where a finding stops the device, the errors that the kernel then prints are its effects\n"
}

// blameKernel makes a FAIL of an error that is only the effect of a kernel's abort or crash.
func (r *report) blameKernel(k *judged, err error) error {
	if k == nil {
		return err
	}
	if errors.As(err, new(*cclgenrt.CheckError)) {
		r.kernelPrinted = len(k.Close()) > 0
		return err
	}
	cause := k.Failure()
	switch {
	case cause == nil:
		return err
	case cause.Hang:
		return exitError{exit.Fail, hangError(cause.Message)}
	case cause.Unsupported:
		return exitError{exit.Environment, fmt.Errorf("unsupported, and no fault of the kernel's: %s", cause.Message)}
	}
	message := cause.Error()
	if printed := k.Close(); len(printed) > 0 {
		message += ", after it printed:\n  " + strings.Join(printed, "\n  ")
	}
	r.Failures = []failure{{Message: message, Rank: cause.Rank}}
	return nil
}
