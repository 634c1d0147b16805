// Package program describes a checked recipe as plain data. It is all that the compiler's back
// end and the oracle have in common, and it survives a round trip through JSON.
package program

// Ranks names the built-in size that holds the rank count. It is also the one mesh dimension of
// a recipe that declares no mesh.
const Ranks = "ranks"

// Program is a recipe whose names, axes, dtypes and layouts are known to be sound.
type Program struct {
	Name        string
	Description string    `json:",omitempty"`
	Source      string    // base name of the recipe file
	Sizes       []Size    // in declared order, the fixed ones last
	Params      []Param   `json:",omitempty"` // in declared order
	Mesh        []MeshDim // row-major, never empty
	Values      []Value   // inputs in declared order, then steps, each after its operands
	Outputs     []Output  // in declared order
	Presets     []Preset  `json:",omitempty"` // in declared order
	Cases       []Case    `json:",omitempty"` // in declared order
}

// HasMesh reports whether the recipe declares a mesh.
func (p *Program) HasMesh() bool { return p.Mesh[0].Name != Ranks }

// Preset is a named set of sizes, mesh extents and params.
type Preset struct {
	Name   string
	Sizes  map[string]int64   `json:",omitempty"`
	Params map[string]float64 `json:",omitempty"`
}

// Pos is a place in the recipe, counted from 1.
type Pos struct{ Line, Column int }

// Size names an axis. Default is an i64 expression over constants, other sizes and Ranks.
type Size struct {
	Name    string
	Default *Expr
	Pos     Pos
	Fixed   bool `json:",omitempty"` // it always has its default, and no caller sets or passes it
}

// Param is a float scalar that is set at run time.
type Param struct {
	Name    string
	Default float64
}

// MeshDim is one dimension of the grid of ranks.
type MeshDim struct {
	Name   string
	Extent *Expr
	Pos    *Pos `json:",omitempty"` // nil where the recipe declares no mesh
}

// ValueID indexes Program.Values.
type ValueID int

// Value is an input or the result of a step. Fields that its Op does not use are zero.
type Value struct {
	Name string
	Pos  Pos
	Op   Op
	Type Type // what readers see, after any `as`

	// Natural is the dtype that the op yields. It differs from Type.DType only under `as`.
	Natural DType

	Args   []ValueID `json:",omitempty"` // operands; for OpExpr, every value that Expr reads
	Expr   *Expr     `json:",omitempty"` // OpExpr
	Text   string    `json:",omitempty"` // the step as one line, for comments and reports
	Fill   *Fill     `json:",omitempty"` // OpInput; never nil there
	Reduce Reduction `json:",omitempty"` // OpReduce, OpScan and the reducing collectives
	Over   []string  `json:",omitempty"` // OpReduce, OpMatmul, OpGroupNorm
	Across string    `json:",omitempty"` // the mesh dimension that the op communicates on, if it does

	// From and Into are the operands' axes that the op replaces, and the result's that it adds:
	//   OpRename               From[i] becomes Into[i]
	//   OpReshape              From, in that order, becomes Into
	//   OpConcat               From[i] is the axis of Args[i]; Into is one axis
	//   OpAllToAll             From is the axis that was split; Axis is the one that now is
	//   OpTopIndex, OpTopValue, OpSlice, OpWindow: Into is one axis
	From []string `json:",omitempty"`
	Into []string `json:",omitempty"`

	// Offset is an i64 expression over sizes: OpShift's `by`, OpWindow's `before` or OpSlice's `start`.
	// It is never nil there.
	Offset    *Expr `json:",omitempty"`
	Wrap      bool  `json:",omitempty"` // OpShift
	Exclusive bool  `json:",omitempty"` // OpScan

	ZeroOutside bool `json:",omitempty"` // OpTake: an id past the table gives 0, and is no error

	// Axis is the axis that a collective splits or joins, OpGroupNorm's `of`, the `over` of a top_k, or
	// an op's one `along`.
	Axis   string `json:",omitempty"`
	Groups *Expr  `json:",omitempty"` // OpGroupNorm: an i64 constant or size
	Eps    *Expr  `json:",omitempty"` // OpGroupNorm: a constant, or a cast size or param, of dtype Natural

	InPlace bool  `json:",omitempty"`
	Native  bool  `json:",omitempty"` // accumulate: native
	Chunks  *Expr `json:",omitempty"` // an i64 constant or size; nil for no pipelining

	MaxBytes *Expr `json:",omitempty"` // an i64 constant or size; nil for no bound
}

// Op says how a value is computed.
type Op string

// The ops, with the meaning of Value.Args.
const (
	OpInput         Op = "input"
	OpExpr          Op = "expr"
	OpReduce        Op = "local_reduce"   // x
	OpMatmul        Op = "matmul"         // a, b
	OpAllReduce     Op = "all_reduce"     // p
	OpReduceScatter Op = "reduce_scatter" // p
	OpAllGather     Op = "all_gather"     // x
	OpGroupNorm     Op = "group_norm"     // x
	OpDispatch      Op = "dispatch"       // x, ids; Type.Layout.Rows holds the axes involved
	OpCombine       Op = "combine"        // rows, and weights if given

	OpAllToAll     Op = "all_to_all" // x
	OpBroadcast    Op = "broadcast"  // x
	OpScatter      Op = "scatter"    // x
	OpGather       Op = "gather"     // x
	OpReduceToRoot Op = "reduce"     // p

	OpTopIndex Op = "top_k.index" // x
	OpTopValue Op = "top_k.value" // x, and the step's OpTopIndex
	OpTake     Op = "take"        // table, ids
	OpScan     Op = "scan"        // x
	OpShift    Op = "shift"       // x
	OpWindow   Op = "window"      // x
	OpRename   Op = "rename"      // x
	OpReshape  Op = "reshape"     // x
	OpSlice    Op = "slice"       // x
	OpConcat   Op = "concat"      // two operands or more
)

// Reduction is a way to fold values into one.
type Reduction string

// The reductions. Mean is local only, and Avg is across ranks only.
const (
	Sum  Reduction = "sum"
	Mean Reduction = "mean"
	Avg  Reduction = "avg"
	Prod Reduction = "prod"
	Max  Reduction = "max"
	Min  Reduction = "min"
	Any  Reduction = "any"
	All  Reduction = "all"
)

// IsLogical reports whether r is Any or All, which give 1 or 0.
func (r Reduction) IsLogical() bool { return r == Any || r == All }

// Output is a step's value, transposed to Type.Axes and rounded once to Type.DType.
type Output struct {
	Name  string
	Pos   Pos
	Value ValueID
	Type  Type
}

// Fill says how an input is generated when no file gives it.
type Fill struct {
	Kind FillKind
	Args []*Expr `json:",omitempty"` // f64 or i64 constants, sizes or params: lo, hi; mean, std; or v
	Axis string  `json:",omitempty"` // FillIDs: the axis that the ids index
	Skew string  `json:",omitempty"` // FillIDs: "uniform", "zipf" or "one"

	// Distinct is the input's own axis along which FillIDs repeats no id, where the size allows.
	Distinct string `json:",omitempty"`
}

// FillKind is a distribution of generated values.
type FillKind string

// The kinds of fill.
const (
	FillUniform  FillKind = "uniform"
	FillNormal   FillKind = "normal"
	FillConstant FillKind = "constant"
	FillIDs      FillKind = "ids"

	// FillFlags is the default of a partial any or all: terms of 0 and 1 whose result is 1 half the time.
	FillFlags FillKind = "flags"

	// FillNaN is {constant: nan}, which only a Change has.
	FillNaN FillKind = "nan"
)
