package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/cclgen/cclgen/internal/options"
	"github.com/cclgen/cclgen/internal/tools/compare"
)

const (
	exitRegression = 1
	exitNoVerdict  = 4
)

func compareCommand() *cli.Command {
	defaults := compare.Defaults()
	percent := func(name, usage string, share float64) cli.Flag {
		return newFlag(options.Flag{Name: name, Value: "PERCENT", Usage: fmt.Sprintf("%s (default: %.4g)", usage, 100*share)})
	}
	return &cli.Command{
		Name:      "compare",
		Usage:     "judge one benchmark's results against another's, as a gate for CI",
		UsageText: "cclgen compare REFERENCE CANDIDATE [--threshold PERCENT] [--markdown | --json]",
		Description: "Each side is a file from `cclgen bench -J`, the output of nccl-tests or rccl-tests, or a folder of either. Example:\n\n" +
			"   cclgen compare main.json branch.json --large 5\n\n" +
			"Exit codes: 0 no point is slower than its threshold; 1 a confirmed regression; 2 a bad file or flag; 4 no verdict.",
		Flags: []cli.Flag{
			newFlag(options.Flag{Name: "threshold", Value: "PERCENT", Usage: "tolerated slowdown of each class that is not given its own"}),
			percent("small", "tolerated slowdown of small messages", defaults.Small),
			percent("middle", "tolerated slowdown of middle messages", defaults.Middle),
			percent("large", "tolerated slowdown of large messages", defaults.Large),
			newFlag(options.Flag{Name: "small-below", Value: "BYTES",
				Usage: fmt.Sprintf("a message below this size is small (default: %dK)", defaults.SmallBelow>>10)}),
			newFlag(options.Flag{Name: "large-from", Value: "BYTES",
				Usage: fmt.Sprintf("a message of this size or more is large (default: %dM)", defaults.LargeFrom>>20)}),
			percent("confidence", "confidence in a regression, and in a pass", defaults.Confidence),
			percent("drift", "how far the machine's speed may move between sides that did not take turns", defaults.Drift),
			logRanksFlag(),
			newFlag(options.Flag{Name: "markdown", Usage: "print a summary for a pull request"}),
			newFlag(options.Flag{Name: "json", Usage: "print one JSON object"}),
		},
		Action: compareResults,
	}
}

func compareResults(c *cli.Context) error {
	if c.NArg() != 2 {
		return fmt.Errorf("compare takes two files or folders, but got %q; write `cclgen compare REFERENCE CANDIDATE`, "+
			"with a side's several files in a folder", c.Args().Slice())
	}
	if c.Bool("markdown") && c.Bool("json") {
		return errors.New("--markdown and --json both choose the output; drop one of them")
	}
	limits, err := compareOptions(c)
	if err != nil {
		return err
	}
	reference, err := loadResults(c, c.Args().Get(0))
	if err != nil {
		return fmt.Errorf("the reference: %w", err)
	}
	candidate, err := loadResults(c, c.Args().Get(1))
	if err != nil {
		return fmt.Errorf("the candidate: %w", err)
	}
	comparison := compare.Files(reference.Files(), candidate.Files(), limits)
	for _, unread := range slices.Concat(reference.Unread, candidate.Unread) {
		comparison.Withhold("a table could not be read: " + unread.Error())
	}
	switch {
	case c.Bool("json"):
		err = json.NewEncoder(c.App.Writer).Encode(comparison)
	case c.Bool("markdown"):
		_, err = io.WriteString(c.App.Writer, comparison.Markdown())
	default:
		_, err = io.WriteString(c.App.Writer, comparison.Text())
	}
	switch {
	case err != nil:
		return environmentError(fmt.Errorf("printing the comparison: %w", err))
	case comparison.Verdict == compare.Regressed:
		return reportedExit(exitRegression)
	case comparison.Verdict == compare.NoVerdict:
		return reportedExit(exitNoVerdict)
	}
	return nil
}

func compareOptions(c *cli.Context) (compare.Options, error) {
	const mostPercent = 10_000
	o := compare.Defaults()
	for _, flag := range []struct {
		name        string
		least, most float64
		shares      []*float64
	}{
		{"threshold", 0, mostPercent, []*float64{&o.Small, &o.Middle, &o.Large}},
		{"small", 0, mostPercent, []*float64{&o.Small}},
		{"middle", 0, mostPercent, []*float64{&o.Middle}},
		{"large", 0, mostPercent, []*float64{&o.Large}},
		{"drift", 0, mostPercent, []*float64{&o.Drift}},
		{"confidence", 60, 99.999, []*float64{&o.Confidence}},
	} {
		text := c.String(flag.name)
		if text == "" {
			continue
		}
		percent, err := strconv.ParseFloat(strings.TrimSuffix(text, "%"), 64)
		if err != nil || math.IsNaN(percent) || percent < flag.least || percent > flag.most {
			return o, fmt.Errorf("--%s %q: give a percentage from %v to %v", flag.name, text, flag.least, flag.most)
		}
		for _, share := range flag.shares {
			*share = percent / 100
		}
	}
	if err := errors.Join(readByteFlag(c, "small-below", &o.SmallBelow), readByteFlag(c, "large-from", &o.LargeFrom)); err != nil {
		return o, err
	}
	if o.SmallBelow > o.LargeFrom {
		return o, fmt.Errorf("--small-below is %d bytes, which is above --large-from at %d; lower the one, or raise the other",
			o.SmallBelow, o.LargeFrom)
	}
	return o, nil
}

func readByteFlag(c *cli.Context, name string, bytes *int64) (err error) {
	text := c.String(name)
	if text == "" {
		return nil
	}
	if *bytes, err = options.ParseBytes(text); err != nil {
		return fmt.Errorf("--%s %q: %w", name, text, err)
	}
	return nil
}
