//go:build linux || darwin

package progress

import (
	"cmp"
	"os"
	"syscall"
	"unsafe"
)

// usualColumns stands in where a terminal has not been told its size.
const usualColumns = 80

// columns returns a terminal's width, or 0 for any other file.
func columns(file *os.File) (width int) {
	conn, err := file.SyscallConn() // unlike Fd, it leaves the file's mode alone
	if err != nil {
		return 0
	}
	_ = conn.Control(func(fd uintptr) { // fails only for a closed file
		var size struct{ rows, columns, _, _ uint16 }
		if _, _, errno := syscall.Syscall(syscall.SYS_IOCTL, fd, syscall.TIOCGWINSZ, uintptr(unsafe.Pointer(&size))); errno == 0 {
			width = cmp.Or(int(size.columns), usualColumns)
		}
	})
	return width
}
