//go:build !linux

package cli

import "syscall"

func endWithParent() *syscall.SysProcAttr { return nil }
