package results

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// logReader reads the text that nccl-tests, rccl-tests and `cclgen bench` print, amid whatever else a job wrote.
type logReader struct {
	runs        []*run
	run         *run
	table       *table // nil until the run's column names
	onlyInPlace bool   // by the line above them
	group       string // of the first device; a split run lists several communicators
	devices     map[string]bool
	chunks      int64
	command     string   // the test that a command line since the last table named
	row         []string // the start of a row that other output has interrupted
	rowLine     int
}

var (
	// Colours, and Open MPI's tags, which also land in the middle of a row.
	decoration = regexp.MustCompile(`\x1b\[[0-9;]*[A-Za-z]|(?:\[[^\[\]]*\d+,\d+\])+<std(?:out|err)>:`)
	// What time stamps, srun --label, MPICH's -prepend-rank and torchrun put before a line.
	linePrefix = regexp.MustCompile(`^(?:\s*(?:\d{4}-\d\d-\d\dT[\d:.]+Z |\w{3} \w{3} [ \d]\d [\d:]{8} \d{4}|\d+: |\[[^\]]*\]:?))+`)
	// The library's own messages, which start with host:pid:tid.
	libraryMessage = regexp.MustCompile(`(?:\[\d{4}-[^\]]*\] )?(\S*):\d+:\d+ \[-?\d+\] (?:\S+ )*?NCCL (?:INFO|WARN|TRACE|CALL)\b(.*)`)

	libraryVersion = regexp.MustCompile(`\b(NCCL|RCCL|HIP|ROCm) version\s*:?\s*(\d[\w.+:-]*)`)
	settingMessage = regexp.MustCompile(`\b([NR]CCL_\w+) set by environment to (.*?)\.?$`)
	networkMessage = regexp.MustCompile(`Using network (.+)`)
	deviceLine     = regexp.MustCompile(`^#\s*Rank\s+(\d+)(?: Group\s+(\d+))? Pid\s+\d+ on\s+(\S+) device\s+\d+ \[([^\]]*)\]\s*(.*)`)
	toolLine       = regexp.MustCompile(`^(?:# (cclgen\b.*)|#? ?([nr]ccl-tests):? [vV]ersion (\S+))`)
	labelledLine   = regexp.MustCompile(`^# ([A-Z][a-z ]+?)\s*: (.+)`)
	aggregation    = regexp.MustCompile(`agg iters: (\d+)`)
)

func readLog(text string) ([]*run, error) {
	l := &logReader{}
	l.startRun()
	sawTable := false
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		// With no line end, the last figure may have lost digits.
		if i == len(lines)-1 && !strings.Contains(line, "#") {
			break
		}
		if err := l.readLine(line, i+1); err != nil {
			return nil, err
		}
		sawTable = sawTable || l.table != nil
	}
	if !sawTable {
		return nil, errUnknown
	}
	return l.runs, nil
}

func (l *logReader) startRun() {
	*l = logReader{runs: l.runs, run: &run{}, devices: map[string]bool{}, command: l.command}
	l.runs = append(l.runs, l.run)
}

// header gives the run that a line of a header belongs to: a new one, if a table came before it.
func (l *logReader) header() *run {
	if l.table != nil {
		l.startRun()
	}
	return l.run
}

func (l *logReader) readLine(line string, number int) error {
	line = linePrefix.ReplaceAllString(decoration.ReplaceAllString(line, " "), "")
	line = strings.TrimSpace(l.withoutLibraryMessage(line))
	fields := strings.Fields(line)
	switch {
	case len(fields) == 0:
	case l.table != nil && !l.run.ended && (startsRow(fields) || l.row != nil && continuesRow(fields)):
		return l.readRow(fields, number)
	case fields[0] == "#" && len(fields) > 2 && fields[1] == "size" && fields[2] == "count":
		return l.readColumns(fields[1:], number)
	case toolLine.MatchString(line):
		l.readTool(toolLine.FindStringSubmatch(line))
	case line[0] == '#':
		return l.readComment(line)
	case testIn(line) != "":
		l.command = testIn(line)
	default:
		l.readLibraryFacts(line)
	}
	return nil
}

// withoutLibraryMessage keeps what stands before a message, where the host's name may be glued to a column.
func (l *logReader) withoutLibraryMessage(line string) string {
	if !strings.Contains(line, "NCCL ") {
		return line
	}
	at := libraryMessage.FindStringSubmatchIndex(line)
	if at == nil {
		return line
	}
	l.readLibraryFacts(strings.TrimSpace(line[at[4]:]))
	glued, host := line[at[2]:at[3]], ""
	for _, known := range l.run.from.Hosts {
		if strings.HasSuffix(glued, known) && len(known) > len(host) {
			host = known
		}
	}
	if host == "" {
		return line[:at[0]]
	}
	return line[:at[0]] + strings.TrimSuffix(glued, host)
}

func (l *logReader) readLibraryFacts(text string) {
	if match := libraryVersion.FindStringSubmatch(text); match != nil {
		l.run.addLibrary(match[1], match[2])
		l.run.amd = l.run.amd || match[1] != "NCCL" || strings.Contains(match[2], "hip")
	} else if match := settingMessage.FindStringSubmatch(text); match != nil {
		l.run.addSetting(match[1], match[2])
	} else if match := networkMessage.FindStringSubmatch(text); match != nil {
		l.run.from.Network = match[1]
	}
}

func (l *logReader) readTool(match []string) {
	r := l.header()
	r.from.Tool = strings.TrimSpace(strings.Join(match[1:], " "))
	r.amd = r.amd || match[2] == "rccl-tests"
}

func (l *logReader) readComment(line string) error {
	if match := deviceLine.FindStringSubmatch(line); match != nil {
		l.readDevice(match[1], match[2], match[3], match[4], match[5])
		return nil
	}
	if match := labelledLine.FindStringSubmatch(line); match != nil {
		return l.readLabelled(match[1], match[2])
	}
	switch {
	case strings.HasPrefix(line, "# nThread"):
		if r, match := l.header(), aggregation.FindStringSubmatch(line); match != nil && match[1] != "1" {
			r.from.Aggregated, _ = strconv.Atoi(match[1])
		}
	case strings.HasPrefix(line, "# Blocking Enabled"):
		l.header().from.Blocking = true
	case strings.HasPrefix(line, "# Caches are flushed"):
		l.header().from.Flushed = true
	case strings.Contains(line, "in-place") && l.table == nil:
		l.onlyInPlace = !strings.Contains(line, "out-of-place")
	default:
		l.readLibraryFacts(line)
	}
	return nil
}

func (l *logReader) readDevice(rank, group, host, bus, device string) {
	r := l.header()
	r.addDevice(host, device)
	// Our own table has the backend here too, so a log that has lost its first lines is still no GPU's.
	if slices.Contains([]string{"cpu", "cuda", "hip"}, bus) {
		r.from.Backend = bus
		if r.from.Tool == "" {
			r.from.Tool = "cclgen"
		}
	}
	if len(l.devices) == 0 {
		l.group = group
	}
	if group == l.group {
		l.devices[rank] = true
		r.ranks = len(l.devices)
	}
}

func (l *logReader) readLabelled(label, value string) error {
	switch label {
	case "Collective test starting":
		l.header().test = testIn(value)
	case "Recipe":
		l.header().recipe = value
	case "Backend":
		l.header().from.Backend = strings.Fields(value)[0]
	case "Clock":
		l.header().from.Clock = value
	case "Across ranks":
		l.header().from.AcrossRanks = value
	case "Chunks":
		l.chunks, _ = strconv.ParseInt(value, 10, 64)
	case "Out of bounds values":
		l.run.ended, l.run.failed = true, !strings.HasPrefix(value, "0 ")
		return l.noRowIsOpen()
	}
	return nil
}

func (l *logReader) readColumns(names []string, number int) error {
	if l.table != nil && !l.run.ended {
		return nil // a header that a long table repeats
	}
	r := l.header()
	if r.test == "" {
		r.test = l.command
	}
	table, err := newTable(names, l.onlyInPlace)
	if err != nil {
		return fmt.Errorf("line %d: %w", number, err)
	}
	l.table, l.command = table, ""
	return nil
}

func (l *logReader) readRow(fields []string, number int) error {
	if startsRow(fields) {
		if err := l.noRowIsOpen(); err != nil {
			return err
		}
		l.rowLine = number
	}
	l.row = l.table.withBlankOp(append(l.row, fields...))
	if len(l.row) < l.table.width {
		return nil
	}
	measures, err := l.table.read(l.row)
	if err != nil {
		return fmt.Errorf("line %d: %w", l.rowLine, err)
	}
	for _, m := range measures {
		m.Chunks = l.chunks
		l.run.measures = append(l.run.measures, m)
	}
	l.row = nil
	return nil
}

func (l *logReader) noRowIsOpen() error {
	if l.row == nil {
		return nil
	}
	return fmt.Errorf("line %d: the row has %d of its %d columns; if other output broke it, run again with NCCL_DEBUG_FILE set",
		l.rowLine, len(l.row), l.table.width)
}
