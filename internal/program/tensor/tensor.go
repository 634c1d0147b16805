// Package tensor reads row-major tensors in pieces and converts their raw elements.
package tensor

import (
	"fmt"

	"github.com/cclgen/cclgen/internal/program"
)

// Source is a tensor that can be read in pieces, concurrently, as raw little-endian elements.
type Source interface {
	// ReadAt fills dst, which holds a whole number of elements, starting at a flat index.
	ReadAt(dst []byte, firstElement int64) error
}

// Memory is a Source over raw elements in memory.
type Memory struct {
	DType program.DType
	Raw   []byte
}

// ReadAt implements Source.
func (m Memory) ReadAt(dst []byte, firstElement int64) error {
	if err := CheckRange(m.DType, len(dst), firstElement, int64(len(m.Raw))/m.DType.Bytes()); err != nil {
		return err
	}
	copy(dst, m.Raw[firstElement*m.DType.Bytes():])
	return nil
}

// CheckRange reports an access of so many bytes at element first that leaves a tensor of total elements.
func CheckRange(dtype program.DType, bytes int, first, total int64) error {
	n := int64(bytes) / dtype.Bytes()
	if int64(bytes)%dtype.Bytes() != 0 {
		return fmt.Errorf("%d bytes are not a whole number of %s elements", bytes, dtype)
	}
	if first < 0 || first > total || n > total-first {
		return fmt.Errorf("%d elements from index %d do not lie in a tensor of %d", n, first, total)
	}
	return nil
}

// Runs visits, in order, the stretches of a tile that are contiguous in the global tensor, at most
// maxLen elements each. It passes the flat index of each in the global tensor and in the tile.
func Runs(shape []int64, tile program.Tile, maxLen int64, visit func(global, local, n int64) error) error {
	total := tile.Len()
	if total == 0 {
		return nil
	}
	maxLen = max(maxLen, 1)
	run, outer := int64(1), len(shape)
	for outer > 0 {
		outer--
		run *= tile.Shape[outer]
		if tile.Shape[outer] != shape[outer] {
			break
		}
	}
	for local := int64(0); local < total; local += run {
		global, stride, rest := int64(0), int64(1), local/run
		for axis := len(shape) - 1; axis >= 0; axis-- {
			at := tile.Offset[axis]
			if axis < outer {
				at += rest % tile.Shape[axis]
				rest /= tile.Shape[axis]
			}
			global += at * stride
			stride *= shape[axis]
		}
		for done := int64(0); done < run; {
			n := min(maxLen, run-done)
			if err := visit(global+done, local+done, n); err != nil {
				return err
			}
			done += n
		}
	}
	return nil
}

// PoisonByte fills an element that has not been written.
func PoisonByte(dtype program.DType) byte {
	if dtype.IsFloat() {
		return 0xFF // a NaN at every width
	}
	return 0xA5
}
