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
	Sizes       []Size    // in declared order
	Params      []Param   `json:",omitempty"` // in declared order
	Mesh        []MeshDim // row-major, never empty
	Values      []Value   // inputs in declared order, then steps, each after its operands
	Outputs     []Output  // in declared order
}

// Pos is a place in the recipe, counted from 1.
type Pos struct{ Line, Column int }

// Size names an axis. Default is an i64 expression over constants, other sizes and Ranks.
type Size struct {
	Name    string
	Default *Expr
	Pos     Pos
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
	Reduce Reduction `json:",omitempty"` // OpReduce and the reducing collectives
	Over   []string  `json:",omitempty"` // OpReduce, OpMatmul, OpGroupNorm
	Across string    `json:",omitempty"` // the mesh dimension that a collective runs on

	// Axis is the axis that OpReduceScatter splits or OpAllGather joins, or OpGroupNorm's `of`.
	Axis   string `json:",omitempty"`
	Groups *Expr  `json:",omitempty"` // OpGroupNorm: an i64 constant or size
	Eps    *Expr  `json:",omitempty"` // OpGroupNorm: a constant, or a cast size or param, of dtype Natural

	InPlace bool  `json:",omitempty"`
	Native  bool  `json:",omitempty"` // accumulate: native
	Chunks  *Expr `json:",omitempty"` // an i64 constant or size; nil for no pipelining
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
)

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
)
