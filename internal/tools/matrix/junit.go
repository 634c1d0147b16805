package matrix

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"strings"

	"github.com/cclgen/cclgen/internal/base/files"
)

type junitCounts struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
	Skipped  int `xml:"skipped,attr"`
}

type junitSuites struct {
	XMLName xml.Name `xml:"testsuites"`
	junitCounts
	Suites []junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name string `xml:"name,attr"`
	junitCounts
	Cases []junitCase `xml:"testcase"`
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	Time    string        `xml:"time,attr"`
	Failure *junitOutcome `xml:"failure"`
	Error   *junitOutcome `xml:"error"`
	Skipped *junitOutcome `xml:"skipped"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitOutcome struct {
	Message string  `xml:"message,attr"`
	Type    Verdict `xml:"type,attr,omitempty"`
	Text    string  `xml:",chardata"`
}

func countsOf(entries []*Entry) junitCounts {
	totals := (&Report{entries}).totals()
	return junitCounts{len(entries), totals[Fail] + totals[Hang], totals[Error] + totals[NoVerdict], totals[Skip]}
}

func (e *Entry) junit() junitCase {
	c := junitCase{Class: e.Recipe, Name: e.Name(), Time: fmt.Sprintf("%.3f", e.Seconds), Output: e.Output}
	message, _, _ := strings.Cut(e.Detail, "\n")
	switch e.Verdict {
	case Pass:
		c.Output = e.Detail + "\n" + e.Output
	case Skip:
		c.Skipped = &junitOutcome{Message: e.Detail}
	case Error, NoVerdict:
		c.Error = &junitOutcome{message, e.Verdict, e.Detail}
	case Fail, Hang:
		c.Failure = &junitOutcome{message, e.Verdict, e.Detail}
	}
	return c
}

// WriteJUnit replaces the file at path, or where a link there points, with a suite for each recipe.
func (r *Report) WriteJUnit(path string) error {
	root := junitSuites{junitCounts: countsOf(r.Entries)}
	for rest := r.Entries; len(rest) > 0; {
		suite := junitSuite{Name: rest[0].Recipe}
		for _, e := range rest {
			if e.Recipe != suite.Name {
				break
			}
			suite.Cases = append(suite.Cases, e.junit())
		}
		suite.junitCounts, rest = countsOf(rest[:len(suite.Cases)]), rest[len(suite.Cases):]
		root.Suites = append(root.Suites, suite)
	}
	text, err := xml.MarshalIndent(root, "", "  ") // it replaces what XML cannot hold
	if err == nil {
		err = junitKind.Write(path, []byte(xml.Header+string(text)+"\n"))
	}
	return junitError(err)
}

var junitKind = files.Kind{Name: "a JUnit report", Is: files.ByHead(func(head []byte) bool {
	return bytes.HasPrefix(head, []byte("<")) && bytes.Contains(head[:min(len(head), 512)], []byte("<testsuite"))
})}

// CheckJUnitPath refuses a path that cannot be written, or that holds anything but an earlier report.
func CheckJUnitPath(path string) error { return junitError(junitKind.Check(path)) }

func junitError(err error) error {
	if err != nil {
		return fmt.Errorf("--junit %w", err)
	}
	return nil
}
