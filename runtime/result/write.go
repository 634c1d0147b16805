package result

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/cclgen/cclgen/runtime/hostfile"
)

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
// It creates the folders that lead to it, and refuses what CheckDestination does.
func (f *File) WriteFile(path string) error { return WriteFiles(path, f) }

// WriteFiles is WriteFile for the results of several recipes.
func WriteFiles(path string, files ...*File) error {
	var content bytes.Buffer
	for _, file := range files {
		if err := file.Write(&content); err != nil {
			return fmt.Errorf("cannot write %s: %w", path, err)
		}
	}
	target, err := destination(path)
	if err != nil {
		return err
	}
	staged, err := stage(target)
	if err != nil {
		return err
	}
	if err := staged.CommitWith(content.Bytes()); err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return nil
}

// CheckDestination says, before a long benchmark, whether WriteFile will work: path must be new, empty
// or a result file, in a folder that can be written.
func CheckDestination(path string) error {
	target, err := destination(path)
	if err != nil {
		return err
	}
	staged, err := stage(target)
	if err == nil {
		staged.Discard()
	}
	return err
}

// destination follows links, and refuses a file that is not ours to replace.
func destination(path string) (string, error) {
	if path == "" || os.IsPathSeparator(path[len(path)-1]) {
		return "", fmt.Errorf("%q is no name for the result file; give one such as result.json", path)
	}
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return path, nil
	case err != nil:
		return "", err
	case !info.Mode().IsRegular():
		return "", fmt.Errorf("%s is a folder or a device; name a file for the result", path)
	case info.Size() > 0:
		head, err := readHead(path)
		if err != nil {
			return "", err
		}
		if !claimsToBeResult(head) {
			return "", fmt.Errorf("%s exists and is not a cclgen result file; remove it or choose another name", path)
		}
	}
	return filepath.EvalSymlinks(path)
}

// readHead reads enough to find the version, which Write puts first.
func readHead(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	head, err := io.ReadAll(io.LimitReader(file, 4096))
	return head, errors.Join(err, file.Close())
}

func stage(path string) (*hostfile.Staged, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, fmt.Errorf("cannot write %s: %w", path, err)
	}
	file, err := hostfile.Stage(path, 0o666)
	if err != nil {
		return nil, fmt.Errorf("cannot write %s: %w", path, errors.Unwrap(err))
	}
	return file, nil
}
