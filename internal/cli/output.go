package cli

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/cclgen/cclgen/internal/base/files"
)

// markedKind is a kind of file that starts with a marker.
func markedKind(name, marker string) files.Kind {
	return files.Kind{Name: name, MakesFolders: true, Is: files.ByHead(func(head []byte) bool {
		return bytes.HasPrefix(head, []byte(marker))
	})}
}

// checkOutput refuses a flag's path before the work starts.
func checkOutput(flag, path string, kind files.Kind) error {
	return outputError(flag, kind.Check(path))
}

func outputError(flag string, err error) error {
	if err == nil {
		return nil
	}
	err = fmt.Errorf("%s %w", flag, err)
	if errors.Is(err, files.ErrUnwritable) {
		return environmentError(err)
	}
	return err
}
