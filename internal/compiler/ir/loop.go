package ir

import "github.com/cclgen/cclgen/internal/program/extent"

// Loop is a loop of the host. The ops that name it run once in each pass, over the Part axes that its
// counter moves: a chunk, a peer's piece, an expert's rows.
type Loop struct {
	Counter, Count extent.Int

	// Carried holds the buffers that pass from one pass to the next. The ops of such a loop are adjacent.
	Carried []*Buffer

	// Along is set in a pipeline, and is what a rank cuts into chunks. Chunks are independent and there is at
	// least one, so the scheduler lets them overlap, and may issue the loop in several runs.
	Along *Axis
	Step  string // that asks for a pipeline
}

// NewLoop returns a loop with a counter of that name.
func NewLoop(counter string, count extent.Int) *Loop {
	return &Loop{Counter: extent.Counter(counter), Count: count}
}

// IsPipeline reports whether the passes are chunks.
func (l *Loop) IsPipeline() bool { return l.Along != nil }

// Carry makes value, which is written before the loop and not read there, become next after each pass. After the loop
// value is the last of them. The two swap their memory, so nothing is copied.
func (l *Loop) Carry(value, next *Buffer) {
	l.Carried = append(l.Carried, value)
	value.Role, value.Carrier, value.Partner = Carried, l, next
	next.Role, next.Carrier, next.Partner = Carried, l, value
}

// Instr is one item of a plan's schedule.
//
//sumtype:decl
type Instr interface{ instr() }

// Issue puts an op on its stream.
type Issue struct{ Op Op }

// For issues its body once for each pass of a loop.
type For struct {
	*Loop
	Body []Instr
}

// Event marks a place in a stream. In a pipeline it stands for one event for each chunk.
type Event struct {
	Name     string
	Stream   Stream
	Pipeline *Loop
	After    Op
}

// Record records an event.
type Record struct{ *Event }

// Wait holds Stream back until Event: the current chunk's inside its pipeline, else the last one's.
type Wait struct {
	Stream Stream
	Event  *Event
}

func (Issue) instr()  {}
func (*For) instr()   {}
func (Record) instr() {}
func (Wait) instr()   {}

// OpsOf returns the ops that instructions issue, in order.
func OpsOf(body ...Instr) []Op {
	var ops []Op
	for _, instr := range body {
		switch instr := instr.(type) {
		case Issue:
			ops = append(ops, instr.Op)
		case *For:
			ops = append(ops, OpsOf(instr.Body...)...)
		case Record, Wait:
		}
	}
	return ops
}

// Nest returns ops inside their loops from the given depth on, with no events.
func Nest(ops []Op, depth int) []Instr {
	var body []Instr
	for len(ops) > 0 {
		if loops := ops[0].Info().Loops; len(loops) == depth {
			body, ops = append(body, Issue{ops[0]}), ops[1:]
		} else {
			n := RunIn(loops[depth], ops)
			body, ops = append(body, &For{loops[depth], Nest(ops[:n], depth+1)}), ops[n:]
		}
	}
	return body
}

// RunIn counts the ops at the start of ops that are in a loop.
func RunIn(loop *Loop, ops []Op) (n int) {
	for n < len(ops) && ops[n].Info().IsIn(loop) {
		n++
	}
	return n
}
