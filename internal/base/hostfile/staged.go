// Package hostfile holds what the cclgen command and its runtime both do with files.
package hostfile

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Staged is a file's new content, written beside it, so that a reader sees the old content or the new and
// never a part. End it with Commit or Discard.
type Staged struct {
	*os.File
	path string
}

// Stage starts an empty file that is to replace path. The umask applies to perm.
func Stage(path string, perm fs.FileMode) (*Staged, error) {
	// The leading dot hides the file from the go command.
	temporary := filepath.Join(filepath.Dir(path), ".cclgen-"+rand.Text())
	file, err := os.OpenFile(temporary, os.O_RDWR|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return nil, &fs.PathError{Op: "write", Path: path, Err: errors.Unwrap(err)}
	}
	return &Staged{file, path}, nil
}

// Commit puts the content in its place, or else discards it. The caller may have closed the file.
func (s *Staged) Commit() error {
	err := s.Close()
	if err == nil || errors.Is(err, os.ErrClosed) {
		err = os.Rename(s.Name(), s.path)
	}
	if err != nil {
		s.Discard()
	}
	return err
}

// CommitWith writes the whole content, and commits it.
func (s *Staged) CommitWith(content []byte) error {
	if _, err := s.Write(content); err != nil {
		s.Discard()
		return err
	}
	return s.Commit()
}

// Discard drops the content. It does nothing after Commit.
func (s *Staged) Discard() {
	_ = s.Close()
	_ = os.Remove(s.Name())
}
