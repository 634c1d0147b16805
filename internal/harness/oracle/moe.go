package oracle

import (
	"fmt"
	"slices"

	"github.com/cclgen/cclgen/internal/program"
)

func init() {
	operations[program.OpDispatch] = operation{
		evaluate: evaluateDispatch,
		work: func(_ *Oracle, v *program.Value, need demand) float64 {
			rows := v.Type.Layout.Rows
			return need.elements(v.Type)*moveWork + need[rows.Token]*need[rows.Slot]*rowWork
		},
		rereads: true,
	}
}

// route is the rows that some slots of some tokens send to one expert. In a region with a route,
// the token axis counts these rows, and the slot and expert axes are one wide. Other ops then see
// the expert's own slice of an operand without knowing about experts.
type route struct {
	window, slots extent // the tokens and the slots that were looked at
	rows          []sentRow
}

type sentRow struct {
	token, slot int64
	doubt       int // numbers the tokens' slots that may name several experts; -1 for the others
}

const (
	dropped   = -1
	undecided = -2 // rounding leaves more experts open than are worth trying
)

func evaluateDispatch(e evaluator, id program.ValueID, r region) (block, error) {
	v := e.value(id)
	x, axes, wanted := e.value(v.Args[0]), v.Type.Axes, r.along(r.route.window.axis)
	rows := newBlock(x.Type.DType, axes, int(r.count(axes)))
	for i, row := range r.route.rows[wanted.start:wanted.end()] {
		source := r.with(wanted.axis, row.token, 1)
		b, err := e.evaluate(v.Args[0], source)
		if err != nil {
			return block{}, err
		}
		rows.place(i*int(r.count(axes[1:])), b.arrange(source, axes))
	}
	return rows, nil
}

// slotsAtOnce is how many slots may share their routes: all, unless a row's value depends on its slot.
func (o *Oracle) slotsAtOnce(rows *program.Rows) int64 {
	for _, v := range o.program.Values {
		if v.Type.Layout.Rows == nil || v.Type.Layout.Rows.Dispatch != rows.Dispatch {
			continue
		}
		operands := v.Args
		if v.Op == program.OpDispatch {
			operands = operands[:1]
		}
		if countNodes(v.Expr, func(x *program.Expr) bool { return x.Fn == program.FnIndex && x.Name == rows.Slot }) > 0 ||
			slices.ContainsFunc(operands, func(id program.ValueID) bool {
				t := o.value(id).Type
				return t.Layout.Rows == nil && slices.Contains(t.Axes, rows.Slot)
			}) {
			return 1
		}
	}
	return max(o.binding.Sizes[rows.Slot], 1)
}

// routing is where the tokens and slots of a region go.
type routing struct {
	experts []int64
	routes  map[int64]*route
	doubts  []sentRow
}

// route sorts the tokens and slots of r by the experts that they may name.
func (e evaluator) route(rows *program.Rows, r region) (routing, error) {
	source := e.value(rows.Dispatch).Args[1]
	ids, err := e.evaluate(source, r)
	if err != nil {
		return routing{}, err
	}
	ids = ids.arrange(r, []string{rows.Token, rows.Slot})
	defer ids.release()
	t, window, slots, count := integersOf(ids.dtype), r.along(rows.Token), r.along(rows.Slot), e.binding.Sizes[rows.Among]
	isInvalid := func(expert int64) bool { return expert >= count || expert < 0 && (expert != dropped || t.unsigned) }
	all := routing{routes: map[int64]*route{}}
	var candidates []int64
	for i, id := range ids.ints {
		row := sentRow{window.start + int64(i)/slots.n, slots.start + int64(i)%slots.n, -1}
		if candidates = id.choices(candidates[:0]); len(candidates) == 0 {
			candidates = append(candidates, undecided)
		} else if candidates = slices.DeleteFunc(candidates, isInvalid); len(candidates) == 0 {
			return routing{}, fmt.Errorf("%s[%d, %d] is %s, but size %s is %d; use an id below that, or -1 to drop the row",
				e.value(source).Name, row.token, row.slot, id.describe(ids.dtype), rows.Among, count)
		}
		if len(candidates) > 1 {
			row.doubt = len(all.doubts)
			all.doubts = append(all.doubts, row)
		}
		for _, expert := range candidates {
			if all.routes[expert] == nil {
				all.experts = append(all.experts, expert)
				all.routes[expert] = &route{window: window, slots: slots}
			}
			all.routes[expert].rows = append(all.routes[expert].rows, row)
		}
	}
	return all, nil
}
