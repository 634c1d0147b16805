package judge

/*
#include <stdio.h>
#include <unistd.h>

// A rank that has crashed may hold the lock for good.
static void cclgen_judge_flush(void) {
  if (ftrylockfile(stdout) != 0) return;
  fflush(stdout);
  funlockfile(stdout);
}
*/
import "C"

import (
	"io"
	"os"
	"strings"
	"sync"
	"time"
)

const (
	keptBytes = 2 << 10
	keptLines = 4

	// A process that the kernel has started may keep the pipe open.
	drainTime = time.Second
)

// capture passes on what is written to file descriptor 1, and keeps its end.
type capture struct {
	log  io.Writer
	tail []byte
	stop func() []string
}

func startCapture(log io.Writer) (*capture, error) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer func() { _ = writer.Close() }() // descriptor 1 keeps the pipe open
	if fd, err := C.dup2(C.int(writer.Fd()), 1); fd < 0 {
		return nil, err
	}
	c, drained := &capture{log: log}, make(chan struct{})
	go func() {
		defer close(drained)
		_, _ = io.Copy(c, reader) // it ends with the pipe or the deadline
	}()
	c.stop = sync.OnceValue(func() []string {
		C.cclgen_judge_flush()
		C.dup2(2, 1)
		_ = reader.SetReadDeadline(time.Now().Add(drainTime))
		<-drained
		lines := strings.FieldsFunc(string(c.tail), func(r rune) bool { return r == '\n' })
		return lines[max(0, len(lines)-keptLines):]
	})
	return c, nil
}

// Write never fails, or the kernel would block on a full pipe.
func (c *capture) Write(text []byte) (int, error) {
	_, _ = c.log.Write(text)
	c.tail = append(c.tail, text...)
	c.tail = c.tail[max(0, len(c.tail)-keptBytes):]
	return len(text), nil
}
