package runner

import "syscall"

// endWithParent keeps a harness from running on after cclgen is killed.
func endWithParent() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM}
}
