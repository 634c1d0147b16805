package intindex

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// search follows values from NAME_mpi through calls and launches. A function is examined anew for each
// set of arguments.
type search struct {
	functions map[string]*function
	byName    map[string][]*function
	bySlot    map[int][]*function // the virtual ones
	places    map[string]place
	cells     map[string]value
	results   map[string]value // of the calls in this round
	reached   map[*function]bool
	active    map[*function]bool
	uses      map[wrap]Position
	excused   map[wrap]bool
	changed   bool
}

// frame is one call.
type frame struct {
	*search
	*function
	site     Position // of the user's call, in a library's function
	onDevice bool
	values   map[string]value
	grew     bool
}

func findWraps(functions map[string]*function, slots map[string]int, entry Entry) ([]Finding, error) {
	s := &search{
		functions: functions, byName: map[string][]*function{}, cells: map[string]value{}, changed: true,
		bySlot: map[int][]*function{}, places: map[string]place{},
		reached: map[*function]bool{}, active: map[*function]bool{}, uses: map[wrap]Position{}, excused: map[wrap]bool{},
	}
	var kernels []*function
	for _, id := range slices.Sorted(maps.Keys(functions)) {
		f := functions[id]
		s.byName[f.name] = append(s.byName[f.name], f)
		if slot, isVirtual := slots[f.symbol]; isVirtual {
			s.bySlot[slot] = append(s.bySlot[slot], f)
		}
		if f.isKernel {
			kernels = append(kernels, f)
		}
	}
	if s.byName[entry.Symbol] == nil {
		return nil, fmt.Errorf("the compiler's dump has no function %s", entry.Symbol)
	}
	for s.changed {
		s.changed, s.results = false, map[string]value{}
		s.enter(s.byName[entry.Symbol][0], entry.Lengths)
		for _, kernel := range kernels {
			if !s.reached[kernel] { // launched in a way that cannot be followed
				s.enter(kernel, nil)
				s.reached[kernel] = false
			}
		}
	}
	return s.findings(), nil
}

// enter calls a function with tensors and sizes.
func (s *search) enter(f *function, lengths []int) {
	arguments := make([]value, len(f.parameters))
	for i, p := range f.parameters {
		switch {
		case p.kind == pointer:
			arguments[i].traits = tensor
		case slices.Contains(lengths, i):
			arguments[i].traits = sized | vast
		case p.kind == wide, p.kind == narrow && f.isKernel:
			arguments[i].traits = sized
		}
	}
	s.call(f, arguments, false, Position{})
}

func (s *search) call(callee *function, arguments []value, onDevice bool, site Position) value {
	if !callee.isLibrary {
		site = Position{}
	}
	key := fmt.Sprintf("%p %v %v %v", callee, arguments, onDevice, site)
	if result, done := s.results[key]; done || s.active[callee] {
		return result
	}
	s.reached[callee], s.active[callee] = true, true
	defer delete(s.active, callee)
	f := &frame{search: s, function: callee, site: site, onDevice: onDevice || callee.isKernel, values: map[string]value{}, grew: true}
	for i, p := range callee.parameters[:min(len(arguments), len(callee.parameters))] {
		f.values[p.name] = arguments[i]
		s.store(f.cell(p.cell), arguments[i])
	}
	for f.grew {
		f.grew = false
		for _, statement := range callee.statements {
			f.execute(statement)
		}
	}
	s.results[key] = f.values[opReturn]
	return s.results[key]
}

func (f *frame) execute(s statement) {
	var result value
	switch s.operator {
	case opCall:
		result = f.invoke(s)
	case opCompare:
		f.bound(s)
	case opReturn:
		returned := f.read(s.operands[0])
		if s.operands[0] == f.resultPointer {
			returned = f.load(returned)
		}
		f.assign(opReturn, returned)
	case opCopy, opPhi:
		for _, operand := range s.operands {
			result = result.join(f.read(operand))
		}
		if s.operator == opPhi {
			result = result.without(fixed)
		} else if isMemory(s.operands[0]) && f.kinds[s.result] == wide {
			result = result.with(sized) // it may have come from another rank
		}
	case opCast:
		result = f.read(s.operands[0])
		if f.kinds[s.result] == narrow && f.kinds[s.operands[0]] == wide && result.has(long|vast) {
			result = result.wrapped(f.at(s), result.traits).without(rowOffset)
		}
	default:
		if f.kinds[s.result] == pointer && s.operator == "+" {
			result = f.offset(s)
		} else {
			result = f.arithmetic(s)
		}
	}
	if f.kinds[s.result] != other {
		f.write(s.result, result)
	}
}

// offset judges pointer + bytes.
func (f *frame) offset(s statement) value {
	base, bytes := f.read(s.operands[0]), f.read(s.operands[1])
	if base.has(tensor) || f.onDevice && !base.has(onChip) {
		f.use(f.asColumn(bytes, base), s)
	}
	if bytes.has(rowOffset) {
		return base.with(bytes.traits & (rowOffset | ofGrid | loaded))
	}
	return base
}

// bound judges a comparison. An overflow passes from a loop's limit to its counter, a 32-bit counter cannot reach a
// vast limit, and a guard on the grid's index cuts a tensor short.
func (f *frame) bound(s statement) {
	for i, operand := range s.operands {
		limit := f.read(s.operands[1-i])
		overflows := value{wraps: limit.onlyVast().wraps}
		switch counter := cmp.Or(f.castFrom[operand], operand); {
		case !f.isPhi[counter]:
			if index := f.read(operand); f.onDevice && index.has(ofGrid) && len(index.wraps) == 0 {
				f.use(overflows, s)
			}
		case f.kinds[counter] == narrow && limit.has(vast) && len(overflows.wraps) == 0:
			f.assign(counter, value{}.wrapped(f.at(s), vast))
		default:
			f.assign(counter, overflows)
		}
	}
}

// at is the user's line that a statement belongs to.
func (f *frame) at(s statement) Position {
	if f.isLibrary {
		return f.site
	}
	return s.at
}

func (f *frame) use(v value, s statement) {
	for _, w := range v.wraps {
		f.uses[w] = cmp.Or(f.uses[w], f.at(s))
	}
}

func (f *frame) invoke(s statement) value {
	if name := nameOf(s.callee); name == "__mul24" || name == "__umul24" { // whose masks would hide the product
		s.operator = "*"
		return f.arithmetic(s)
	}
	arguments := make([]value, len(s.operands))
	for i, operand := range s.operands {
		arguments[i] = f.read(operand)
	}
	callees := f.callees(s.callee)
	if slot, err := strconv.Atoi(s.callee); err == nil {
		callees = f.overriders(slot, len(arguments))
	}
	if callees == nil {
		return f.external(s, arguments)
	}
	var result value
	for _, callee := range callees {
		f.judgeCounts(s, callee, arguments)
		result = result.join(f.call(callee, arguments, f.onDevice, f.at(s)))
	}
	return result
}

func (f *frame) callees(name string) []*function {
	ids := []string{lastUID(name)}
	if ssaName.MatchString(name) {
		ids = f.read(name).cells
	}
	var callees []*function
	for _, id := range ids {
		if callee := f.functions[id]; callee != nil {
			callees = append(callees, callee)
		}
	}
	if callees == nil && nameOf(name) != "operator new" { // a constructor is called through an alias
		return f.byName[strings.TrimSuffix(name, lastUID(name))]
	}
	return callees
}

// findings has one entry for each line that overflows.
func (s *search) findings() []Finding {
	var findings []Finding
	for w, use := range s.uses {
		if !s.excused[w] {
			findings = append(findings, Finding{Computed: w.at, Used: use})
		}
	}
	slices.SortFunc(findings, func(a, b Finding) int { return cmp.Or(compare(a.Computed, b.Computed), compare(a.Used, b.Used)) })
	return slices.CompactFunc(findings, func(a, b Finding) bool { return a.Computed == b.Computed })
}
