// Package gloo carries the cpu backend's buffers over Gloo's TCP transport.
package gloo

import (
	"context"
	"errors"

	"github.com/cclgen/cclgen/runtime/internal/wire"
)

// Connect is collective: all ranks get an error if one does.
func Connect(context.Context, int, int, func([]byte) ([][]byte, error)) (wire.Wire, error) {
	return nil, errors.New("this build cannot load Gloo")
}
