// Package files writes files whole or not at all, keeps them from replacing a user's own, and finds the cache.
package files

import (
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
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
	temporary := filepath.Join(filepath.Dir(path), ".cclgen-"+strconv.FormatUint(rand.Uint64(), 36))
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

// Discard drops the content. It does nothing after Commit.
func (s *Staged) Discard() {
	_ = s.Close()
	_ = os.Remove(s.Name())
}

// fill writes the whole content and closes the file, or else discards it.
func (s *Staged) fill(content []byte) error {
	_, err := s.Write(content)
	if err = errors.Join(err, s.Close()); err != nil {
		s.Discard()
	}
	return err
}

// Write replaces the file at path, and creates the folders that lead to it.
func Write(path string, content []byte, perm fs.FileMode) error {
	return WriteAll(map[string][]byte{path: content}, perm)
}

// WriteAll is Write for several paths. All content is on disk before any file is replaced, so a full disk or a
// read-only folder leaves the old ones as they were.
func WriteAll(contents map[string][]byte, perm fs.FileMode) error {
	var all []*Staged
	for path, content := range contents {
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return err
		}
		staged, err := Stage(path, perm)
		if err != nil {
			return err
		}
		defer staged.Discard()
		if err := staged.fill(content); err != nil {
			return err
		}
		all = append(all, staged)
	}
	for _, staged := range all {
		if err := staged.Commit(); err != nil {
			return err
		}
	}
	return nil
}
