package matrix

import (
	"bytes"
	"os"
	"slices"
	"strconv"
	"syscall"
	"time"
)

// ownGroup also keeps an entry from running on after cclgen is killed.
func ownGroup() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGTERM}
}

// adoptStrays is for launchers, which put their ranks in other process groups. Until kill is called,
// orphans become children of this process, which must start nothing but the entry meanwhile.
func adoptStrays() (kill func()) {
	earlier := children()
	setSubreaper(1) // without it, the group is still killed
	return func() {
		for deadline := time.Now().Add(grace); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
			strays := slices.DeleteFunc(children(), func(pid int) bool { return slices.Contains(earlier, pid) })
			if len(strays) == 0 {
				break
			}
			for _, pid := range strays {
				_ = syscall.Kill(pid, syscall.SIGKILL)
				_, _ = syscall.Wait4(pid, nil, syscall.WNOHANG, nil)
			}
		}
		setSubreaper(0)
	}
}

// setSubreaper does without x/sys/unix, which would add a second to the command's first build.
func setSubreaper(on uintptr) {
	const prSetChildSubreaper = 36
	_, _, _ = syscall.Syscall(syscall.SYS_PRCTL, prSetChildSubreaper, on, 0)
}

func children() []int {
	var found []int
	self := strconv.Itoa(os.Getpid())
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		// The state and the parent follow the name, which is in brackets and may hold anything.
		stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat")
		if fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:]); len(fields) > 1 && string(fields[1]) == self {
			found = append(found, pid)
		}
	}
	return found
}
