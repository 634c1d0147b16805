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
	Unsized   int                 // communicators that chose a network, and never gave their nodes
	Lines     int                 // that the library wrote
}

const (
	infoMark = "NCCL INFO "
	warnMark = "NCCL WARN "

	// The library cuts its own lines at about 1 KiB, so a longer one is mostly someone else's.
	longestLine = 4 << 10
	window      = 64 << 10
)

// A name ends where a launcher's own text, or a table's next column, begins.
const name = `(\w[\w.+-]*(?: [\w.+-]+)*)`

var (
	colour       = regexp.MustCompile("\x1b\\[[0-9;]*m")
	hour         = regexp.MustCompile(`^(?:[\d-]+T)?\d\d$`)
	chosenLine   = regexp.MustCompile(`^Using network ` + name)
	channelLine  = regexp.MustCompile(`via NET/` + name + `/`)
	providerLine = regexp.MustCompile(`^NET/OFI Selected [Pp]rovider is ([\w;.+-]+)`)
	hpcxLine     = regexp.MustCompile(`^P2P plugin (?:v\d+ )?(\w+)`)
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

// readLine takes each message of a line, which has several if the end of one was lost.
func (l *Log) readLine(line string) {
	if strings.Contains(line, "\x1b") {
		line = colour.ReplaceAllString(line, "")
	}
	var last *Process
	for {
		before, after, found := cutAtMark(line)
		rest, host, pid := before, "", ""
		if found {
			rest, host, pid = cutOrigin(before)
		}
		if last != nil {
			l.readMessage(last, rest)
		}
		if !found {
			return
		}
		last, line = l.process(host, pid), after
	}
}

func cutAtMark(line string) (before, after string, found bool) {
	before, after, found = strings.Cut(line, infoMark)
	if at := strings.Index(before, warnMark); at >= 0 {
		return line[:at], line[at+len(warnMark):], true
	}
	return before, after, found
}

func (l *Log) readMessage(p *Process, message string) {
	l.Lines++
	p.Lines++
	if match := chosenLine.FindStringSubmatch(message); match != nil {
		p.Networks = including(p.Networks, match[1])
		l.Unsized++
	} else if match := channelLine.FindStringSubmatch(message); match != nil {
		p.Channels = including(p.Channels, match[1])
	} else if match := providerLine.FindStringSubmatch(message); match != nil {
		p.Provider = match[1]
	} else if match := hpcxLine.FindStringSubmatch(message); match != nil {
		p.Transport = match[1]
	} else if match := nodesLine.FindStringSubmatch(message); match != nil {
		nodes, _ := strconv.Atoi(match[1]) // nine digits fit
		l.Nodes = max(l.Nodes, nodes)
		l.Unsized--
	} else if complaint := pluginLine.FindString(message); complaint != "" {
		p.Plugin = strings.TrimSpace(complaint)
	}
}

// cutOrigin takes "host:pid:tid [device] " off the end of a text. Without it, host and pid are empty.
func cutOrigin(text string) (rest, host, pid string) {
	const digits = "0123456789"
	const hostLetters = digits + "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ-_."
	fields := strings.Split(text[:max(strings.LastIndex(text, " ["), 0)], ":")
	if len(fields) < 3 {
		return text, "", ""
	}
	pid, tid := fields[len(fields)-2], fields[len(fields)-1]
	front := strings.Join(fields[:len(fields)-2], ":")
	rest = strings.TrimRight(front, hostLetters)
	host = front[len(rest):]
	isTimeOfDay := len(pid) == 2 && len(tid) == 2 && hour.MatchString(host)
	if pid == "" || strings.Trim(pid+tid, digits) != "" || isTimeOfDay {
		return text, "", ""
	}
	return rest, host, pid
}

func (l *Log) process(host, pid string) *Process {
	if l.Processes == nil {
		l.Processes = map[string]*Process{}
	}
	key := host + ":" + pid
	if l.Processes[key] == nil {
		l.Processes[key] = &Process{Host: strings.Clone(host), PID: strings.Clone(pid)}
	}
	return l.Processes[key]
}
