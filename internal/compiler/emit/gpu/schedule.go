package gpu

import (
	"fmt"
	"slices"

	"github.com/cclgen/cclgen/internal/compiler/ir"
)

var streamNames = map[ir.Stream]string{ir.Compute: "compute_stream", ir.Comm: "comm_stream"}

// schedule prints the body of a function that issues stages, with marks around their work if marked is set.
func (e *emitter) schedule(stages []ir.Stage, marked bool) string {
	e.declared = map[*ir.Buffer]bool{}
	body := &scope{}
	for _, stage := range stages {
		if stage.Pipeline == nil {
			e.issue(body, stage, marked)
			continue
		}
		body.addf("")
		ops := opsOf(stage)
		for _, op := range ops {
			e.declare(body, op, false)
		}
		chunk := body.open()
		for _, axis := range axesOfKind(ops, ir.Slice) {
			chunk.addf("const Range range_%s = %s;", axis.Name, e.sliceRange(axis))
		}
		for _, op := range ops {
			e.declare(chunk, op, true)
		}
		e.issue(chunk, stage, marked)
		chunk.close(fmt.Sprintf("for (int64_t chunk = 0; chunk < %s; ++chunk) {", chunksName(stage.Pipeline)), "}")
		for buffer := range e.declared {
			if buffer.Tile() != nil {
				delete(e.declared, buffer)
			}
		}
	}
	return body.text()
}

func opsOf(stage ir.Stage) []ir.Op {
	var ops []ir.Op
	for _, instr := range stage.Instrs {
		if op, ok := instr.(ir.Op); ok {
			ops = append(ops, op)
		}
	}
	return ops
}

// axesOfKind returns the axes of one kind whose range the host needs to issue ops.
func axesOfKind(ops []ir.Op, kind ir.AxisKind) []*ir.Axis {
	var axes []*ir.Axis
	for _, op := range ops {
		if _, findsItsOwn := op.(*ir.Exchange); findsItsOwn {
			continue
		}
		for _, access := range ir.Touches(op) {
			for _, axis := range access.Axes() {
				if axis.Kind == kind {
					axes = appendNew(axes, axis)
				}
			}
		}
	}
	return axes
}

func (e *emitter) sliceRange(axis *ir.Axis) string {
	if name, counted := countedNames[axis.Parent.Kind]; counted {
		return routeName(axis.Route) + "." + name + "_in(chunk)"
	}
	return fmt.Sprintf("deal(%s, %s, chunk)", e.extent(axis.Parent), chunksName(axis.Pipeline))
}

func (e *emitter) issue(into *scope, stage ir.Stage, marked bool) {
	step := ""
	for i, instr := range stage.Instrs {
		// A wait belongs to the step that it holds back.
		if next := opsOf(ir.Stage{Instrs: stage.Instrs[i:]}); len(next) > 0 && next[0].Info().Step != step {
			if _, isRecord := instr.(ir.Record); !isRecord {
				step = next[0].Info().Step
				into.addLines("\n" + e.render("op.step", e.stepOf(next[0])))
			}
		}
		switch instr := instr.(type) {
		case ir.Record:
			into.addLines(e.render("op.record", fields{"Event": eventName(instr.Event, stage), "Stream": streamNames[instr.Event.After.Stream()]}))
		case ir.Wait:
			into.addLines(e.render("op.wait", fields{"Event": eventName(instr.Event, stage), "Stream": streamNames[instr.Stream]}))
		case ir.Op:
			e.declare(into, instr, false)
			mark := marked && isWork(instr)
			if mark && !shareMarks(stage, i-1) {
				into.addf("begin_work(%s);", streamNames[instr.Stream()])
			}
			e.repeat(into, instr)
			if mark && !shareMarks(stage, i) {
				into.addf("end_work(%s);", streamNames[instr.Stream()])
			}
			if read, ok := instr.(*ir.ReadCounts); ok {
				into.addLines(e.planRows(read))
			}
		}
	}
}

func isWork(op ir.Op) bool {
	view, ok := op.(*ir.Reinterpret)
	return !ok || !view.IsFree()
}

// shareMarks reports whether an instruction and the next are work of one step and stream, with no wait between.
func shareMarks(stage ir.Stage, first int) bool {
	if first < 0 || first+1 >= len(stage.Instrs) {
		return false
	}
	a, aIsOp := stage.Instrs[first].(ir.Op)
	b, bIsOp := stage.Instrs[first+1].(ir.Op)
	_, hostWaits := a.(*ir.ReadCounts)
	return aIsOp && bIsOp && !hostWaits && isWork(a) && isWork(b) && a.Info().Step == b.Info().Step && a.Stream() == b.Stream()
}

func (e *emitter) stepOf(op ir.Op) fields {
	origin := op.Info()
	view := fields{"Name": origin.Step, "Line": origin.Line, "Source": plain(e.plan.Program.Source), "Comments": []string(nil)}
	if !e.features["described "+origin.Step] {
		e.use("described " + origin.Step)
		comments := []string{origin.Step + ": " + origin.Text}
		for _, note := range e.plan.Notes {
			if note.Step == origin.Step {
				comments = append(comments, note.Text+".")
			}
		}
		view["Comments"] = comments
	}
	return view
}

func eventName(event *ir.Event, stage ir.Stage) string {
	switch pipeline := event.After.Info().Pipeline; pipeline {
	case nil:
		return "done_" + event.Name + "[0]"
	case stage.Pipeline:
		return "done_" + event.Name + "[chunk]"
	default:
		return fmt.Sprintf("done_%s[%s - 1]", event.Name, chunksName(pipeline))
	}
}

// declare defines the pointers that op needs and that are not in scope yet: the tiled ones, which
// change with the chunk, or the others.
func (e *emitter) declare(into *scope, op ir.Op, tiled bool) {
	var pointer func(buffer *ir.Buffer)
	pointer = func(buffer *ir.Buffer) {
		if buffer == nil || e.declared[buffer] || (buffer.Tile() != nil) != tiled {
			return
		}
		pointer(buffer.Inside)
		e.declared[buffer] = true
		qualifier := ""
		if base := buffer.Viewed(); base.Role == ir.Input && !slices.Contains(e.plan.Consumed, base) {
			qualifier = "const "
		}
		into.addf("%s%s* const d_%s = %s;", qualifier, e.cppType(buffer.DType), buffer.Name, e.location(buffer))
	}
	accesses := ir.Touches(op)
	if read, ok := op.(*ir.ReadCounts); ok {
		accesses = []*ir.Access{read.Counts}
	}
	for _, access := range accesses {
		pointer(access.Buffer)
	}
}

// repeat issues op, once for each peer or expert if it works on one at a time.
func (e *emitter) repeat(into *scope, op ir.Op) {
	ops := []ir.Op{op}
	scopes, headers := []*scope{into}, []string{""}
	open := func(header string) *scope {
		scopes, headers = append(scopes, scopes[len(scopes)-1].open()), append(headers, header)
		return scopes[len(scopes)-1]
	}
	if _, takesAllPieces := op.(*ir.Collective); !takesAllPieces {
		for _, piece := range axesOfKind(ops, ir.Piece) {
			open(fmt.Sprintf("for (int peer = 0; peer < %s.size; ++peer) {", teamName(piece.Block.Team))).
				addf("const Range range_%s = %s.chunk(%s, chunk).of(peer);", piece.Name, blocksName(piece.Block), chunksName(piece.Pipeline))
		}
	}
	for _, rows := range axesOfKind(ops, ir.ExpertRows) {
		open(fmt.Sprintf("for (int64_t expert = 0; expert < %s; ++expert) {", e.extent(rows.Route.Experts))).
			addf("const Range range_%s = %s.rows_of(%s, expert);", rows.Name, routeName(rows.Route), chunkOf(rows.Route))
	}
	scopes[len(scopes)-1].addLines(e.call(op))
	for i := len(scopes) - 1; i > 0; i-- {
		scopes[i].close(headers[i], "}")
	}
	if isGrouped(op) {
		into.addf("gemms.issue();")
	}
}
