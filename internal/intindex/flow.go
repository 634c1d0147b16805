package intindex

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// search follows values from NAME_mpi through calls and launches. A function is examined anew for each
// set of arguments. Memory is one cell for each variable and for each field of a type.
type search struct {
	functions map[string]*function
	byName    map[string][]*function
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
	onDevice bool
	values   map[string]value
	grew     bool
}

func findWraps(functions map[string]*function, symbol string) ([]Finding, error) {
	s := &search{
		functions: functions, byName: map[string][]*function{}, cells: map[string]value{}, changed: true,
		reached: map[*function]bool{}, active: map[*function]bool{}, uses: map[wrap]Position{}, excused: map[wrap]bool{},
	}
	var kernels []*function
	for _, id := range slices.Sorted(maps.Keys(functions)) {
		f := functions[id]
		s.byName[f.name] = append(s.byName[f.name], f)
		if f.isKernel {
			kernels = append(kernels, f)
		}
	}
	if s.byName[symbol] == nil {
		return nil, fmt.Errorf("the compiler's dump has no function %s", symbol)
	}
	for s.changed {
		s.changed, s.results = false, map[string]value{}
		s.enter(s.byName[symbol][0])
		for _, kernel := range kernels {
			if !s.reached[kernel] { // launched in a way that cannot be followed
				s.enter(kernel)
				s.reached[kernel] = false
			}
		}
	}
	return s.findings(), nil
}

// enter calls a function with tensors and sizes.
func (s *search) enter(f *function) {
	arguments := make([]value, len(f.parameters))
	for i, p := range f.parameters {
		switch {
		case p.kind == pointer:
			arguments[i].traits = tensor
		case p.kind == wide, p.kind == narrow && f.isKernel:
			arguments[i].traits = sized
		}
	}
	s.call(f, arguments, false)
}

func (s *search) call(callee *function, arguments []value, onDevice bool) value {
	key := fmt.Sprintf("%p %v %v", callee, arguments, onDevice)
	if result, done := s.results[key]; done || s.active[callee] {
		return result
	}
	s.reached[callee], s.active[callee] = true, true
	defer delete(s.active, callee)
	f := &frame{search: s, function: callee, onDevice: onDevice || callee.isKernel, values: map[string]value{}, grew: true}
	for i, p := range callee.parameters[:min(len(arguments), len(callee.parameters))] {
		f.values[p.name] = arguments[i]
		s.store(p.cell, arguments[i])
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
		f.assign(opReturn, f.read(s.operands[0]))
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
			result = result.wrapped(s.at, result.traits).without(rowOffset)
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
		for _, w := range f.asColumn(bytes, base).wraps {
			f.uses[w] = cmp.Or(f.uses[w], s.at)
		}
	}
	if bytes.has(rowOffset) {
		return base.with(bytes.traits & (rowOffset | ofGrid | loaded))
	}
	return base
}

// bound passes an overflow from a loop's limit to its counter.
func (f *frame) bound(s statement) {
	for i, counter := range s.operands {
		limit := f.read(s.operands[1-i]).onlyVast()
		isCounter := func(s statement) bool { return s.operator == opPhi && s.result == counter }
		if len(limit.wraps) > 0 && slices.ContainsFunc(f.statements, isCounter) {
			f.assign(counter, value{wraps: limit.wraps})
		}
	}
}

func (f *frame) invoke(s statement) value {
	arguments := make([]value, len(s.operands))
	for i, operand := range s.operands {
		arguments[i] = f.read(operand)
	}
	var result value
	for _, callee := range f.callees(s.callee) {
		result = result.join(f.call(callee, arguments, f.onDevice))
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
	if callees == nil { // a constructor is called through an alias
		return f.byName[strings.TrimSuffix(name, lastUID(name))]
	}
	return callees
}

var (
	builtIn     = regexp.MustCompile(`^(threadIdx|blockIdx|blockDim|gridDim|warpSize)D\.`)
	dereference = regexp.MustCompile(`^\*(\S+)$|^([\w.#()]+)->|^MEM.*\)([\w.#]*_\d+(?:\(D\))?)[ \]]`)
	subscript   = regexp.MustCompile(`\[[\w.#()]*\]`)

	builtInTraits = map[string]trait{"blockIdx": ofGrid, "gridDim": ofGrid | gridExtent, "blockDim": fixed, "warpSize": fixed}
)

func isMemory(operand string) bool {
	return !ssaName.MatchString(operand) && operand != "" && (operand[0] < '0' || operand[0] > '9') && operand[0] != '-'
}

func lastUID(text string) string {
	if all := uid.FindAllString(text, -1); all != nil {
		return all[len(all)-1]
	}
	return ""
}

// address evaluates &place.
func (f *frame) address(place string) value {
	address := value{traits: onChip}
	if parts := dereference.FindStringSubmatch(place); parts != nil {
		address = f.read(cmp.Or(parts[1:]...))
	}
	if place = subscript.ReplaceAllString(place, ""); !strings.HasSuffix(place, "]") && lastUID(place) != "" {
		address.cells = []string{lastUID(place)}
	}
	return address
}

func (f *frame) read(operand string) value {
	if parts := ssaName.FindStringSubmatch(operand); parts != nil {
		if parts[2] != "" {
			return f.values[parts[1]]
		}
		return f.values[operand]
	}
	if parts := builtIn.FindStringSubmatch(operand); parts != nil {
		return value{traits: builtInTraits[parts[1]]}
	}
	if !isMemory(operand) {
		return value{traits: fixed}
	}
	if place, ok := strings.CutPrefix(operand, "&"); ok {
		return f.address(place)
	}
	address := f.address(operand)
	var content value
	for _, cell := range address.cells {
		if f.functions[cell] != nil {
			return address
		}
		content = content.join(f.cells[cell])
	}
	if f.onDevice && !address.has(onChip) {
		return content.with(loaded)
	}
	return content
}

func (f *frame) write(place string, v value) {
	if !isMemory(place) {
		f.assign(place, v)
		return
	}
	for _, cell := range f.address(place).cells {
		f.store(cell, v)
	}
}

func (f *frame) assign(name string, v value) {
	if !f.values[name].covers(v) {
		f.values[name], f.grew = f.values[name].join(v), true
	}
}

func (s *search) store(cell string, v value) {
	if v = v.without(fixed); !s.cells[cell].covers(v) {
		s.cells[cell], s.changed = s.cells[cell].join(v), true
	}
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
