package result

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"

	"github.com/cclgen/cclgen/internal/base/files"
)

// Kind knows a result file by its version, which Write puts first.
var Kind = files.Kind{Name: "a cclgen result file", Is: files.ByHead(claimsToBeResult), MakesFolders: true}

// CheckDestination says, before a long benchmark, whether WriteFile will work.
func CheckDestination(path string) error { return Kind.Check(path) }

// Write writes f as JSON, in the current Version.
func (f *File) Write(w io.Writer) error {
	current := *f
	current.Version = Version
	if current.Points == nil {
		current.Points = []Point{}
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", " ")
	return encoder.Encode(&current)
}

// WriteFile replaces the file at path, so that a reader or a crash finds the old content or the new.
// It refuses what CheckDestination does.
func (f *File) WriteFile(path string) error { return WriteFiles(path, f) }

// WriteFiles is WriteFile for the results of several recipes.
func WriteFiles(path string, files ...*File) error {
	var content bytes.Buffer
	for _, file := range files {
		if err := file.Write(&content); err != nil {
			return fmt.Errorf("cannot write %s: %w", path, err)
		}
	}
	return Kind.Write(path, content.Bytes())
}
