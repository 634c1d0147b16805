package matrix

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cclgen/cclgen/internal/base/exit"
)

// ranAlone reports whether an entry that was meant for a launcher ran without one. An error or a skip may
// come before the ranks meet, and a harness never counts one task of srun as a launch.
func (m *Matrix) ranAlone(e *Entry, r result) bool {
	if len(m.Launch) == 0 || r.Launcher != "" || r.Verdict == Error || r.Verdict == Skip {
		return false
	}
	return e.Ranks > 1 || !slices.ContainsFunc(m.Launch, func(word string) bool { return filepath.Base(word) == "srun" })
}

// withLauncher adds how the ranks were connected to the first line of detail.
func (r result) withLauncher(detail string) string {
	if r.Launcher == "" {
		return detail
	}
	how := "launcher " + r.Launcher
	if r.DataPath != "" {
		how += ", data through " + r.DataPath
	}
	first, rest, _ := strings.Cut(detail, "\n")
	return strings.TrimSpace(first + " (" + how + ")\n" + rest)
}

// blameLauncher tells a launcher that starts nothing from a harness that crashed, which its exit code
// does not, by asking the harness for its help through it.
func (m *Matrix) blameLauncher(ctx context.Context, e *Entry, ended ending) {
	if len(m.Launch) == 0 || e.Result != nil || e.Verdict != Error || e.code != exit.Fail || ctx.Err() != nil {
		return
	}
	help := isolate(ctx, slices.Concat(e.Command[:len(m.Launch)+1], []string{"--help"}), m.Limit)
	if !strings.Contains(help.stdout, "Sizes:") {
		e.end(Error, exit.Environment, "the launcher did not start the harness ("+ended.status+"); check the --launch command")
	}
}
