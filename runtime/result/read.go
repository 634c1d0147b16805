package result

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
)

// ErrForeign is the error for input that does not claim to be a result file.
var ErrForeign = errors.New("not a cclgen result file; `cclgen bench -J FILE` writes one")

const versionKey = "cclgen_result"

// Read reads and validates the result of one recipe.
func Read(r io.Reader) (*File, error) {
	files, err := ReadAll(r)
	if err != nil {
		return nil, err
	}
	if len(files) > 1 {
		return nil, fmt.Errorf("holds the results of %d benchmarks, where one is expected", len(files))
	}
	return files[0], nil
}

// ReadFile is Read for a path, which its errors name.
func ReadFile(path string) (*File, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	file, err := Read(bytes.NewReader(data))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return file, nil
}

// ReadAll reads and validates one result or more, written one after another.
func ReadAll(r io.Reader) ([]*File, error) {
	data, err := io.ReadAll(r)
	if err != nil {
		return nil, err
	}
	if len(bytes.TrimSpace(data)) == 0 {
		return nil, fmt.Errorf("empty, so %w", ErrForeign)
	}
	if !claimsToBeResult(data) {
		return nil, ErrForeign
	}
	var files []*File
	for decoder := json.NewDecoder(bytes.NewReader(data)); ; {
		var document json.RawMessage
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return files, nil
		} else if err != nil {
			return nil, damaged(describeJSONError(err, data, 0))
		}
		file, err := decode(document, data, decoder.InputOffset()-int64(len(document)))
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
}

// claimsToBeResult reports whether data opens an object that has the version's key, however it goes on.
func claimsToBeResult(data []byte) bool {
	decoder := json.NewDecoder(bytes.NewReader(data))
	if open, err := decoder.Token(); err != nil || open != json.Delim('{') {
		return false
	}
	for {
		key, err := decoder.Token()
		if key == versionKey {
			return true
		}
		if err != nil || key == json.Delim('}') || decoder.Decode(new(json.RawMessage)) != nil {
			return false
		}
	}
}

// decode reads the document that lies at offset in data. The version comes first, because a newer
// format may give any other field another type.
func decode(document, data []byte, offset int64) (*File, error) {
	var head struct {
		Version int `json:"cclgen_result"`
	}
	if err := json.Unmarshal(document, &head); err != nil {
		return nil, damaged(describeJSONError(err, data, offset))
	}
	if head.Version > Version {
		return nil, fmt.Errorf("result format %d comes from a newer cclgen, and this one reads up to format %d; update cclgen",
			head.Version, Version)
	}
	file := new(File)
	if err := json.Unmarshal(document, file); err != nil {
		return nil, damaged(describeJSONError(err, data, offset))
	}
	if err := file.Validate(); err != nil {
		return nil, damaged(err)
	}
	return file, nil
}

func damaged(cause error) error {
	return fmt.Errorf("damaged result file: %w; restore it, or run the benchmark again", cause)
}

func describeJSONError(err error, data []byte, offset int64) error {
	line := func(at int64) int { return 1 + bytes.Count(data[:min(offset+at, int64(len(data)))], []byte("\n")) }
	var mistyped *json.UnmarshalTypeError
	var syntax *json.SyntaxError
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("it is cut off at line %d", line(int64(len(data))))
	case errors.As(err, &mistyped) && mistyped.Field != "":
		return fmt.Errorf("line %d: %s cannot be a JSON %s", line(mistyped.Offset), mistyped.Field, mistyped.Value)
	case errors.As(err, &mistyped):
		return fmt.Errorf("line %d: a JSON %s stands where a result should", line(mistyped.Offset), mistyped.Value)
	case errors.As(err, &syntax):
		return fmt.Errorf("line %d: %w", line(syntax.Offset), err)
	}
	return err
}
