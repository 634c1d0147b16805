package export

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/cclgen/cclgen/internal/base/atomicfile"
	"github.com/cclgen/cclgen/internal/base/hostfile"
)

const cmakeFile = "CMakeLists.txt"

// ErrInTheWay marks an error of Write that is about the user's files.
var ErrInTheWay = errors.New("nothing was written")

// marked puts a line above body whose checksum shows, later, that the file is as cclgen wrote it. The
// checksum covers the names too, so a copy, or another recipe's CMake file, counts as the user's.
func (f File) marked(body []byte) []byte {
	comment := "//"
	if f.Name == cmakeFile {
		comment = "#"
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%s\n%s\n%s", f.recipe, f.Name, body))
	return fmt.Appendf(nil, "%s Exported by cclgen, which replaces this file only while it is unedited (%x).\n%s", comment, sum[:6], body)
}

func (f File) kind() hostfile.Kind {
	return hostfile.Kind{Is: func(file *os.File) bool {
		text, err := io.ReadAll(file)
		_, body, _ := bytes.Cut(text, []byte("\n"))
		return err == nil && bytes.Equal(text, f.marked(body))
	}}
}

// Write puts files in dir. Unless force is set, it writes none if one would replace a file of the user's.
func Write(dir string, files []File, force bool) error {
	if err := checkPlaces(dir, files, force); err != nil {
		return err
	}
	var staged []atomicfile.Staged
	defer func() {
		for _, file := range staged {
			file.Discard()
		}
	}()
	for _, file := range files {
		next, err := atomicfile.Stage(filepath.Join(dir, file.Name), file.Text, 0o666)
		if err != nil {
			return err
		}
		staged = append(staged, next)
	}
	for _, file := range staged {
		if err := file.Commit(); err != nil {
			return err
		}
	}
	return nil
}

func checkPlaces(dir string, files []File, force bool) error {
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		return fmt.Errorf("%s is a file, so %w; choose a folder with -o", dir, ErrInTheWay)
	}
	var users []string
	for _, file := range files {
		path := filepath.Join(dir, file.Name)
		info, err := os.Lstat(path)
		replace := force
		switch {
		case errors.Is(err, fs.ErrNotExist):
			continue
		case err != nil:
			return err
		case info.IsDir():
			return fmt.Errorf("%s is a folder, so %w; move it, or choose another folder with -o", path, ErrInTheWay)
		case !force:
			if replace, err = file.kind().Owns(path); err != nil {
				return err
			}
		}
		if !replace {
			users = append(users, path)
		}
	}
	if users != nil {
		return fmt.Errorf("%s: edited, or not from an export of this recipe, so %w; choose another folder with -o, or replace with --force",
			strings.Join(users, ", "), ErrInTheWay)
	}
	return nil
}
