// Package catalogue writes the pages of docs/ that follow from the code: the list of shipped recipes,
// the support matrix and the reference of the commands.
package catalogue

//go:generate go test -run TestPagesAreCurrent -update

import (
	"embed"
	"strings"
	"text/template"
)

//go:embed *.md.tmpl
var pageFiles embed.FS

var pages = template.Must(template.New("").
	Funcs(template.FuncMap{"cell": cell, "code": code}).
	ParseFS(pageFiles, "*.md.tmpl"))

func render(page string, data any) (string, error) {
	var text strings.Builder
	err := pages.ExecuteTemplate(&text, page+".md.tmpl", data)
	return text.String(), err
}

// cell makes text fit into one cell of a table.
func cell(text string) string {
	return strings.ReplaceAll(strings.Join(strings.Fields(text), " "), "|", `\|`)
}

// code lists words in code style.
func code(words []string) string {
	if len(words) == 0 {
		return ""
	}
	return "`" + strings.Join(words, "`, `") + "`"
}
