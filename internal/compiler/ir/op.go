package ir

import "github.com/cclgen/cclgen/internal/program"

// Op is a unit of work on one stream.
type Op interface {
	Instr
	Info() *Origin
	Stream() Stream

	// operands points at what the op reads and at what it writes.
	operands() (values []*Expr, reads, writes []**Access)
}

// Stream is one of a rank's two streams.
type Stream int

// The streams.
const (
	Compute Stream = iota
	Comm
)

// Origin ties an op to the recipe.
type Origin struct {
	Step     string
	Line     int
	Text     string    // the step as written
	Pipeline *Pipeline // nil if the op runs once per call
}

// Info returns the op's origin.
func (o *Origin) Info() *Origin { return o }

// Stream is Compute for every op that does not say otherwise.
func (*Origin) Stream() Stream { return Compute }

func (*Origin) instr() {}

// Map stores Value at each element of Out.
type Map struct {
	Origin
	Out   *Access
	Value Expr
}

// Reduce folds Value over one segment of Over for each element of Out, with a row of threads.
type Reduce struct {
	Origin
	Out     *Access
	Kind    program.Reduction // unused for a norm
	Norm    *Norm             // if set, Out holds the moments of each group
	Over    []*Axis
	Segment *Axis
	Value   Expr
}

// Gemm is C[Batch, M, N] = sum over K of A * B. The axes of each group are adjacent in memory.
// With an Expert axis among B's coordinates it is a grouped GEMM: one product for each expert.
type Gemm struct {
	Origin
	A, B, C        *Access
	Batch, M, N, K []*Axis
}

// CollectiveKind says what a Collective does.
type CollectiveKind string

// The collectives. The first axis of a ReduceScatter's or AllGather's buffers is the split one.
const (
	AllReduce     CollectiveKind = "all_reduce"
	ReduceScatter CollectiveKind = "reduce_scatter"
	AllGather     CollectiveKind = "all_gather"
	Broadcast     CollectiveKind = "broadcast"
	ReduceToRoot  CollectiveKind = "reduce"
	Scatter       CollectiveKind = "scatter"
	Gather        CollectiveKind = "gather"
	Stack         CollectiveKind = "stack" // Out[member] is that member's In
)

// Collective communicates within a team.
type Collective struct {
	Origin
	Kind    CollectiveKind
	Team    *Team
	Reduce  program.Reduction
	In, Out *Access
	Root    *Axis   // if it has one: the first axis of the root's buffer, before a split one
	Inbox   *Access // ReduceScatter: staging for uneven blocks and pieces
	InPlace bool    // the recipe lets it overwrite an input
	Chunks  Expr    // nil if the recipe asks for no pipeline
}

// NumberGroups fills a table with the local group of each local channel.
type NumberGroups struct {
	Origin
	Norm *Norm
	Out  *Access
}

// MergeEdges merges the segments of the groups that other ranks may share.
type MergeEdges struct {
	Origin
	Norm         *Norm
	Moments, Out *Access
}

// FinishNorm turns moments into the terms of (x - Mean) * Scale + Shift.
type FinishNorm struct {
	Origin
	Norm               *Norm
	Eps                Expr
	Moments            *Access
	Edges              *Access // every member's, or nil without a team
	Mean, Scale, Shift *Access
}

// Stream is Comm.
func (*Collective) Stream() Stream { return Comm }

type accesses = []**Access

func (o *Map) operands() ([]*Expr, accesses, accesses) {
	return []*Expr{&o.Value}, nil, accesses{&o.Out}
}

func (o *Reduce) operands() ([]*Expr, accesses, accesses) {
	return []*Expr{&o.Value}, nil, accesses{&o.Out}
}

func (o *Gemm) operands() ([]*Expr, accesses, accesses) {
	return nil, accesses{&o.A, &o.B}, accesses{&o.C}
}

func (o *Collective) operands() ([]*Expr, accesses, accesses) {
	return nil, accesses{&o.In}, accesses{&o.Out, &o.Inbox}
}

func (o *NumberGroups) operands() ([]*Expr, accesses, accesses) {
	return nil, nil, accesses{&o.Out}
}

func (o *MergeEdges) operands() ([]*Expr, accesses, accesses) {
	return nil, accesses{&o.Moments}, accesses{&o.Out}
}

func (o *FinishNorm) operands() ([]*Expr, accesses, accesses) {
	return nil, accesses{&o.Moments, &o.Edges}, accesses{&o.Mean, &o.Scale, &o.Shift}
}
