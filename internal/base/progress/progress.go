// Package progress shows, on one line of a terminal, what a slow command is doing. It needs no cgo,
// so the cclgen command and every harness binary share it.
package progress

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"
)

const (
	quietFor = 2 * time.Second
	interval = 250 * time.Millisecond
	erase    = "\r\x1b[K"
)

// Line is the progress of one piece of work. Its methods are safe for concurrent use.
type Line struct {
	out       io.Writer
	stopTicks func()
	terminal  bool

	mu             sync.Mutex
	text           string
	shown, stopped bool
}

// Start begins a line that appears after two seconds, and only if out is a terminal.
func Start(out io.Writer, text string) *Line {
	line := &Line{out: out, text: text, stopTicks: func() {}}
	file, ok := out.(*os.File)
	if !ok || columns(file) == 0 || os.Getenv("TERM") == "dumb" {
		return line
	}
	line.terminal = true
	start, ticker, done := time.Now(), time.NewTicker(interval), make(chan struct{})
	line.stopTicks = sync.OnceFunc(func() {
		ticker.Stop()
		close(done)
	})
	go func() {
		for {
			select {
			case <-ticker.C:
				line.draw(time.Since(start), columns(file))
			case <-done:
				return
			}
		}
	}()
	return line
}

// OnTerminal reports whether the line can ever appear.
func (l *Line) OnTerminal() bool { return l.terminal }

// Set says what the work is doing now, in ASCII.
func (l *Line) Set(text string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.text = text
}

// Write prints a message, which should end a line, in place of the progress.
func (l *Line) Write(message []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.clear()
	return l.out.Write(message)
}

// Stop erases the line for good.
func (l *Line) Stop() {
	l.stopTicks()
	l.mu.Lock()
	defer l.mu.Unlock()
	l.clear()
	l.stopped = true
}

func (l *Line) clear() {
	if l.shown {
		_, _ = io.WriteString(l.out, erase) // lost progress must not change the outcome
		l.shown = false
	}
}

func (l *Line) draw(elapsed time.Duration, width int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.stopped || elapsed < quietFor || width < 1 {
		return
	}
	text := fmt.Sprintf("[%v] %s", elapsed.Truncate(time.Second), l.text)
	// A line that wraps could not be erased.
	_, _ = io.WriteString(l.out, erase+text[:min(len(text), width-1)])
	l.shown = true
}
