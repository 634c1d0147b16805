package options

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// MaxWorkers is the most copies that a rank runs at once.
const MaxWorkers = 16

// Workers is the value of --workers.
type Workers struct {
	Asked string // as written, before clamping; empty without the flag
}

// Count is the number of workers that run.
func (w Workers) Count() int { return min(w.number(), MaxWorkers) }

// Clamped reports whether more were asked for than run.
func (w Workers) Clamped() bool { return w.number() > MaxWorkers }

func (w Workers) number() int {
	if w.Asked == "" {
		return 1
	}
	n, _ := strconv.Atoi(w.Asked) // out of range, it is the largest int
	return n
}

// Notice tells the user of a clamped value.
func (w Workers) Notice() string {
	return fmt.Sprintf("notice: --workers %s is above the limit, so each rank runs %d workers", w.Asked, MaxWorkers)
}

func (w *Workers) set(text string) error {
	if strings.Trim(text, "0") == "" || strings.Trim(text, "0123456789") != "" {
		return errors.New("give a whole number of at least 1")
	}
	if w.Asked != "" && w.Asked != text {
		return fmt.Errorf("the flag was already given as %s; give one value", w.Asked)
	}
	w.Asked = text
	return nil
}
