package options

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

const (
	maxRanks = 1 << 16
	maxCalls = 10_000_000
)

func (o *Options) set(flag, value string) (err error) {
	switch flag {
	case "ranks":
		o.Ranks, err = parseCount(value, 1, maxRanks)
	case "iters":
		o.Iters, err = parseCount(value, 1, maxCalls)
	case "warmup":
		o.Warmup, err = parseCount(value, 0, maxCalls)
	case "size":
		err = o.setSize(value)
	case "blocks":
		err = o.setBlocks(value)
	case "preset":
		if o.Preset = value; value == "" {
			err = errors.New("give the name of one of the recipe's presets")
		}
	case "param":
		err = o.setParam(value)
	case "seed":
		if o.Seed, err = strconv.ParseUint(value, 10, 64); err != nil {
			err = errors.New("give a whole number from 0 to 2^64-1")
		}
	case "case":
		err = o.addCases(value)
	case "timeout":
		o.Timeout, err = ParseTimeout(value)
	case "inputs":
		o.Inputs, err = parsePath(value)
	case "outputs":
		o.Outputs, err = parsePath(value)
	case "verify-outputs":
		o.VerifyOutputs, err = parsePath(value)
	case "kernel":
		o.Kernel, err = parsePath(value)
	case "trace":
		o.Trace, err = parsePath(value)
	case "launcher":
		if o.Launcher = value; value != "mpi" && value != "env" {
			err = errors.New("choose mpi, or env for torchrun, srun and other launchers that set variables")
		}
	case "rendezvous":
		if o.Rendezvous = value; value == "" {
			err = errors.New("give the path of a folder that all ranks share")
		}
	case "workers":
		err = o.Workers.set(value)
	case "expect-network":
		o.ExpectNetwork, err = parseNetwork(value)
	case "compare-all":
		o.CompareAll, err = parseSwitch(value)
	case "check-index":
		o.CheckIndex, err = parseSwitch(value)
	case "check":
		o.Check, err = parseSwitch(value)
		o.NoCheck = !o.Check
	case "values-only":
		o.ValuesOnly, err = parseSwitch(value)
	case "workspace":
		o.Workspace = new(int64)
		*o.Workspace, err = parseAmount(value)
	case "json":
		o.JSON, err = parseSwitch(value)
	}
	return err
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

func parseCount(text string, least, most int) (int, error) {
	n, err := strconv.Atoi(text)
	if err != nil || n < least || n > most {
		return 0, fmt.Errorf("give a whole number from %d to %d", least, most)
	}
	return n, nil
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

func parsePath(text string) (string, error) {
	if text == "" {
		return "", errors.New("give the path of a file")
	}
	return text, nil
}
