// Package atomicfile replaces files so that a reader sees the old content or the new, never a part.
package atomicfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/cclgen/cclgen/internal/base/hostfile"
)

// Staged is a file's new content, written beside it and not yet in its place.
type Staged = *hostfile.Staged

// Stage writes data beside path, and creates the folders that lead to it. The umask applies to perm.
func Stage(path string, data []byte, perm fs.FileMode) (Staged, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, err
	}
	staged, err := hostfile.Stage(path, perm)
	if err != nil {
		return nil, err
	}
	_, err = staged.Write(data)
	if err = errors.Join(err, staged.Close()); err != nil {
		staged.Discard()
		return nil, err
	}
	return staged, nil
}

// Write replaces the file at path.
func Write(path string, data []byte, perm fs.FileMode) error {
	staged, err := Stage(path, data, perm)
	if err != nil {
		return err
	}
	return staged.Commit()
}
