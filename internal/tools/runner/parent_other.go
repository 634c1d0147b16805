//go:build !linux

package runner

import "syscall"

func endWithParent() *syscall.SysProcAttr { return nil }
