package files

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// The causes of a refused path.
var (
	ErrInTheWay   = errors.New("is in the way")
	ErrUnwritable = errors.New("cannot be written")
)

// Kind is a sort of file that cclgen writes where a user says. It replaces only a file of its own kind.
type Kind struct {
	Name string // as in "a JUnit report"
	Is   func(*os.File) bool

	Executable   bool
	MakesFolders bool // that lead to the file
}

// ByHead recognizes a file by its first few KiB.
func ByHead(is func(head []byte) bool) func(*os.File) bool {
	return func(file *os.File) bool {
		head, err := io.ReadAll(io.LimitReader(file, 4096))
		return err == nil && is(head)
	}
}

// Owns reports whether path itself, and not what a link there points to, is a regular file of the kind.
func (k Kind) Owns(path string) (bool, error) {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() { // opening a pipe would wait for a writer
		return false, err
	}
	file, err := os.Open(path)
	if err != nil {
		return false, err
	}
	defer func() { _ = file.Close() }() // it was only read
	return k.Is(file), nil
}

// Check says, before the work starts, whether Stage will refuse path. It leaves nothing behind.
func (k Kind) Check(path string) error {
	target, _, err := k.target(path)
	if err != nil {
		return err
	}
	for k.MakesFolders && filepath.Dir(target) != target && isMissing(filepath.Dir(target)) {
		target = filepath.Dir(target)
	}
	probe, err := Stage(target, 0o600)
	if err != nil {
		return unwritable(path, err)
	}
	probe.Discard()
	return nil
}

// Stage starts a file for path, which must be new, empty or of the kind. It replaces what a link there points to,
// and keeps its permissions.
func (k Kind) Stage(path string) (*Staged, error) {
	target, old, err := k.target(path)
	if err != nil {
		return nil, err
	}
	if k.MakesFolders {
		if err := os.MkdirAll(filepath.Dir(target), 0o777); err != nil {
			return nil, unwritable(path, err)
		}
	}
	perm := fs.FileMode(0o666)
	if k.Executable {
		perm = 0o777
	}
	staged, err := Stage(target, perm)
	if err != nil {
		return nil, unwritable(path, err)
	}
	if old != nil && !k.Executable {
		if err := staged.Chmod(old.Mode().Perm()); err != nil {
			staged.Discard()
			return nil, unwritable(path, err)
		}
	}
	return staged, nil
}

// Write puts a whole file at path, or else changes nothing.
func (k Kind) Write(path string, content []byte) error {
	staged, err := k.Stage(path)
	if err != nil {
		return err
	}
	if err = staged.fill(content); err == nil {
		err = staged.Commit()
	}
	if err != nil {
		return unwritable(path, err)
	}
	return nil
}

// target returns the file that a write to path replaces, which has no info if it is new.
func (k Kind) target(path string) (string, fs.FileInfo, error) {
	if path == "" || os.IsPathSeparator(path[len(path)-1]) {
		return "", nil, fmt.Errorf("%q names no file; give the path of one", path)
	}
	refuse := func(why, fix string) (string, fs.FileInfo, error) {
		return "", nil, fmt.Errorf("%s %w: it is %s; %s", path, ErrInTheWay, why, fix)
	}
	target, err := followLinks(path)
	if errors.Is(err, errStream) {
		return refuse("an open stream, and not a regular file", "give the path of one")
	} else if err != nil {
		return "", nil, unwritable(path, err)
	}
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return target, nil, nil
	case err != nil:
		return "", nil, unwritable(path, err)
	case info.IsDir():
		return refuse("a folder", "give the path of a file")
	case !info.Mode().IsRegular():
		return refuse("not a regular file", "give the path of one")
	case info.Mode().Perm()&0o222 == 0:
		return refuse("read-only", "choose another path")
	}
	if owned, _ := k.Owns(target); !owned && info.Size() > 0 { // what cannot be read is the user's
		return refuse("not "+k.Name, "move it, or choose another path")
	}
	return target, info, nil
}

// errStream is for a path such as /dev/stdout. To replace the file behind it would cut that off from its writer.
var errStream = errors.New("an open stream")

// followLinks also follows a link to a file that does not exist yet, so that the link stays.
func followLinks(path string) (string, error) {
	for range 40 {
		dir, name := filepath.Split(path)
		if resolved, err := filepath.EvalSymlinks(dir + "."); err == nil {
			dir = resolved + string(filepath.Separator)
		}
		if isStream, _ := filepath.Match("/proc/*/fd/", dir); isStream {
			return "", errStream
		}
		path = dir + name
		next, err := os.Readlink(path)
		if err != nil {
			return path, nil
		}
		if path = next; !filepath.IsAbs(next) {
			path = dir + next
		}
	}
	return "", syscall.ELOOP
}

func isMissing(path string) bool {
	_, err := os.Stat(path)
	return errors.Is(err, fs.ErrNotExist)
}

// unwritable leaves out the temporary file's name, which means nothing to the user.
func unwritable(path string, err error) error {
	if errno := syscall.Errno(0); errors.As(err, &errno) {
		err = errno
	}
	return fmt.Errorf("%s %w: %w; choose a path in a writable folder", path, ErrUnwritable, err)
}
