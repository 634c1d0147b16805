package options

import (
	"slices"

	"github.com/cclgen/cclgen/internal/base/launch"
)

// LaunchedRank reports whether a launcher started this process, and as which rank.
func LaunchedRank(getenv func(string) string) (rank int, launched bool) { return launch.RankOf(getenv) }

// Salvage is Parse for args that may be faulty: it skips what it cannot read.
func Salvage(args []string) *Options {
	o, _ := Parse(Readable(args)) // they have passed
	return o
}

// Readable returns the flags that Parse accepts.
func Readable(args []string) []string {
	var good []string
	for i := range args {
		for end := i + 1; end <= min(i+2, len(args)); end++ {
			longer := slices.Concat(good, args[i:end])
			if _, err := Parse(longer); err == nil {
				good = longer
				break
			}
		}
	}
	return good
}
