// Package lower turns a program over global tensors into one rank's ops. Afterwards every step has
// a buffer of its own, and every output is written by a Map. Later passes remove what is not needed.
package lower

import (
	"fmt"
	"slices"

	"github.com/cclgen/cclgen/internal/compiler/ir"
	"github.com/cclgen/cclgen/internal/program"
)

type lowering struct {
	plan    *ir.Plan
	sizes   map[string]*ir.Axis
	blocks  map[program.Split]*ir.Axis
	teams   map[string]*ir.Team
	params  map[string]*ir.Param
	buffers []*ir.Buffer // by program.ValueID
	routes  map[program.ValueID]*route
	roots   map[program.Root]*ir.Axis
	origin  ir.Origin // of the step being lowered

	reachNames ir.Names
	topValues  map[program.ValueID]*ir.Buffer // of each top_k across ranks, by its index
}

// Lower returns the first plan of p.
func Lower(p *program.Program) (*ir.Plan, error) {
	l := declare(p)
	for id := len(p.Inputs()); id < len(p.Values); id++ {
		value := &p.Values[id]
		l.origin = originOf(value)
		result, err := l.step(program.ValueID(id), value)
		if err != nil {
			return nil, err
		}
		l.buffers[id] = l.arrange(result, value.Name, value.Type.DType, result.Dims)
	}
	for i, output := range p.Outputs {
		l.origin = originOf(&p.Values[output.Value])
		out := l.plan.Arguments[len(p.Inputs())+i]
		value := spaceOf(out.Dims).read(l.buffers[output.Value])
		l.add(&ir.Map{Out: out.All(), Value: ir.Cast(value, out.DType)})
	}
	l.checkIDs()
	return l.plan, nil
}

func originOf(value *program.Value) ir.Origin {
	return ir.Origin{Step: value.Name, Line: value.Pos.Line, Text: value.Text}
}

// declare makes the axes, params and arguments. It claims their names first, so they keep them.
func declare(p *program.Program) *lowering {
	plan := &ir.Plan{Program: p}
	l := &lowering{
		plan:    plan,
		sizes:   map[string]*ir.Axis{},
		blocks:  map[program.Split]*ir.Axis{},
		teams:   map[string]*ir.Team{},
		params:  map[string]*ir.Param{},
		buffers: make([]*ir.Buffer, len(p.Values)),
		roots:   map[program.Root]*ir.Axis{},
		routes:  map[program.ValueID]*route{},

		topValues: map[program.ValueID]*ir.Buffer{},
	}
	whole := func(name string) *ir.Axis {
		l.sizes[name] = plan.NewAxis(ir.Axis{Name: name, Kind: ir.Whole, Size: name})
		return l.sizes[name]
	}
	plan.Ranks = whole(program.Ranks)
	for _, size := range p.Sizes {
		plan.Sizes = append(plan.Sizes, whole(size.Name))
	}
	var teamNames ir.Names
	for _, dim := range p.Mesh {
		if p.HasMesh() {
			plan.Sizes = append(plan.Sizes, whole(dim.Name))
		}
		l.teams[dim.Name] = &ir.Team{Name: dim.Name, Label: teamNames.Claim(dim.Name)}
		plan.Teams = append(plan.Teams, l.teams[dim.Name])
	}
	for _, split := range p.Splits() {
		l.blocks[split] = plan.NewAxis(ir.Axis{
			Name: split.Axis + "_local", Kind: ir.Block, Parent: l.sizes[split.Axis], Team: l.teams[split.Dim],
		})
		plan.Splits = append(plan.Splits, l.blocks[split])
	}
	var paramNames ir.Names
	for i, param := range p.Params {
		l.params[param.Name] = &ir.Param{Name: paramNames.Claim(param.Name), Index: i}
		plan.Params = append(plan.Params, l.params[param.Name])
	}
	for id, input := range p.Inputs() {
		l.buffers[id] = l.argument(input.Name, input.Type, ir.Input)
	}
	for _, output := range p.Outputs {
		l.argument(output.Name, output.Type, ir.Output)
	}
	return l
}

func (l *lowering) argument(name string, t program.Type, role ir.Role) *ir.Buffer {
	buffer := l.plan.NewBuffer(name, t.DType, l.space(t.Axes, t.Layout).axes...)
	buffer.Role, buffer.Argument = role, len(l.plan.Arguments)
	l.plan.Arguments = append(l.plan.Arguments, buffer)
	return buffer
}

// step returns a buffer with the value in its natural dtype.
func (l *lowering) step(id program.ValueID, value *program.Value) (*ir.Buffer, error) {
	if value.Op == program.OpAllToAll || value.MaxBytes != nil {
		return l.transfer(value), nil
	}
	switch value.Op {
	case program.OpExpr:
		return l.elementwise(value), nil
	case program.OpReduce:
		return l.localReduction(value), nil
	case program.OpMatmul:
		return l.matmul(id, value), nil
	case program.OpAllReduce, program.OpReduceScatter, program.OpReduceToRoot:
		return l.reducingCollective(value), nil
	case program.OpAllGather:
		return l.allGather(value), nil
	case program.OpTopIndex:
		return l.topIndex(id, value), nil
	case program.OpTopValue:
		return l.topValue(value), nil
	case program.OpScan:
		return l.scan(value), nil
	case program.OpBroadcast:
		return l.broadcast(value), nil
	case program.OpScatter:
		return l.scatter(value), nil
	case program.OpGather:
		return l.gather(value), nil
	case program.OpTake:
		return l.take(value), nil
	case program.OpShift:
		return l.shift(id, value), nil
	case program.OpWindow:
		return l.window(value), nil
	case program.OpRename:
		return l.rename(value), nil
	case program.OpReshape:
		return l.reshape(value), nil
	case program.OpSlice:
		return l.slice(value), nil
	case program.OpConcat:
		return l.concat(value), nil
	case program.OpGroupNorm:
		return l.groupNorm(value), nil
	case program.OpDispatch:
		return l.dispatch(id, value), nil
	case program.OpCombine:
		return l.combine(value), nil
	default:
		return nil, fmt.Errorf("step %s: no lowering for %s", value.Name, value.Op)
	}
}

func (l *lowering) add(op ir.Op) {
	*op.Info() = l.origin
	l.plan.Ops = append(l.plan.Ops, op)
}

// compute adds a Map into a new temporary.
func (l *lowering) compute(name string, dims []*ir.Axis, value ir.Expr) *ir.Buffer {
	out := l.plan.NewBuffer(name, value.DType(), slices.Clone(dims)...)
	l.add(&ir.Map{Out: out.All(), Value: value})
	return out
}

// arrange returns buffer with the given dtype and dimensions: itself if it has them, else a copy.
func (l *lowering) arrange(buffer *ir.Buffer, name string, dtype program.DType, dims []*ir.Axis) *ir.Buffer {
	if buffer.DType == dtype && slices.Equal(buffer.Dims, dims) {
		return buffer
	}
	if buffer.DType != dtype {
		name += "_" + string(dtype)
	} else {
		name += "_packed"
	}
	return l.compute(name, dims, ir.Cast(spaceOf(dims).read(buffer), dtype))
}

func (l *lowering) operand(value *program.Value, i int) (*ir.Buffer, program.Type) {
	id := value.Args[i]
	return l.buffers[id], l.plan.Program.Values[id].Type
}

// leading returns axes with first moved to the front.
func leading(axes []*ir.Axis, first *ir.Axis) []*ir.Axis {
	return append([]*ir.Axis{first}, without(axes, first)...)
}

func without(axes []*ir.Axis, drop ...*ir.Axis) []*ir.Axis {
	return slices.DeleteFunc(slices.Clone(axes), func(a *ir.Axis) bool { return slices.Contains(drop, a) })
}

func among(axes, keep []*ir.Axis) []*ir.Axis { return without(axes, without(axes, keep...)...) }
