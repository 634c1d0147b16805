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

	"github.com/cclgen/cclgen/internal/base/files"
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

func (f File) kind() files.Kind {
	return files.Kind{Is: func(file *os.File) bool {
		text, err := io.ReadAll(file)
		_, body, _ := bytes.Cut(text, []byte("\n"))
		return err == nil && bytes.Equal(text, f.marked(body))
	}}
}

// Write puts the exported files in dir. Unless force is set, it writes none if one would replace a file of the user's.
func Write(dir string, exported []File, force bool) error {
	if err := checkPlaces(dir, exported, force); err != nil {
		return err
	}
	contents := map[string][]byte{}
	for _, file := range exported {
		contents[filepath.Join(dir, file.Name)] = file.Text
	}
	return files.WriteAll(contents, 0o666)
}

func checkPlaces(dir string, exported []File, force bool) error {
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		return fmt.Errorf("%s is a file, so %w; choose a folder with -o", dir, ErrInTheWay)
	}
	var users []string
	for _, file := range exported {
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
