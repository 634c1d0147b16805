package ingest

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/cclgen/cclgen/runtime/result"
)

// table is where a log's columns lie. They differ between versions and between tests.
type table struct {
	op, root int // -1 if absent
	halves   []half
	width    int // the columns of figures end here; a time stamp or an algorithm's name may follow
}

// half is the four columns time, algbw, busbw, and #wrong or error.
type half struct {
	at          int
	inPlace     bool
	countsWrong bool
}

const (
	notMeasured = "N/A"
	leadColumns = 3 // size, count and type
	halfColumns = 4
)

func newTable(names []string, onlyInPlace bool) (*table, error) {
	t := &table{op: slices.Index(names, "redop"), root: slices.Index(names, "root")}
	for at := 0; at+halfColumns <= len(names); at++ {
		if names[at] == "cputime" {
			return nil, errors.New("the log has the time to issue a call (-C 1), and not to finish it; run again without -C")
		}
		if slices.Equal(names[at:at+3], []string{"time", "algbw", "busbw"}) {
			t.halves = append(t.halves, half{at, onlyInPlace || len(t.halves) > 0, names[at+3] != "error"})
			t.width = at + halfColumns
		}
	}
	for t.width < len(names) && strings.HasPrefix(names[t.width], "i_") { // the columns of -I
		t.width++
	}
	if len(t.halves) == 0 || len(t.halves) > 2 || names[2] != "type" || max(t.op, t.root) > t.halves[0].at {
		return nil, fmt.Errorf("the columns %q are not those of nccl-tests", names)
	}
	return t, nil
}

var largestError = regexp.MustCompile(`^\de[+-]\d\d`)

// tableOf gives the columns of a whole row that came without their names. It is nil for any other line.
func tableOf(row []string) *table {
	if !startsRow(row) || len(row) <= leadColumns || elementSize(row[2]) == 0 {
		return nil
	}
	t, at := &table{op: -1, root: -1}, leadColumns
	if isWord(row[at]) {
		t.op, at = at, at+1
	}
	figures := len(leadingFigures(row[at:]))
	if figures%halfColumns == 1 {
		t.root, at = at, at+1
	}
	stride := figures / halfColumns * 2 // -I doubles the columns of a half
	if figures%halfColumns > 1 || stride != halfColumns && stride != 2*halfColumns {
		return nil
	}
	counts := !largestError.MatchString(row[at+3])
	t.halves, t.width = []half{{at, false, counts}, {at + stride, true, counts}}, at+2*stride
	if measures, err := t.read(row); err != nil || !timesFit(measures) {
		return nil
	}
	return t
}

func isWord(field string) bool { return field != notMeasured && unicode.IsLetter(rune(field[0])) }

func isCount(field string) bool {
	_, err := strconv.ParseUint(field, 10, 63)
	return err == nil
}

// startsRow looks for a size, a count and a type.
func startsRow(fields []string) bool {
	return len(fields) >= leadColumns && isCount(fields[0]) && isCount(fields[1]) && isWord(fields[2])
}

// An old rccl-tests marks too large an error with a star.
var figureStart = regexp.MustCompile(`^(?:N/A|-?(?:nan|inf)\b|-?\d+(?:\.\d*)?(?:e[+-]?\d+)?)\*?`)

// leadingFigures stops where other output has run into a row.
func leadingFigures(fields []string) (figures []string) {
	for _, field := range fields {
		start := figureStart.FindString(field)
		if start == "" || start != field && field[len(start)] == '-' { // a date
			break
		}
		if figures = append(figures, start); start != field {
			break
		}
	}
	return figures
}

// own keeps the table's part of a line that starts a row. It fills the redop column, which some versions leave
// blank where there is no reduction.
func (t *table) own(row []string) []string {
	words := max(leadColumns, t.op+1)
	if t.op >= 0 && t.op < len(row) && !isWord(row[t.op]) {
		row = slices.Insert(slices.Clone(row), t.op, "none")
	}
	if len(row) <= words {
		return row
	}
	return slices.Concat(row[:words], leadingFigures(row[words:]))
}

// read gives the measured halves of a row, as far as the row goes.
func (t *table) read(row []string) ([]measure, error) {
	if len(row) < t.halves[0].at+halfColumns {
		return nil, nil
	}
	var failure error
	number := func(column string, at int) figure {
		f, ok := parseFigure(row[at])
		if !ok {
			failure = fmt.Errorf("%s is %q, which is not a number of 0 or more", column, row[at])
		}
		return f
	}
	shared := result.Point{Type: row[2], Verdict: result.Unchecked}
	shared.Bytes, _ = strconv.ParseInt(row[0], 10, 64) // startsRow has checked both
	shared.Count, _ = strconv.ParseInt(row[1], 10, 64)
	if shared.Count > shared.Bytes/max(1, elementSize(shared.Type)) {
		return nil, fmt.Errorf("%d bytes cannot hold %d elements of %s", shared.Bytes, shared.Count, shared.Type)
	}
	if t.op >= 0 {
		shared.Op = row[t.op]
	}
	if t.root >= 0 {
		root, err := strconv.Atoi(row[t.root])
		if err != nil {
			return nil, fmt.Errorf("root is %q, which is not a rank", row[t.root])
		}
		shared.Root = &root
	}
	var measures []measure
	for _, h := range t.halves {
		if len(row) < h.at+halfColumns {
			break
		}
		m := measure{Point: shared}
		m.InPlace = h.inPlace
		switch check := row[h.at+3]; {
		case check == notMeasured:
		case h.countsWrong:
			m.setWrong(number("#wrong", h.at+3).value)
		default:
			largest, err := strconv.ParseFloat(check, 64)
			m.needsFooter, m.inexact = true, err != nil || largest != 0
		}
		if row[h.at] != notMeasured {
			m.setFigures(number("time", h.at), number("algbw", h.at+1), number("busbw", h.at+2))
		} else if m.Verdict != result.Fail {
			continue
		}
		measures = append(measures, m)
	}
	if failure != nil {
		return nil, failure
	}
	return measures, nil
}
