package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/cclgen/cclgen/bench/internal/tool"
	"github.com/cclgen/cclgen/internal/build/gen"
)

// showFirstMinute times what a newcomer types first, on 2 cores. The command's own build gets a row, since it is
// the part that an installed cclgen has behind it.
func (s *session) showFirstMinute(ctx context.Context) error {
	root, err := output(tool.Command(ctx, "go", "list", "-m", "-f", "{{.Dir}}", gen.ModulePath))
	if err != nil {
		return err
	}
	if err := keepToCores(2); err != nil {
		return err
	}
	env := append(os.Environ(), "CCACHE_DISABLE=1",
		"GOCACHE="+filepath.Join(s.scratch, "go"), "CCLGEN_CACHE="+filepath.Join(s.scratch, "cache"))
	const readme = "run recipes/moe.yaml --ranks 4"
	var wall, cpu time.Duration
	fmt.Fprintln(s.out, "| With empty caches | Seconds | CPU seconds |\n|---|--:|--:|")
	for _, step := range []struct {
		name, args string
		adds       bool // to the row before
	}{
		{"building the command", "version", false},
		{"that, and `" + readme + "`", readme, true},
		{"then the same with `--check`", readme + " --check", false},
	} {
		c := tool.Command(ctx, "go", strings.Fields("run ./cmd/cclgen "+step.args)...)
		c.Dir, c.Env = strings.TrimSpace(string(root)), env
		start := time.Now()
		if _, err := output(c); err != nil {
			return err
		}
		if !step.adds {
			wall, cpu = 0, 0
		}
		wall += time.Since(start)
		cpu += c.ProcessState.UserTime() + c.ProcessState.SystemTime()
		fmt.Fprintf(s.out, "| %s | %.1f | %.1f |\n", step.name, wall.Seconds(), cpu.Seconds())
	}
	return nil
}
