package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"strconv"
	"syscall"

	"github.com/cclgen/cclgen/internal/build"
	"github.com/cclgen/cclgen/internal/check"
	"github.com/cclgen/cclgen/recipes"
)

// buildHarness builds a shipped recipe as `cclgen run` does.
func buildHarness(ctx context.Context, recipe string) (string, error) {
	text, err := fs.ReadFile(recipes.FS, recipe+".yaml")
	if err != nil {
		return "", err
	}
	program, err := check.Source(recipe+".yaml", text)
	if err != nil {
		return "", err
	}
	return build.Harness(ctx, build.Request{Program: program, Log: os.Stderr})
}

// timeHarness returns the median time of a verified run in microseconds, and its peak memory in bytes.
func timeHarness(ctx context.Context, harness string, sizes []string) (float64, int64, error) {
	command := exec.CommandContext(ctx, harness, "--json", "--ranks", strconv.Itoa(ranks), "--iters", strconv.Itoa(timedCalls))
	for _, size := range sizes {
		command.Args = append(command.Args, "--size", size)
	}
	command.Stderr = os.Stderr
	output, err := command.Output()
	if err != nil {
		return 0, 0, fmt.Errorf("the run did not pass: %w", err)
	}
	var report struct {
		Time struct{ Median float64 } `json:"time_us"`
	}
	err = json.Unmarshal(output, &report)
	return report.Time.Median, command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss << 10, err
}
