package ir

import (
	"slices"

	"github.com/cclgen/cclgen/internal/program"
)

// AllToAll is the kind of a Transfer that moves the split from one axis to another.
const AllToAll CollectiveKind = "all_to_all"

// Transfer is a collective that takes its operand and leaves its result as they lie in memory, with the
// split axis anywhere. It goes in rounds, each of which moves one range of every peer's elements, and
// stages only what one round needs.
type Transfer struct {
	Collective
	From, Into Side
	Wire       program.DType

	MaxBytes Expr  // nil for a single round
	Round    *Axis // of kind Round; nil without MaxBytes

	// Outbox and the Collective's Inbox hold a round's messages. Either is nil if no size needs it.
	Outbox *Access
}

// Side is how a Transfer treats its operand or its result.
type Side struct {
	// Blocks cuts the buffer into a box for each peer, along the dimension that is their parent. It is nil
	// for a buffer that is all one box.
	Blocks *Axis

	// Convert takes an element to the wire or from it, and is nil if it travels as it is. Its one
	// access stands for that element.
	Convert Expr

	Ends *Access // the table that UploadBlocks fills, if the boxes may be staged
}

// Around returns the axes of a that come before the cut, and those after it.
func (s Side) Around(a *Access) (outer, inner []*Axis) {
	axes, at := a.Axes(), slices.Index(a.Buffer.Dims, s.Blocks.Parent)
	return axes[:at], axes[at+1:]
}

// MayStage reports whether a has to be staged at some sizes.
func (s Side) MayStage(a *Access) bool {
	if s.Convert != nil || s.Blocks == nil {
		return s.Convert != nil
	}
	outer, _ := s.Around(a)
	return slices.ContainsFunc(outer, func(axis *Axis) bool { return axis.Kind != OnRoot })
}

// IsOneBox reports whether neither side is cut, so that a round is one message.
func (t *Transfer) IsOneBox() bool { return t.From.Blocks == nil && t.Into.Blocks == nil }

// Common returns the side that every rank holds, of a collective with a root. Without one it is In.
func (c *Collective) Common() *Access {
	if c.Kind == Broadcast || c.Kind == Scatter {
		return c.Out
	}
	return c.In
}

// CanShare reports whether the operand and the result fit the vendor's in-place form.
func (t *Transfer) CanShare() bool {
	return t.Kind != AllToAll && !t.From.MayStage(t.In) && !t.Into.MayStage(t.Out)
}

// UploadBlocks fills a table with where each rank's block ends.
type UploadBlocks struct {
	Origin
	Blocks *Axis
	Out    *Access
}

func (t *Transfer) operands() ([]*Expr, accesses, accesses) {
	return nil, accesses{&t.In, &t.From.Ends, &t.Into.Ends}, accesses{&t.Out, &t.Outbox, &t.Inbox}
}

func (o *UploadBlocks) operands() ([]*Expr, accesses, accesses) {
	return nil, nil, accesses{&o.Out}
}
