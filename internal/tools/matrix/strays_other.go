//go:build !linux

package matrix

import "syscall"

func ownGroup() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

func adoptStrays() (kill func()) { return func() {} }
