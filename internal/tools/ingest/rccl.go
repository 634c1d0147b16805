package ingest

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/cclgen/cclgen/runtime/result"
)

// record is a line of the report that rccl-tests writes as CSV or JSON: half a row, by its keys in lower case.
type record struct {
	place  string
	fields map[string]string
}

var (
	rcclJSON = regexp.MustCompile(`(?s)^\s*\[?\s*\{[^{}]*"busBw"`)
	rcclName = regexp.MustCompile(`^[A-Za-z]\w*$`)
)

// rcclColumns are those that every release writes. Our own CSV has some of them too, and so may a script's.
var rcclColumns = []string{"collective", "size", "inplace", "time", "algbw", "busbw"}

// readRCCLJSON takes a list of objects, or one on each line as earlier releases write them.
func readRCCLJSON(data []byte) ([]*run, error) {
	if !rcclJSON.Match(data) {
		return nil, errUnknown
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	isList := bytes.TrimSpace(data)[0] == '['
	if isList {
		_, _ = decoder.Token() // it is that bracket
	}
	var records []record
	var err error
	for err == nil && decoder.More() {
		var object map[string]any
		if err = decoder.Decode(&object); err == nil {
			rec := record{fmt.Sprint("result ", len(records)+1), map[string]string{}}
			for key, value := range object {
				if value != nil {
					rec.fields[strings.ToLower(key)] = strings.TrimSpace(fmt.Sprint(value))
				}
			}
			rec.fields["collective"] = rec.fields["name"]
			records = append(records, rec)
		}
	}
	if err == nil && isList {
		_, err = decoder.Token()
	}
	if err != nil && (len(records) == 0 || !isCutOff(err)) {
		return nil, fmt.Errorf("damaged JSON of rccl-tests: result %d: %w", len(records)+1, err)
	}
	return runsOf(records, err == nil), nil
}

func readRCCLCSV(data []byte) ([]*run, error) {
	var header []string
	var records []record
	var delimiter rune
	number := 0
	for line := range strings.Lines(lineEnds.Replace(string(data))) {
		number++
		if names, found := rcclHeader(line); names != nil {
			header, delimiter = names, found
		} else if header != nil && strings.ContainsRune(line, delimiter) && strings.ContainsAny(line, "0123456789") && line[0] != '#' {
			records = append(records, recordOf(header, cells(line, delimiter), number))
		}
	}
	if header == nil {
		return nil, errUnknown
	}
	if len(records) == 0 {
		return nil, errors.New("this CSV of rccl-tests has no rows; the run's text log may say why")
	}
	return runsOf(records, true), nil
}

// rcclHeader gives no names for any other line.
func rcclHeader(line string) (names []string, delimiter rune) {
	if line = strings.ToLower(line); !strings.Contains(line, "collective") {
		return nil, 0
	}
	for _, delimiter := range ",;\t" {
		names := cells(strings.NewReplacer("#", "", " ", "", "_", "").Replace(line), delimiter)
		if !slices.ContainsFunc(rcclColumns, func(column string) bool { return !slices.Contains(names, column) }) {
			for names[len(names)-1] == "" { // a spreadsheet pads the header to its rows
				names = names[:len(names)-1]
			}
			return names, delimiter
		}
	}
	return nil, 0
}

func cells(line string, delimiter rune) []string {
	reader := csv.NewReader(strings.NewReader(line))
	reader.Comma, reader.LazyQuotes, reader.TrimLeadingSpace = delimiter, true, delimiter != '\t'
	row, _ := reader.Read() // a row that is damaged lacks cells, which is reported
	for i := range row {
		if row[i] = strings.Trim(strings.TrimSpace(row[i]), `"`); delimiter == ';' { // where a comma is the decimal point
			row[i] = strings.Replace(row[i], ",", ".", 1)
		}
	}
	return row
}

func recordOf(header, row []string, line int) record {
	// Under MPI, some releases write the number of nodes and leave it out of the header.
	if at := slices.Index(header, "ranks"); at >= 0 && len(row) > len(header) && !slices.Contains(header, "nodes") {
		header = slices.Insert(slices.Clone(header), at, "nodes")
	}
	rec := record{fmt.Sprint("line ", line), map[string]string{}}
	if len(row) >= len(header) {
		for i, name := range header {
			rec.fields[name] = row[i]
		}
	}
	return rec
}

// runsOf makes a run of each stretch of records with one test and one set of ranks.
func runsOf(records []record, whole bool) (runs []*run) {
	r := &run{place: records[0].place, amd: true, footers: 1}
	for _, rec := range records {
		m, err := rec.measure()
		if err != nil {
			r.lostRows = append(r.lostRows, fmt.Sprintf("%s: %v", rec.place, err))
			continue
		}
		test, counts := testNamed(rec.fields["collective"]), rec.rankCounts()
		if len(r.measures) > 0 && (test != r.test || !slices.Equal(counts, r.devices.counts)) {
			runs, r = append(runs, r), &run{place: rec.place, amd: true, footers: 1}
		}
		r.test, r.devices.counts, r.measures = test, counts, append(r.measures, m)
	}
	if !whole {
		r.footers = 0
	}
	return append(runs, r)
}

// rankCounts knows that "ranks" counts processes, and that "ranksPerNode" holds those of one communicator.
func (rec record) rankCounts() []int {
	count := func(key string) int { return min(atoi(rec.fields[key]), MostRanks) }
	return []int{count("gpus") + count("ranks")*count("gpusperrank"), count("rankspernode") * count("gpusperrank")}
}

func (rec record) measure() (m measure, err error) {
	if len(rec.fields) == 0 {
		return m, errors.New("it has fewer cells than the header")
	}
	number := func(key string) figure {
		f, ok := parseFigure(rec.fields[key])
		if !ok && err == nil {
			err = fmt.Errorf("%s is %q, which is not a number of 0 or more", key, rec.fields[key])
		}
		return f
	}
	m.Type, m.Op, m.Verdict = rec.fields["type"], rec.fields["redop"], result.Unchecked
	if name := rec.fields["collective"]; !rcclName.MatchString(name) {
		return m, fmt.Errorf("the collective is %q, which is no name such as AllReduce", name)
	}
	if m.Bytes, err = strconv.ParseInt(rec.fields["size"], 10, 64); err != nil {
		return m, fmt.Errorf("size is %q, which is not a number of bytes in plain digits", rec.fields["size"])
	}
	if m.InPlace, err = strconv.ParseBool(rec.fields["inplace"]); err != nil {
		return m, fmt.Errorf("inplace is %q, which is neither 0 nor 1", rec.fields["inplace"])
	}
	m.setFigures(number("time"), number("algbw"), number("busbw"))
	if wrong := rec.fields["wrong"]; wrong != notMeasured && wrong != "" {
		m.setWrong(number("wrong").value)
	}
	return m, err
}

func isCutOff(err error) bool {
	var syntax *json.SyntaxError
	return errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) ||
		errors.As(err, &syntax) && strings.Contains(syntax.Error(), "unexpected end")
}
