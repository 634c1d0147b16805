package gpu

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cclgen/cclgen/internal/compiler/ir"
)

// kernel prints one Map or Reduce. Rows go to the y dimension of the grid, and the innermost loop,
// in packs, to x.
type kernel struct {
	*emitter
	accesses []*ir.Access
	counted  map[*ir.Axis]bool // axes whose own position is needed, so that they join no other
	norm     *ir.Norm

	names     ir.Names
	arguments []argument
	loopOf    map[*ir.Axis]*loop
	root      *scope

	rows     []*loop
	rowName  string
	inner    *loop
	pack     *scope
	aligned  []string // conditions under which whole packs may be read and written
	laneType string   // the narrowest type that is moved in packs
	laneSize int64
	usesAt   bool
}

// argument is a kernel parameter with the host's expression for it.
type argument struct{ Type, Name, Value string }

func (e *emitter) newKernel(op ir.Op, value ir.Expr) *kernel {
	e.use(withKernels, withPacks)
	k := &kernel{emitter: e, accesses: ir.Touches(op), counted: map[*ir.Axis]bool{}, loopOf: map[*ir.Axis]*loop{}}
	k.root = &scope{known: map[string]string{}, names: &k.names}
	ir.Walk(value, func(e ir.Expr) {
		if coord, ok := e.(ir.Coord); ok && coord.Via == nil {
			k.counted[coord.Axis] = true
		}
	})
	for _, axis := range ir.Writes(op)[0].Axes() {
		if axis.Kind == ir.Segments {
			k.counted[axis] = true
		}
	}
	return k
}

// mapKernel defines the kernel of op and returns its launch.
func (e *emitter) mapKernel(op *ir.Map) string {
	k := e.newKernel(op, op.Value)
	outer := k.splitInner(k.collapse(op.Out.Axes()))
	around := k.root
	if k.readsDownColumns(op.Value, outer) {
		around = k.root.open()
	}
	row := k.openRows(around, outer)
	lane := k.openPacks(row)

	var out string
	if source := k.copied(op.Value); source != nil {
		out = k.packOf(source)
	} else {
		out = k.names.Claim("pack_" + op.Out.Buffer.Name)
		lane.addf("%s[l] = %s;", out, k.value(op.Value, lane))
		k.pack.addf("Pack<%s, W> %s;", e.cppType(op.Out.DType()), out)
		closeLanes(lane)
	}
	written := k.root.let("const int64_t", "written", product(k.length(outer...), k.length(k.inner)))
	k.pack.addf("store(%s, %s, %s);", k.packAddress(op.Out), out, written)
	if around == k.root {
		k.closePacks(fmt.Sprintf("Range{0, %s}", k.length(k.inner)))
		k.closeRows(row)
	} else {
		e.use(withStrips)
		strip := k.names.Claim("strip")
		k.closePacks(strip)
		k.closeRows(row)
		around.close(fmt.Sprintf("for_each_strip<kLanes<%s>>(%s, [&](Range %s) {", k.laneType, k.length(k.inner), strip), "});")
	}

	shape := fmt.Sprintf("device.tile(%s, %s, kLanes<%s>)", k.hostLength(outer...), k.hostLength(k.inner), k.laneType)
	return k.define(op, op.Out.Buffer, shape)
}

// reduceKernel defines the kernel of op and returns its launch.
func (e *emitter) reduceKernel(op *ir.Reduce) string {
	e.use(withRowReduction, withSegments)
	k := e.newKernel(op, op.Value)
	k.norm = op.Norm
	kept := k.collapse(op.Out.Axes())
	lines := k.splitInner(k.collapse(op.Over))
	row := k.openRows(k.root, kept)
	if op.Norm != nil {
		groups := k.argument("Groups", "groups", e.host(op.Norm.Node))
		row.addf("const Range channels = %s.channels(%s);", groups, k.loopOf[op.Norm.Groups].position())
	}
	row.addf("const Range part = %s;", k.segment(op.Segment, slices.Concat(lines, []*loop{k.inner})))

	line, span := row, "part"
	if len(lines) > 0 {
		line, span = row.open(), fmt.Sprintf("part.on_line(line, %s)", k.length(k.inner))
		k.unflatten(lines, "line", line)
	}
	if origin := k.origin(k.inner); origin != "0" {
		span += ".moved(" + origin + ")"
	}
	accumulatorAt := len(row.lines)
	lane := k.openPacks(line)
	term := e.cppType(op.Value.DType())
	lane.addf("terms[l] = %s;", k.value(op.Value, lane))
	k.pack.addf("Pack<%s, W> terms;", term)
	closeLanes(lane)
	k.pack.addf("accumulator.add(terms);")
	if k.laneType == "" {
		k.laneType = term
	}
	k.closePacks(span)
	if len(lines) > 0 {
		length := k.length(k.inner)
		line.close(fmt.Sprintf("for (int64_t line = part.first_line(%s); line * %s < part.end(); ++line) {", length, length), "}")
	}

	accumulator, combine := "MomentsAccumulator<", "MergeMoments"
	if op.Norm == nil {
		e.use(withAccumulator)
		combine = e.reduction(op.Kind)
		accumulator = "Accumulator<" + combine + ", "
	}
	row.lines = slices.Insert(row.lines, accumulatorAt, fmt.Sprintf("%s%s, kLanes<%s>> accumulator;", accumulator, term, k.laneType))
	row.addf("const auto total = reduce_row(accumulator.total(), %s{});", combine)
	row.addf("if (threadIdx.x == 0) %s = total;", k.element(op.Out, row))
	k.closeRows(row)

	length := fmt.Sprintf("%s / %s", e.host(op.Terms.Node), e.extent(op.Segment))
	return k.define(op, op.Out.Buffer, fmt.Sprintf("device.reduction(%s, %s, kLanes<%s>)", k.hostLength(kept...), length, k.laneType))
}

// splitInner takes the last of loops as the one that moves packs, and returns the others.
func (k *kernel) splitInner(loops []*loop) []*loop {
	if len(loops) == 0 {
		k.inner = &loop{}
		return nil
	}
	k.inner = loops[len(loops)-1]
	return loops[:len(loops)-1]
}

func (k *kernel) segment(segments *ir.Axis, loops []*loop) string {
	k.use(withSegments)
	return fmt.Sprintf("segment(%s, %s, %s)", k.length(loops...), k.extent(segments), k.loopOf[segments].position())
}

func (k *kernel) openRows(parent *scope, loops []*loop) *scope {
	k.rows = loops
	if len(loops) == 0 {
		return k.root
	}
	row := parent.open()
	k.rowName = k.flatName(loops, "row")
	k.unflatten(loops, k.rowName, row)
	return row
}

func (k *kernel) closeRows(row *scope) {
	if row != k.root {
		row.close(fmt.Sprintf("for (int64_t %[1]s = first_row(); %[1]s < %[2]s; %[1]s += rows_per_pass()) {", k.rowName, k.length(k.rows...)), "}")
	}
}

// openPacks opens the loop over packs, and returns the loop over a pack's lanes.
func (k *kernel) openPacks(parent *scope) *scope {
	k.pack = parent.open()
	k.pack.inPack = true
	k.pack.addf("constexpr int W = decltype(lanes)::count;")
	return k.openLanes(k.pack)
}

func (k *kernel) openLanes(parent *scope) *scope {
	lane := parent.open()
	lane.isLane = true
	k.inner.home, k.inner.counter, k.inner.define = lane, "", func() string {
		k.usesAt = true
		return "at + l"
	}
	return lane
}

func closeLanes(lane *scope) { lane.close("FOR_EACH_LANE(l, W) {", "}") }

func (k *kernel) closePacks(span string) {
	aligned := "true"
	if len(k.aligned) > 0 {
		aligned = k.pack.parent.let("const bool", "wide", strings.Join(k.aligned, " && "))
	}
	at := "int64_t"
	if k.usesAt {
		at += " at"
	}
	k.pack.close(fmt.Sprintf("for_each_pack<kLanes<%s>>(%s, %s, [&](%s, auto lanes) {", k.laneType, span, aligned, at), "});")
}

func (k *kernel) hostLength(loops ...*loop) string { return k.lengthWith(k.emitter.extent, loops) }

// argument returns the name of a kernel parameter, and adds it if it is new.
func (k *kernel) argument(cppType, name, hostValue string) string {
	k.arguments = appendNew(k.arguments, argument{Type: cppType, Name: name, Value: hostValue})
	return name
}

func (k *kernel) extent(axis *ir.Axis) string {
	return k.argument("int64_t", "n_"+axis.Name, k.emitter.extent(axis))
}

func (k *kernel) begin(axis *ir.Axis) string {
	return k.argument("int64_t", "begin_"+axis.Name, k.emitter.begin(axis))
}

func (k *kernel) pointer(buffer *ir.Buffer) string {
	pointer := k.cppType(buffer.DType) + "* __restrict__"
	if buffer != k.accesses[len(k.accesses)-1].Buffer {
		pointer = "const " + pointer
	}
	return k.argument(pointer, "d_"+buffer.Name, k.emitter.pointer(buffer))
}

// define adds the finished kernel to the file and returns its launch.
func (k *kernel) define(op ir.Op, out *ir.Buffer, shape string) string {
	slices.SortStableFunc(k.arguments, func(a, b argument) int { return argumentOrder(a) - argumentOrder(b) })
	view := map[string]any{
		"Name": "kernel_" + k.kernelNames.Claim(out.Name), "About": k.about(op, out), "Arguments": k.arguments,
		"Body": k.root.text(), "Shape": shape,
	}
	k.kernels = append(k.kernels, k.render("kernel", view))
	return k.render("op.launch", view)
}

func argumentOrder(a argument) int {
	switch {
	case strings.HasPrefix(a.Type, "const "):
		return 0
	case strings.Contains(a.Type, "*"):
		return 1
	default:
		return 2
	}
}

// about says what a kernel writes, and which steps it computes.
func (k *kernel) about(op ir.Op, out *ir.Buffer) string {
	return fmt.Sprintf("Writes %s. Steps: %s.", describe(out), strings.Join(append(ir.FusedSteps(op), op.Info().Step), ", "))
}

func describe(buffer *ir.Buffer) string {
	names := make([]string, len(buffer.Dims))
	for i, dim := range buffer.Dims {
		names[i] = dim.Name
	}
	return fmt.Sprintf("%s %s[%s]", buffer.Name, buffer.DType, strings.Join(names, ", "))
}
