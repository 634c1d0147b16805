package program

// Type is the dtype, axes and layout of a global, row-major tensor.
type Type struct {
	DType  DType
	Axes   []string `json:",omitempty"`
	Layout Layout
}

// Layout says where a tensor's elements live. The zero Layout is whole on every rank. A mesh
// dimension appears at most once across Splits and Partials.
type Layout struct {
	Splits   []Split   `json:",omitempty"`
	Partials []Partial `json:",omitempty"`
	Rows     *Rows     `json:",omitempty"` // excludes Splits and Partials
}

// Split deals an axis in contiguous blocks along a mesh dimension.
type Split struct{ Axis, Dim string }

// Partial leaves one term of a reduction on each rank along a mesh dimension.
type Partial struct {
	Dim    string
	Reduce Reduction
}

// Rows marks dispatched rows. Their Type.Axes start with Token and Slot and never hold Among: an
// operand with that axis is read at the row's own expert.
type Rows struct {
	Dispatch           ValueID
	Token, Slot, Among string
	Dim                string // the mesh dimension that tokens and experts are dealt along
}

// SplitOf returns the mesh dimension that axis is split along, if it is split.
func (l Layout) SplitOf(axis string) (dim string, ok bool) {
	for _, split := range l.Splits {
		if split.Axis == axis {
			return split.Dim, true
		}
	}
	return "", false
}

// DType is an element type, by its short name.
type DType string

// The dtypes.
const (
	F64  DType = "f64"
	F32  DType = "f32"
	F16  DType = "f16"
	BF16 DType = "bf16"
	I64  DType = "i64"
	U64  DType = "u64"
	I32  DType = "i32"
	U32  DType = "u32"
	I8   DType = "i8"
	U8   DType = "u8"
)

// Bytes is the size of one element.
func (d DType) Bytes() int64 {
	switch d {
	case F64, I64, U64:
		return 8
	case F32, I32, U32:
		return 4
	case F16, BF16:
		return 2
	default:
		return 1
	}
}

// IsFloat reports whether d is a floating-point type.
func (d DType) IsFloat() bool { return d == F64 || d == F32 || d.IsHalf() }

// IsHalf reports whether d is one of the 16-bit floats.
func (d DType) IsHalf() bool { return d == F16 || d == BF16 }

// IsUnsigned reports whether d is an unsigned integer type.
func (d DType) IsUnsigned() bool { return d == U64 || d == U32 || d == U8 }
