package cli

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/cclgen/cclgen/internal/base/hostfile"
)

// markedKind is a kind of file that starts with a marker.
func markedKind(name, marker string) hostfile.Kind {
	return hostfile.Kind{Name: name, MakesFolders: true, Is: hostfile.ByHead(func(head []byte) bool {
		return bytes.HasPrefix(head, []byte(marker))
	})}
}

// checkOutput refuses a flag's path before the work starts.
func checkOutput(flag, path string, kind hostfile.Kind) error {
	return outputError(flag, kind.Check(path))
}

func outputError(flag string, err error) error {
	if err == nil {
		return nil
	}
	err = fmt.Errorf("%s %w", flag, err)
	if errors.Is(err, hostfile.ErrUnwritable) {
		return environmentError(err)
	}
	return err
}
