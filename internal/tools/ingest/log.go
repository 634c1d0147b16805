package ingest

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// logReader reads the text that nccl-tests, rccl-tests and `cclgen bench` print, amid whatever else a job wrote.
// It tells the runs apart, and log_header.go reads what each says of itself.
type logReader struct {
	runs        []*run
	run         *run
	rows        *rowReader // nil until the run's column names
	line        int
	onlyInPlace bool // by the line above them
	reheaded    bool // they have come again since the last row
	chunks      int64
	commands    []string // the tests that command lines have named since the last run began
}

var (
	lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\x00", "")
	ellipsis = regexp.MustCompile(`^[<\[(]?(?:\.\.\.|…|⋮|snip\b)`)
)

func readLog(data []byte) ([]*run, error) {
	l := &logReader{}
	l.startRun()
	for text := range strings.Lines(lineEnds.Replace(string(data))) {
		l.line++
		l.readLine(strings.TrimSuffix(text, "\n"))
	}
	l.closeRow()
	runs := slices.DeleteFunc(l.runs, func(r *run) bool { return r.place == "" })
	if len(runs) == 0 {
		return nil, errUnknown
	}
	return runs, nil
}

func (l *logReader) startRun() {
	l.closeRow()
	*l = logReader{runs: l.runs, run: &run{}, line: l.line, commands: l.commands}
	l.runs = append(l.runs, l.run)
}

func (l *logReader) closeRow() {
	if l.rows != nil {
		l.rows.close()
	}
}

// header gives the run that a line of a header belongs to: a new one, if the last has had its table or has died.
func (l *logReader) header() *run {
	if l.run.tables > 0 || l.run.failure != "" && len(l.run.devices.groups) > 0 {
		l.startRun()
	}
	return l.run
}

// opening is header for a line that comes before the list of devices.
func (l *logReader) opening() *run {
	if len(l.run.devices.groups) > 0 || l.run.failure != "" {
		l.startRun()
	}
	return l.header()
}

// begin notes that a test has started for certain.
func (l *logReader) begin(r *run) *run {
	if r.place == "" {
		r.place, r.commands, l.commands = fmt.Sprint("line ", l.line), l.commands, nil
	}
	return r
}

func (l *logReader) readLine(text string) {
	line := splitLine(text, l.run.from.Hosts)
	l.run.readLibraryFacts(line.message)
	switch fields := strings.Fields(line.text); {
	case ellipsis.MatchString(strings.TrimLeft(text, "# \t")) || ellipsis.MatchString(line.text):
		// Once the library has spoken, the list is over, and the dots stand for its messages.
		l.run.devices.elided = l.run.devices.elided || l.run.tables == 0 && l.run.from.Network == ""
	case len(fields) == 0 || l.readRow(fields):
	case len(fields) > 2 && fields[0] == "size" && fields[1] == "count" && strings.Contains(line.text, "busbw"):
		l.readColumns(fields)
	case !l.readHeader(line):
		if test := commandIn(fields); test != "" {
			l.commands = append(l.commands, test)
		}
		l.run.readLibraryFacts(line.text)
	}
	if line.failure != "" {
		l.readFailure(line)
	}
}

func (l *logReader) readFailure(line logLine) {
	if line.byTest && l.run.isOver() {
		l.startRun()
	}
	if line.byTest || l.run.place != "" && !l.run.isOver() {
		l.begin(l.run).failure = cmp.Or(l.run.failure, line.failure)
	}
}

func (l *logReader) readRow(fields []string) bool {
	if l.run.err != nil && !l.run.isOver() {
		return startsRow(fields)
	}
	if l.run.isOver() && startsRow(fields) && l.run.devices.ranAlone() {
		l.rejoinCopy()
	}
	if l.rows == nil || l.run.isOver() {
		table := tableOf(fields)
		if table == nil {
			return false
		}
		l.openTable(table, nil)
	}
	return l.rows.take(fields, l.line)
}

func (l *logReader) readColumns(names []string) {
	table, err := newTable(names, l.onlyInPlace)
	if l.run.tables >= l.run.devices.copies() {
		l.rejoinCopy()
	}
	if l.rows != nil && !l.run.isOver() && err == nil && table.width == l.rows.width {
		l.run.tables++
		l.reheaded = true
		return
	}
	l.openTable(table, err)
}

func (l *logReader) openTable(table *table, err error) {
	if l.run.tables > 0 {
		l.startRun()
	}
	l.begin(l.run).tables++
	if l.run.err = err; err == nil {
		l.rows = &rowReader{table: table, keep: l.keep, lose: func(line int, why string) { l.run.loseRow(line, why) }}
	}
}

// keep adds a row. Pasted tables may follow one another with nothing between, and then the sizes start again.
func (l *logReader) keep(measures []measure) {
	if len(measures) == 0 {
		return
	}
	if r := l.run; (l.reheaded || len(r.devices.groups) == 0 && !r.cycles) && r.devices.copies() == 1 && r.restartsAt(&measures[0]) {
		l.openTable(l.rows.table, nil)
	}
	l.reheaded = false
	for _, m := range measures {
		m.Chunks = l.chunks
		l.run.measures = append(l.run.measures, m)
	}
}

func (l *logReader) readFooter(failed bool) {
	if l.run.isOver() {
		l.rejoinCopy()
	}
	l.closeRow()
	l.run.footers++
	l.run.failed = l.run.failed || failed
}

// rejoinCopy follows a line that is one too many for the run. If the run before is unfinished, and both had their
// ranks to themselves, they are copies that write at once.
func (l *logReader) rejoinCopy() {
	if len(l.runs) < 2 {
		return
	}
	earlier, r := l.runs[len(l.runs)-2], l.run
	if earlier.isOver() || earlier.failure != "" || earlier.test != r.test || !earlier.devices.ranAlone() || !r.devices.ranAlone() {
		return
	}
	earlier.devices.join(&r.devices)
	for _, host := range r.from.Hosts {
		earlier.addDevice(host, "")
	}
	earlier.measures, earlier.lostRows = append(earlier.measures, r.measures...), append(earlier.lostRows, r.lostRows...)
	earlier.tables, earlier.footers, earlier.failed = earlier.tables+r.tables, earlier.footers+r.footers, earlier.failed || r.failed
	l.runs, l.run = l.runs[:len(l.runs)-1], earlier
}
