package options

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	maxRanks = 1 << 16
	maxCalls = 10_000_000
)

// into stores a value only if it parses.
func into[T any](field *T, parse func(string) (T, error)) func(string) error {
	return func(text string) error {
		value, err := parse(text)
		if err == nil {
			*field = value
		}
		return err
	}
}

func text(field *string) func(string) error {
	return into(field, func(text string) (string, error) { return text, nil })
}

func parseSwitch(text string) (bool, error) {
	on, err := strconv.ParseBool(text)
	if err != nil {
		return false, errors.New("give true, false or no value")
	}
	return on, nil
}

// refuseList explains a value such as a=1,b=2, which holds several settings.
func refuseList(flag, setting string) error {
	if strings.Count(setting, "=") < 2 {
		return nil
	}
	parts := strings.FieldsFunc(setting, func(r rune) bool { return strings.ContainsRune(",; ", r) })
	if len(parts) < 2 {
		return nil
	}
	return fmt.Errorf("give one %s at a time, and repeat --%[1]s: --%[1]s %s", flag, strings.Join(parts, " --"+flag+" "))
}

func counts(least, most int) func(string) (int, error) {
	return func(text string) (int, error) {
		n, err := strconv.Atoi(text)
		if err != nil || n < least || n > most {
			return 0, fmt.Errorf("give a whole number from %d to %d", least, most)
		}
		return n, nil
	}
}

func oneOf(choices ...string) func(string) (string, error) {
	return func(text string) (string, error) {
		if last := len(choices) - 1; !slices.Contains(choices, text) {
			return "", fmt.Errorf("choose %s or %s", strings.Join(choices[:last], ", "), choices[last])
		}
		return text, nil
	}
}

func parseSeed(text string) (uint64, error) {
	seed, err := strconv.ParseUint(text, 10, 64)
	if err != nil {
		return 0, errors.New("give a whole number from 0 to 2^64-1")
	}
	return seed, nil
}

func parseLauncher(text string) (string, error) {
	if text != "mpi" && text != "env" {
		return "", errors.New("choose mpi, or env for torchrun, srun and other launchers that set variables")
	}
	return text, nil
}

func parseWorkspace(text string) (*int64, error) {
	bytes, err := ParseBytes(text)
	return &bytes, err
}

func (o *Options) setSize(setting string) error {
	if err := refuseList("size", setting); err != nil {
		return err
	}
	name, text, found := strings.Cut(setting, "=")
	if !found || name == "" {
		return errors.New("write NAME=VALUE, as in tokens=4096")
	}
	n, err := strconv.ParseInt(strings.ReplaceAll(text, "_", ""), 10, 64)
	if err != nil || n < 0 {
		return errors.New("a size is a whole number from 0 to 2^63-1")
	}
	o.Sizes[name] = n
	return nil
}

func (o *Options) setParam(setting string) error {
	if err := refuseList("param", setting); err != nil {
		return err
	}
	name, text, found := strings.Cut(setting, "=")
	if !found || name == "" {
		return errors.New("write NAME=VALUE, as in eps=1e-5")
	}
	x, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(x) {
		return errors.New("the value is not a number; write one such as 0.5 or 1e-5")
	}
	o.Params[name] = x
	return nil
}

// ParseTimeout reads a time in seconds, or with a unit.
func ParseTimeout(text string) (time.Duration, error) {
	const longest = 1e9 // seconds; a Duration holds little more
	limit, err := time.ParseDuration(text)
	if seconds, notNumber := strconv.ParseFloat(text, 64); notNumber == nil && seconds > 0 {
		limit, err = time.Duration(math.Ceil(min(seconds, longest)*float64(time.Second))), nil
	}
	if err != nil || limit <= 0 {
		return 0, errors.New("give a positive number of seconds, or a duration such as 90s or 5m")
	}
	return limit, nil
}
