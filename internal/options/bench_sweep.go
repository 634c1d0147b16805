package options

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/cclgen/cclgen/internal/program"
)

// MaxPoints bounds a sweep, since a slip in a step would otherwise run for days.
const MaxPoints = 10_000

// The names that --sweep takes besides program.Ranks and a recipe's sizes.
const (
	SweepPreset = "preset"
	SweepChunks = "chunks"
)

const maxChunks = 1024

// Sweep is one --sweep.
type Sweep struct {
	Name    string
	Values  []int64
	Presets []string // in place of Values if Name is SweepPreset; it may be just All
}

// Swept returns the sweep over a name, or nil.
func (o *BenchOptions) Swept(name string) *Sweep {
	if at := slices.IndexFunc(o.Sweeps, func(s Sweep) bool { return s.Name == name }); at >= 0 {
		return &o.Sweeps[at]
	}
	return nil
}

func (o *BenchOptions) addSweep(setting string) (err error) {
	if err := refuseList("sweep", setting); err != nil {
		return err
	}
	name, text, _ := strings.Cut(setting, "=")
	if name == "" || text == "" {
		return errors.New("write NAME=A..B*FACTOR, NAME=A..B+STEP or NAME=a,b,c, as in tokens=128..4096*2")
	}
	if o.Swept(name) != nil {
		return fmt.Errorf("%s is swept already; give all its values at once, with commas between them", name)
	}
	sweep := Sweep{Name: name}
	for _, item := range strings.Split(text, ",") {
		if item = strings.TrimSpace(item); name == SweepPreset {
			sweep.Presets = append(sweep.Presets, item)
			continue
		}
		values, err := parseRange(item)
		if sweep.Values = append(sweep.Values, values...); err != nil {
			return err
		} else if len(sweep.Values) > MaxPoints {
			return errTooManyValues
		}
	}
	sweep.Values, sweep.Presets = distinct(sweep.Values), distinct(sweep.Presets)
	most := map[string]int64{program.Ranks: maxRanks, SweepChunks: maxChunks}[name]
	if most > 0 && (slices.Min(sweep.Values) < 1 || slices.Max(sweep.Values) > most) {
		return fmt.Errorf("give %s from 1 to %d", name, most)
	}
	o.Sweeps = append(o.Sweeps, sweep)
	return nil
}

func distinct[T comparable](values []T) []T {
	seen := map[T]bool{}
	return slices.DeleteFunc(values, func(value T) bool {
		defer func() { seen[value] = true }()
		return seen[value]
	})
}

var (
	rangePattern     = regexp.MustCompile(`^(.+)\.\.([^*+]+)(?:([*+])(.+))?$`)
	errTooManyValues = fmt.Errorf("that is more than %d values; take a larger step, or a factor", MaxPoints)
)

// parseRange reads A, A..B*FACTOR, A..B+STEP, or A..B for a step of 1.
func parseRange(text string) ([]int64, error) {
	parts := rangePattern.FindStringSubmatch(text)
	if parts == nil {
		parts = []string{text, text, text, "", ""}
	}
	numbers := [3]int64{2: 1}
	for i, part := range []string{parts[1], parts[2], parts[4]} {
		if i == 2 && part == "" {
			break
		}
		var err error
		if numbers[i], err = ParseBytes(part); err != nil {
			return nil, fmt.Errorf("%q is no whole number from 0 up; write A..B*FACTOR, A..B+STEP or a,b,c, as in 128..4K*2", part)
		}
	}
	first, last, by := numbers[0], numbers[1], numbers[2]
	switch {
	case first > last:
		return nil, fmt.Errorf("%d is above %d; put the smaller first", first, last)
	case parts[3] != "*":
		return series(first, last, by, 1)
	case by < 2:
		return nil, errors.New("give a factor of at least 2")
	}
	return series(first, last, 0, by)
}

// series multiplies if factor is above 1, and else adds.
func series(first, last, step, factor int64) ([]int64, error) {
	switch {
	case first == last:
		return []int64{first}, nil
	case factor > 1 && first == 0:
		return nil, errors.New("a factor never gets past 0; start from 1 or more")
	case factor <= 1 && step == 0:
		return nil, errors.New("give a step of at least 1")
	}
	var values []int64
	for value := first; len(values) < MaxPoints; {
		values = append(values, value)
		switch {
		case factor > 1 && value <= last/factor:
			value *= factor
		case factor <= 1 && value <= last-step:
			value += step
		default:
			return values, nil
		}
	}
	return nil, errTooManyValues
}

// Bytes returns the sizes that -b, -e, -i and -f ask for.
func (o *BenchOptions) Bytes() ([]int64, error) {
	if o.MinBytes > o.MaxBytes {
		return nil, fmt.Errorf("-b is %d bytes, which is above -e at %d; give both, since each is 32M unless given", o.MinBytes, o.MaxBytes)
	}
	sizes, err := series(o.MinBytes, o.MaxBytes, o.StepBytes, o.StepFactor)
	if err != nil {
		by := fmt.Sprintf("-i %d", o.StepBytes)
		if o.StepFactor > 1 {
			by = fmt.Sprintf("-f %d", o.StepFactor)
		}
		return nil, fmt.Errorf("-b %d -e %d %s: %w", o.MinBytes, o.MaxBytes, by, err)
	}
	return sizes, nil
}

var amountPattern = regexp.MustCompile(`^(\d+)(\.\d+)?(?:([KMG])(?:I?B)?|B)?$`)

// ParseBytes reads a whole number, or any number with the binary suffix K, M or G.
func ParseBytes(text string) (int64, error) {
	parts := amountPattern.FindStringSubmatch(strings.ToUpper(strings.ReplaceAll(text, "_", "")))
	if parts == nil || parts[2] != "" && parts[3] == "" {
		return 0, errors.New("give a whole number, which may end in K, M or G, as in 8, 64K or 1G")
	}
	unit := map[string]int64{"": 1, "K": 1 << 10, "M": 1 << 20, "G": 1 << 30}[parts[3]]
	whole, err := strconv.ParseInt(parts[1], 10, 64)
	if err != nil || whole >= math.MaxInt64/unit {
		return 0, errors.New("the number is too large; give one below 2^63")
	}
	fraction, _ := strconv.ParseFloat("0"+parts[2], 64) // the pattern has passed it
	return whole*unit + int64(fraction*float64(unit)), nil
}
