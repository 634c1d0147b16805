// Package atomicfile replaces files so that a reader sees the old content or the new, never a part.
package atomicfile

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Staged is a file's new content, written beside it and not yet in its place.
type Staged struct{ temporary, path string }

// Stage writes data beside path, and creates the folders that lead to it. The umask applies to perm.
func Stage(path string, data []byte, perm fs.FileMode) (Staged, error) {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return Staged{}, err
	}
	// The leading dot hides the file from the go command.
	staged := Staged{temporary: filepath.Join(dir, ".cclgen-"+rand.Text()), path: path}
	file, err := os.OpenFile(staged.temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return Staged{}, &fs.PathError{Op: "write", Path: path, Err: errors.Unwrap(err)}
	}
	_, err = file.Write(data)
	if err = errors.Join(err, file.Close()); err != nil {
		staged.Discard()
		return Staged{}, err
	}
	return staged, nil
}

// Commit puts the content in its place.
func (s Staged) Commit() error { return os.Rename(s.temporary, s.path) }

// Discard drops the content. It does nothing after Commit.
func (s Staged) Discard() { _ = os.Remove(s.temporary) }

// Write replaces the file at path.
func Write(path string, data []byte, perm fs.FileMode) error {
	staged, err := Stage(path, data, perm)
	if err != nil {
		return err
	}
	defer staged.Discard()
	return staged.Commit()
}
