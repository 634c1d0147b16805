package tensors

import (
	"unsafe"

	"github.com/cclgen/cclgen/internal/program"
	cclgenrt "github.com/cclgen/cclgen/runtime"
)

// array is a device buffer whose dtype is known only at run time. It moves raw elements, and is a
// tensor.Source.
type array interface {
	ReadAt(raw []byte, first int64) error
	writeAt(raw []byte, first int64) error
	view(offset, n int64) (array, error)
	copyFrom(source array) error
	tensor() cclgenrt.Tensor
}

//exhaustive:enforce
var allocators = map[program.DType]func(*cclgenrt.Rank, int64) (array, error){
	program.F64:  allocate[float64],
	program.F32:  allocate[float32],
	program.F16:  allocate[cclgenrt.F16],
	program.BF16: allocate[cclgenrt.BF16],
	program.I64:  allocate[int64],
	program.U64:  allocate[uint64],
	program.I32:  allocate[int32],
	program.U32:  allocate[uint32],
	program.I8:   allocate[int8],
	program.U8:   allocate[uint8],

	program.F8E4M3: allocate[cclgenrt.F8E4M3],
	program.F8E5M2: allocate[cclgenrt.F8E5M2],
}

type typedArray[T cclgenrt.Element] struct{ buffer *cclgenrt.Buffer[T] }

func allocate[T cclgenrt.Element](rank *cclgenrt.Rank, n int64) (array, error) {
	buffer, err := cclgenrt.Alloc[T](rank, n)
	return typedArray[T]{buffer}, err
}

func (a typedArray[T]) ReadAt(raw []byte, first int64) error {
	return a.buffer.DownloadAt(elements[T](raw), first)
}

func (a typedArray[T]) writeAt(raw []byte, first int64) error {
	return a.buffer.UploadAt(elements[T](raw), first)
}

func (a typedArray[T]) view(offset, n int64) (array, error) {
	buffer, err := a.buffer.View(offset, n)
	return typedArray[T]{buffer}, err
}

func (a typedArray[T]) copyFrom(source array) error {
	return a.buffer.CopyFrom(source.(typedArray[T]).buffer)
}

func (a typedArray[T]) tensor() cclgenrt.Tensor { return a.buffer }

// elements only ever feeds a byte copy, so raw needs no alignment.
func elements[T cclgenrt.Element](raw []byte) []T {
	var element T
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(raw))), len(raw)/int(unsafe.Sizeof(element)))
}
