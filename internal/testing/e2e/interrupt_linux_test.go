package e2e

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// sessionMembers returns the live processes of a session, with their command lines.
func sessionMembers(session int) map[int]string {
	members := map[int]string{}
	paths, _ := filepath.Glob("/proc/[0-9]*")
	for _, path := range paths {
		stat, err := os.ReadFile(path + "/stat")
		if err != nil {
			continue // it has ended
		}
		fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
		if len(fields) > 3 && fields[0] != "Z" && fields[3] == strconv.Itoa(session) {
			pid, _ := strconv.Atoi(filepath.Base(path))
			line, _ := os.ReadFile(path + "/cmdline")
			members[pid] = strings.ReplaceAll(string(line), "\x00", " ")
		}
	}
	return members
}

// startInSession starts a command so that all its descendants can be found, whatever their group.
func startInSession(t *testing.T, command *exec.Cmd) int {
	t.Helper()
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	command.WaitDelay = 10 * time.Second
	// A shell's background job ignores SIGINT, and a child inherits that unless there is a handler.
	caught := make(chan os.Signal, 1)
	signal.Notify(caught, syscall.SIGINT)
	defer signal.Stop(caught)
	require.NoError(t, command.Start())
	t.Cleanup(func() {
		for pid := range sessionMembers(command.Process.Pid) {
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
	})
	return command.Process.Pid
}

func TestSIGINTLeavesNoProcessAndNoFile(t *testing.T) {
	t.Parallel()
	cclgen := buildCommand(t)

	for _, stage := range []string{"build", "run"} {
		for target, sign := range map[string]int{"cclgen alone": 1, "the group": -1} {
			t.Run(fmt.Sprintf("to %s in the %s", target, stage), func(t *testing.T) {
				outputs, scratch := t.TempDir(), t.TempDir()
				recipe, env := bareAllReduce, append(os.Environ(), "TMPDIR="+scratch)
				if stage == "build" { // of a kernel that no cache holds
					recipe = strings.Replace(recipe, "name: total", "name: total_"+rand.Text(), 1)
					env = append(env, "CCLGEN_CACHE="+t.TempDir())
				}
				var output bytes.Buffer
				command := exec.CommandContext(t.Context(), cclgen, "run", writeRecipe(t, recipe), "--ranks", "2",
					"--warmup", "1000000", "--iters", "1000000", "--size", "n=100000", "--outputs", filepath.Join(outputs, "out.safetensors"))
				command.Env, command.Stdout, command.Stderr = env, &output, &output
				pid := startInSession(t, command)

				for start := time.Now(); ; time.Sleep(10 * time.Millisecond) {
					require.Less(t, time.Since(start), 10*time.Minute, "the %s never began", stage)
					members := sessionMembers(pid)
					if len(members) == 0 {
						require.Fail(t, "cclgen ended before the signal", "%v\n%s", command.Wait(), &output)
					}
					compiling := strings.Contains(fmt.Sprint(members), scratch) // only go's children are given paths there
					if stage == "build" && compiling || stage == "run" && len(filesIn(t, outputs)) > 0 {
						break
					}
				}
				require.NoError(t, syscall.Kill(sign*pid, syscall.SIGINT))
				require.Error(t, command.Wait())

				assert.Equal(t, 128+int(syscall.SIGINT), command.ProcessState.ExitCode(), output.String())
				assert.Contains(t, output.String(), "stopped by a signal")
				assert.EventuallyWithT(t, func(c *assert.CollectT) { assert.Empty(c, sessionMembers(pid)) },
					time.Second, 10*time.Millisecond)
				assert.Empty(t, filesIn(t, outputs))
				assert.Empty(t, filesIn(t, scratch))
			})
		}
	}
}
