// Package network tells from the log of NCCL or RCCL which network a run used. It needs no cgo, so
// the cclgen command and every harness binary share it.
package network

import (
	"bufio"
	"bytes"
	"io"
	"regexp"
	"strconv"
	"strings"
)

// Log is what matters of the logs of one or more processes. The zero value is an empty log.
type Log struct {
	Processes map[string]*Process // by host:pid
	Nodes     int                 // of the communicator that spans the most
	Lines     int                 // that the library wrote
}

// Process is what one process logged.
type Process struct {
	Host     string
	Networks []string // that its communicators chose
	Channels []string // the networks of its channels, for a log that lacks the choice
	Provider string   // of libfabric
	Plugin   string   // its last complaint about the network plugin
}

const (
	infoMark = "NCCL INFO "
	warnMark = "NCCL WARN "

	// The library cuts its own lines at about 1 KiB, so a longer one is mostly someone else's.
	longestLine = 4 << 10
	window      = 64 << 10
)

// A name ends where a launcher's own text begins.
const name = `(\w[\w .+-]*)`

var (
	colour       = regexp.MustCompile("\x1b\\[[0-9;]*m")
	chosenLine   = regexp.MustCompile(`^Using network ` + name)
	channelLine  = regexp.MustCompile(`via NET/` + name + `/`)
	providerLine = regexp.MustCompile(`^NET/OFI Selected [Pp]rovider is ([\w;.+-]+)`)
	nodesLine    = regexp.MustCompile(` nNodes (\d{1,9})\b`)
	pluginLine   = regexp.MustCompile(`^NET/(?:Plugin ?: (?:No plugin found|Could not find)|OFI .*initialization failed)[ -~]{0,160}`)
)

// Read adds a log, which may be of any size and hold any other output.
func (l *Log) Read(r io.Reader) error {
	lines := bufio.NewScanner(r)
	lines.Buffer(make([]byte, window), window)
	lines.Split(splitLines)
	for lines.Scan() {
		if line := lines.Bytes(); bytes.Contains(line, []byte("NCCL ")) {
			l.readLine(string(line))
		}
	}
	return lines.Err()
}

// splitLines keeps only the end of a line that does not fit in the window.
func splitLines(data []byte, atEOF bool) (advance int, line []byte, err error) {
	switch end := bytes.IndexAny(data, "\n\r\x00"); {
	case end >= 0:
		return end + 1, data[:end], nil
	case atEOF && len(data) > 0:
		return len(data), data, nil
	case len(data) >= window:
		return len(data) - longestLine, nil, nil
	}
	return 0, nil, nil
}

func (l *Log) readLine(line string) {
	if strings.Contains(line, "\x1b") {
		line = colour.ReplaceAllString(line, "")
	}
	prefix, message, found := strings.Cut(line, infoMark)
	if !found {
		if prefix, message, found = strings.Cut(line, warnMark); !found {
			return
		}
	}
	l.Lines++
	p := l.process(origin(prefix))
	if match := chosenLine.FindStringSubmatch(message); match != nil {
		p.Networks = including(p.Networks, strings.TrimSpace(match[1]))
	} else if match := channelLine.FindStringSubmatch(message); match != nil {
		p.Channels = including(p.Channels, match[1])
	} else if match := providerLine.FindStringSubmatch(message); match != nil {
		p.Provider = match[1]
	} else if match := nodesLine.FindStringSubmatch(message); match != nil {
		nodes, _ := strconv.Atoi(match[1]) // nine digits fit
		l.Nodes = max(l.Nodes, nodes)
	} else if complaint := pluginLine.FindString(message); complaint != "" {
		p.Plugin = strings.TrimSpace(complaint)
	}
}

// origin reads "host:pid:tid [device] " behind any tag. Without it, both results are empty.
func origin(prefix string) (host, pid string) {
	fields := strings.Split(prefix[:max(strings.LastIndex(prefix, " ["), 0)], ":")
	if len(fields) < 3 {
		return "", ""
	}
	host, pid, tid := fields[len(fields)-3], fields[len(fields)-2], fields[len(fields)-1]
	if pid == "" || strings.Trim(pid+tid, "0123456789") != "" {
		return "", ""
	}
	const hostLetters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_."
	return host[len(strings.TrimRight(host, hostLetters)):], pid
}

func (l *Log) process(host, pid string) *Process {
	if l.Processes == nil {
		l.Processes = map[string]*Process{}
	}
	key := host + ":" + pid
	if l.Processes[key] == nil {
		l.Processes[key] = &Process{Host: strings.Clone(host)}
	}
	return l.Processes[key]
}
