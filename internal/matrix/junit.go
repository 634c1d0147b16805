package matrix

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/cclgen/cclgen/internal/atomicfile"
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
	return junitCounts{len(entries), totals[Fail] + totals[Hang], totals[Error], totals[Skip]}
}

func (e *Entry) junit() junitCase {
	c := junitCase{Class: e.Recipe, Name: e.Name(), Time: fmt.Sprintf("%.3f", e.Seconds), Output: e.Output}
	message, _, _ := strings.Cut(e.Detail, "\n")
	switch e.Verdict {
	case Pass:
		c.Output = e.Detail + "\n" + e.Output
	case Skip:
		c.Skipped = &junitOutcome{Message: e.Detail}
	case Error:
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
		target, _ := filepath.EvalSymlinks(path)
		err = atomicfile.Write(cmp.Or(target, path), []byte(xml.Header+string(text)+"\n"), 0o666)
	}
	if err != nil {
		return unwritable(path, err)
	}
	return nil
}

// CheckJUnitPath refuses a path that cannot be written, or that holds anything but an earlier report.
func CheckJUnitPath(path string) error {
	info, err := os.Stat(path)
	switch {
	case strings.HasSuffix(path, "/"), err == nil && !info.Mode().IsRegular():
		return fmt.Errorf("--junit %s is not a regular file; give the path of a file", path)
	case errors.Is(err, fs.ErrNotExist), err == nil && info.Size() == 0:
		return checkJUnitFolder(path)
	}
	file, err := os.Open(path)
	if err != nil {
		return fmt.Errorf("--junit: %w; choose another path", err)
	}
	defer func() { _ = file.Close() }()
	start, _ := io.ReadAll(io.LimitReader(file, 512)) // what cannot be read is no report
	if !bytes.HasPrefix(start, []byte("<")) || !bytes.Contains(start, []byte("<testsuite")) {
		return fmt.Errorf("--junit %s exists, and is not a JUnit report; remove it, or choose another path", path)
	}
	return checkJUnitFolder(path)
}

func checkJUnitFolder(path string) error {
	target, _ := filepath.EvalSymlinks(path)
	probe, err := os.CreateTemp(filepath.Dir(cmp.Or(target, path)), ".cclgen-*")
	if err != nil {
		return unwritable(path, cmp.Or(errors.Unwrap(err), err))
	}
	return errors.Join(probe.Close(), os.Remove(probe.Name()))
}

func unwritable(path string, cause error) error {
	return fmt.Errorf("--junit %s cannot be written: %w; choose a path in a writable folder", path, cause)
}
