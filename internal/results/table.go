package results

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"unicode"

	"github.com/cclgen/cclgen/runtime/result"
)

// table is where a log's columns lie. They differ between versions and between tests.
type table struct {
	op, root int // -1 if absent
	halves   []half
	width    int // the columns that are read; a time stamp or an algorithm's name may follow
}

// half is the four columns time, algbw, busbw, and #wrong or error.
type half struct {
	at          int
	inPlace     bool
	countsWrong bool
}

const notMeasured = "N/A"

func newTable(names []string, onlyInPlace bool) (*table, error) {
	t := &table{op: slices.Index(names, "redop"), root: slices.Index(names, "root")}
	for at := 0; at+3 < len(names); at++ {
		if names[at] == "cputime" {
			return nil, errors.New("the log has the time to issue a call (-C 1), and not to finish it; run again without -C")
		}
		if slices.Equal(names[at:at+3], []string{"time", "algbw", "busbw"}) {
			t.halves = append(t.halves, half{at, onlyInPlace || len(t.halves) > 0, names[at+3] != "error"})
			t.width = at + 4
		}
	}
	if len(t.halves) == 0 || len(t.halves) > 2 || names[2] != "type" || max(t.op, t.root) > t.halves[0].at {
		return nil, fmt.Errorf("the columns %q are not those of nccl-tests", names)
	}
	return t, nil
}

func isWord(field string) bool { return field != notMeasured && unicode.IsLetter(rune(field[0])) }

func isCount(field string) bool {
	_, err := strconv.ParseUint(field, 10, 63)
	return err == nil
}

// startsRow looks for a size, a count and a type.
func startsRow(fields []string) bool {
	return len(fields) >= 3 && isCount(fields[0]) && isCount(fields[1]) && isWord(fields[2])
}

func continuesRow(fields []string) bool {
	for _, field := range fields[:min(4, len(fields))] {
		if _, err := strconv.ParseFloat(field, 64); err != nil && field != notMeasured {
			return false
		}
	}
	return true
}

// withBlankOp fills the redop column, which some versions leave blank where there is no reduction.
func (t *table) withBlankOp(row []string) []string {
	if t.op >= 0 && t.op < len(row) && !isWord(row[t.op]) {
		return slices.Insert(row, t.op, "none")
	}
	return row
}

// read gives the measured halves of a whole row.
func (t *table) read(row []string) ([]measure, error) {
	var failure error
	number := func(column string, at int) float64 {
		value, err := strconv.ParseFloat(row[at], 64)
		if valid := value >= 0 && !math.IsInf(value, 0); err != nil || !valid {
			failure = fmt.Errorf("%s is %q, which is not a number of 0 or more", column, row[at])
		}
		return value
	}
	shared := result.Point{Type: row[2], Verdict: result.Unchecked}
	shared.Bytes, _ = strconv.ParseInt(row[0], 10, 64) // startsRow has checked both
	shared.Count, _ = strconv.ParseInt(row[1], 10, 64)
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
		m := measure{Point: shared}
		m.InPlace = h.inPlace
		switch check := row[h.at+3]; {
		case check == notMeasured:
		case h.countsWrong:
			m.setWrong(number("#wrong", h.at+3))
		default:
			largest, err := strconv.ParseFloat(check, 64)
			m.needsFooter, m.inexact = true, err != nil || largest != 0
		}
		if row[h.at] != notMeasured {
			m.Samples = []float64{number("time", h.at)}
			m.algBW, m.busBW = number("algbw", h.at+1), number("busbw", h.at+2)
		} else if m.Verdict != result.Fail {
			continue
		}
		measures = append(measures, m)
	}
	return measures, failure
}

// setWrong takes a float, because a large count is printed as one.
func (m *measure) setWrong(wrong float64) {
	m.Verdict = result.Pass
	if wrong != 0 {
		m.Verdict, m.Wrong = result.Fail, int64(min(wrong, 1e18))
	}
}
