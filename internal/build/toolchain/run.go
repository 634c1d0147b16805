package toolchain

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// Run runs the command in dir, with env added to this process's, and returns what it printed. When
// ctx ends, so do the command and its children, and their temporary files are removed.
func (c Command) Run(ctx context.Context, dir string, env []string, args ...string) ([]byte, error) {
	scratch, err := os.MkdirTemp("", "cclgen-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()

	cmd := exec.CommandContext(ctx, c[0], slices.Concat(c[1:], args)...)
	cmd.Dir = dir
	cmd.Env = slices.Concat(withoutEmpty(cmd.Environ()), env, []string{"TMPDIR=" + scratch})
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = 5 * time.Second
	output, err := cmd.CombinedOutput()
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case err != nil:
		return nil, fmt.Errorf("%s failed (%w):\n%s", filepath.Base(c[0]), err, strings.TrimSpace(string(output)))
	}
	return output, nil
}

// withoutEmpty drops the variables that have no value. cclgen takes those for unset, but hipcc for a folder.
func withoutEmpty(env []string) []string {
	return slices.DeleteFunc(env, func(variable string) bool { return strings.Index(variable, "=") == len(variable)-1 })
}
