package network

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"
)

// RCCL reads the same variables.
const (
	levelVariable      = "NCCL_DEBUG"
	subsystemsVariable = "NCCL_DEBUG_SUBSYS"
	fileVariable       = "NCCL_DEBUG_FILE"

	relayEvery = 50 * time.Millisecond
)

// Capture has the library of this process log to a file, and passes on what the user would have seen.
type Capture struct {
	path   string
	stale  os.FileInfo // the user's file as an earlier run left it, or nil
	undoes []func()
}

// Start must come before the first call to the library, which reads its variables once.
func Start(stderr io.Writer) (*Capture, error) {
	c := &Capture{}
	level := strings.ToUpper(os.Getenv(levelVariable))
	verbose := slices.Contains([]string{"INFO", "ABORT", "TRACE"}, level)
	if path, usable := usersFile(); usable && (verbose || level == "WARN") {
		c.path = path
		c.stale, _ = os.Stat(path)
	} else if err := c.divert(stderr, func(line string) bool {
		return verbose || strings.Contains(line, warnMark) || level != "" && strings.Contains(line, "CCL version")
	}); err != nil {
		return nil, fmt.Errorf("cannot make a file for the log of NCCL or RCCL: %w; set TMPDIR to a writable folder", err)
	}
	if !verbose {
		c.set(levelVariable, "INFO")
		c.set(subsystemsVariable, "INIT,NET")
	} else if asked, found := os.LookupEnv(subsystemsVariable); found {
		c.set(subsystemsVariable, withInit(asked))
	}
	return c, nil
}

// usersFile expands the variable as the library does. A device or a pipe cannot be read back.
func usersFile() (path string, usable bool) {
	host, _ := os.Hostname() // the library goes on without one too
	host, _, _ = strings.Cut(host, ".")
	path = strings.NewReplacer("%%", "%", "%h", host, "%p", strconv.Itoa(os.Getpid())).Replace(os.Getenv(fileVariable))
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return "", false
	}
	isStream := strings.HasPrefix(path, "/dev/std") || strings.HasPrefix(path, "/dev/fd/")
	return path, path != "" && !isStream
}

// withInit adds the subsystem that logs the network. A list that starts with ^ names those left out.
func withInit(subsystems string) string {
	list, inverted := strings.CutPrefix(subsystems, "^")
	names := strings.Split(list, ",")
	others := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return strings.EqualFold(name, "INIT") || strings.EqualFold(name, "ALL")
	})
	switch {
	case inverted:
		return "^" + strings.Join(others, ",")
	case len(others) == len(names):
		return strings.TrimPrefix(list+",INIT", ",")
	}
	return subsystems
}

func (c *Capture) set(variable, value string) {
	old, wasSet := os.LookupEnv(variable)
	_ = os.Setenv(variable, value) // fails only on a NUL, which the environment cannot hold
	c.undoes = append(c.undoes, func() {
		if _ = os.Unsetenv(variable); wasSet {
			_ = os.Setenv(variable, old)
		}
	})
}

// divert sends the log to a temporary file. A pipe would lose its last lines in a crash.
func (c *Capture) divert(stderr io.Writer, wanted func(line string) bool) error {
	file, err := os.CreateTemp("", "cclgen-nccl-*.log")
	if err != nil {
		return err
	}
	c.path = file.Name()
	c.set(fileVariable, strings.ReplaceAll(c.path, "%", "%%"))
	stop, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		relay(file, stderr, wanted, stop)
	}()
	c.undoes = append(c.undoes, func() {
		close(stop)
		<-stopped
		_ = file.Close() // it was only read
		_ = os.Remove(c.path)
	})
	return nil
}

// relay follows a growing file until stop is closed and the file has been read to its end.
func relay(file io.Reader, to io.Writer, wanted func(line string) bool, stop <-chan struct{}) {
	lines := bufio.NewReader(file)
	line := ""
	for last := false; ; {
		piece, err := lines.ReadString('\n')
		line += piece
		if err == nil || last {
			if line != "" && wanted(line) {
				_, _ = fmt.Fprintln(to, strings.TrimSuffix(line, "\n"))
			}
			line = ""
		}
		if err != nil && last {
			return
		} else if err != nil {
			select {
			case <-stop:
				last = true
			case <-time.After(relayEvery):
			}
		}
	}
}

// Log returns what the library has logged so far. What cannot be read leaves the network unknown.
func (c *Capture) Log() Log {
	var log Log
	file, err := os.Open(c.path)
	if err != nil {
		return log
	}
	defer func() { _ = file.Close() }()
	if now, err := file.Stat(); err == nil && c.stale != nil && now.ModTime().Equal(c.stale.ModTime()) {
		return log
	}
	_ = log.Read(file)
	return log
}

// Close passes on the last lines, removes the temporary file and restores the variables.
func (c *Capture) Close() {
	for _, undo := range c.undoes {
		undo()
	}
	c.undoes = nil
}
