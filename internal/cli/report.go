package cli

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/cclgen/cclgen/internal/options"
	"github.com/cclgen/cclgen/internal/tools/ingest"
	benchreport "github.com/cclgen/cclgen/internal/tools/report"
)

const defaultReport = "report.html"

var reportKind = markedKind("a page or chart from `cclgen report`", benchreport.Marker)

func reportCommand() *cli.Command {
	return &cli.Command{
		Name:      "report",
		Usage:     "draw benchmark results, ours or nccl-tests', as one HTML page or one SVG chart",
		UsageText: "cclgen report FILE... [-o report.html]",
		Description: "FILE is a result of `bench -J`, the output of nccl-tests or rccl-tests, or a folder of either. Example:\n\n" +
			"   cclgen report ours.json vendor.log -o report.html",
		Flags: []cli.Flag{
			newFlag(options.Flag{Name: "output", Value: "FILE", Usage: "an .html page, or an .svg of its first chart (default: " + defaultReport + ")"}, "o"),
			logRanksFlag(),
		},
		Action: writeReport,
	}
}

func writeReport(c *cli.Context) error {
	if c.NArg() == 0 {
		return errors.New("report needs a result file; `cclgen bench RECIPE -J FILE` writes one")
	}
	for _, arg := range c.Args().Slice() {
		if rendererOf(arg) != nil {
			return fmt.Errorf("%s is named like a report, and not like a result; to write it, put -o before it", arg)
		}
	}
	path := cmp.Or(c.String("output"), defaultReport)
	if err := checkOutput("-o", path, reportKind); err != nil {
		return err
	}
	render := rendererOf(path)
	if render == nil {
		return fmt.Errorf("-o %s: the name must end in .html for a page, or in .svg for one chart", path)
	}
	set, err := loadResults(c, c.Args().Slice()...)
	if err != nil {
		return err
	}
	content, err := render(reportInputs(set))
	if err != nil {
		return fmt.Errorf("-o %s: %w", path, err)
	}
	if err := reportKind.Write(path, content); err != nil {
		return outputError("-o", err)
	}
	printLine(c.App.Writer, "wrote %s", path)
	return nil
}

// rendererOf is nil for a name that no report has.
func rendererOf(path string) func([]benchreport.Input) ([]byte, error) {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".html", ".htm":
		return benchreport.HTML
	case ".svg":
		return benchreport.SVG
	}
	return nil
}

// reportInputs names each result by the shortest end of its path that tells the files apart, which also keeps
// the user's folders out of a page that may be published.
func reportInputs(set *ingest.Set) (inputs []benchreport.Input) {
	var paths []string
	for _, r := range set.Runs {
		paths = append(paths, r.Path)
	}
	for _, unread := range set.Unread {
		paths = append(paths, unread.Path)
	}
	for _, r := range set.Runs {
		inputs = append(inputs, benchreport.Input{Source: distinctTail(r.Path, paths), File: r.File, Failure: r.Failure, Notes: r.Notes})
	}
	for _, unread := range set.Unread {
		inputs = append(inputs, benchreport.Input{Source: distinctTail(unread.Path, paths), Failure: unread.Err.Error()})
	}
	return inputs
}

func distinctTail(path string, all []string) string {
	const separator = string(filepath.Separator)
	path = filepath.Clean(path)
	parts, keep := strings.Split(path, separator), 1
	tail := func() string { return strings.Join(parts[len(parts)-keep:], separator) }
	for _, other := range all {
		other = filepath.Clean(other)
		for other != path && keep < len(parts) && strings.HasSuffix(separator+other, separator+tail()) {
			keep++
		}
	}
	return tail()
}
