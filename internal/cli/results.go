package cli

import (
	"fmt"
	"strconv"

	"github.com/urfave/cli/v2"

	"github.com/cclgen/cclgen/internal/options"
	"github.com/cclgen/cclgen/internal/tools/ingest"
	"github.com/cclgen/cclgen/runtime/result"
)

func logRanksFlag() cli.Flag {
	return newFlag(options.Flag{Name: "ranks", Value: "N", Usage: "rank count of a pasted table whose own lines do not settle it"})
}

// loadResults warns of all that it leaves out or doubts.
func loadResults(c *cli.Context, paths ...string) (*ingest.Set, error) {
	ranks := 0
	if c.IsSet("ranks") {
		var err error
		if ranks, err = strconv.Atoi(c.String("ranks")); err != nil || ranks < 1 || ranks > ingest.MostRanks {
			return nil, fmt.Errorf("--ranks %q: give the run's number of GPUs, from 1 to %d", c.String("ranks"), ingest.MostRanks)
		}
	}
	set, err := ingest.Load(ranks, paths...)
	if err != nil {
		return nil, err
	}
	for _, warning := range set.Warnings() {
		printLine(c.App.ErrWriter, "cclgen: %s", result.OneLine(warning))
	}
	return set, nil
}
