// Package results loads benchmarks from disk: cclgen's own, and those of nccl-tests and rccl-tests.
package results

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/cclgen/cclgen/runtime/result"
)

// Load reads every benchmark in a file, or in a folder's *.json files. It returns at least one, or an error.
func Load(path string) ([]*result.File, error) {
	paths, err := Expand(path)
	if err != nil {
		return nil, err
	}
	var all []*result.File
	for _, path := range paths {
		files, err := loadFile(path)
		if err != nil {
			return nil, err
		}
		all = append(all, files...)
	}
	return all, nil
}

// Expand lists the files that Load reads for a path.
func Expand(path string) ([]string, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%s: there is no such file or folder; `cclgen bench -J FILE` writes a result file", path)
	case err != nil:
		return nil, err
	case info.Mode()&os.ModeCharDevice != 0:
		return nil, fmt.Errorf("%s is a device; name a result file, a log or a folder", path)
	case !info.IsDir():
		return []string{path}, nil
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return nil, err
	}
	var paths []string
	for _, entry := range entries {
		if !entry.IsDir() && filepath.Ext(entry.Name()) == ".json" {
			paths = append(paths, filepath.Join(path, entry.Name()))
		}
	}
	if len(paths) == 0 {
		return nil, fmt.Errorf("%s holds no .json file; `cclgen bench -J FILE` writes one", path)
	}
	return paths, nil
}

func loadFile(path string) ([]*result.File, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	files, err := parse(bytes.TrimPrefix(data, []byte("\ufeff")), filepath.Base(path))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return files, nil
}

var errUnknown = errors.New("neither a cclgen result file nor a table or JSON of nccl-tests or rccl-tests; " +
	"`cclgen bench -J FILE` writes a result file")

// parse goes by content. The file's name serves only to tell which collective an old log ran.
func parse(data []byte, name string) ([]*result.File, error) {
	files, err := result.ReadAll(bytes.NewReader(data))
	if !errors.Is(err, result.ErrForeign) {
		return files, err
	}
	var runs []*run
	switch text := bytes.TrimSpace(data); {
	case len(text) == 0:
		return nil, err
	case text[0] == '{':
		runs, err = readJSON(data)
	default:
		runs, err = readLog(string(data))
	}
	if err != nil {
		return nil, err
	}
	for _, run := range runs {
		if len(run.measures) == 0 {
			continue
		}
		file, err := run.file(name)
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	if len(files) == 0 {
		return nil, errors.New("the run ended before it measured anything")
	}
	return files, nil
}
