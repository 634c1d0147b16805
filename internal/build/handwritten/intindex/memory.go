package intindex

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
)

// Memory is one cell for each variable, for each field of a type and for each line that allocates. A library's
// object has no fields of its own: its cell holds them all, which keeps one vector<int> apart from the next.

var (
	builtIn      = regexp.MustCompile(`^(threadIdx|blockIdx|blockDim|gridDim|warpSize)D\.`)
	dereference  = regexp.MustCompile(`^\*(\S+)$|^([\w.#()]+)->|^\(\*([\w.#]*_\d+(?:\(D\))?)\)|^MEM.*\)([\w.#]*_\d+(?:\(D\))?)[ \]]`)
	reinterprets = regexp.MustCompile(`^MEM.*\)&([^ \]]+)[^\]]*\]$`)
	subscript    = regexp.MustCompile(`\[[\w.#()]*\]`)
	innerField   = regexp.MustCompile(`(?:\.|->)(_M_\w*)?D\.\d+$`) // a library's, or a base class

	builtInTraits = map[string]trait{"blockIdx": ofGrid, "gridDim": ofGrid | gridExtent, "blockDim": fixed, "warpSize": fixed}
)

// tupleField stays a field, since it has a type for each position.
const tupleField = "_M_head_impl"

func isMemory(operand string) bool {
	return !ssaName.MatchString(operand) && operand != "" && (operand[0] < '0' || operand[0] > '9') && operand[0] != '-'
}

func lastUID(text string) string {
	if all := uid.FindAllString(text, -1); all != nil {
		return all[len(all)-1]
	}
	return ""
}

// place is a parsed operand in memory: the pointer that it goes through, and the variable or field that it names.
type place struct{ pointer, id string }

func parsePlace(text string) (p place) {
	if parts := dereference.FindStringSubmatch(text); parts != nil {
		p.pointer = cmp.Or(parts[1:]...)
	}
	text = subscript.ReplaceAllString(text, "")
	for {
		if parts := innerField.FindStringSubmatch(text); parts != nil && parts[1] != tupleField {
			text = strings.TrimSuffix(text, parts[0])
		} else if parts := reinterprets.FindStringSubmatch(text); parts != nil {
			text = parts[1]
		} else {
			break
		}
	}
	if !strings.HasSuffix(text, "]") {
		p.id = lastUID(text)
	}
	return p
}

// cell gives a library's variables a cell for each line that calls it.
func (f *frame) cell(id string) string {
	if f.isLibrary && f.locals[id] {
		return fmt.Sprint(id, f.site)
	}
	return id
}

// address evaluates &operand.
func (f *frame) address(operand string) value {
	p, parsed := f.places[operand]
	if !parsed {
		p = parsePlace(operand)
		f.places[operand] = p
	}
	address := value{traits: onChip}
	if p.pointer != "" {
		address = f.read(p.pointer)
	}
	if p.id != "" {
		address.cells = []string{f.cell(p.id)}
	}
	return address
}

func (f *frame) read(operand string) value {
	if operand == f.resultPointer && operand != "" {
		return value{traits: onChip, cells: []string{f.cell(f.resultCell)}}
	}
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
	if target, ok := strings.CutPrefix(operand, "&"); ok {
		return f.address(target)
	}
	return f.load(f.address(operand))
}

func (f *frame) load(address value) (content value) {
	for _, cell := range address.cells {
		if f.functions[cell] != nil {
			content = content.join(value{cells: []string{cell}})
		}
		content = content.join(f.cells[cell])
	}
	if f.onDevice && !address.has(onChip) {
		return content.with(loaded)
	}
	return content
}

func (f *frame) write(operand string, v value) {
	if !isMemory(operand) {
		f.assign(operand, v)
		return
	}
	address := f.address(operand)
	if f.onDevice && address.has(tensor) { // ids that a kernel stores are data, whose type the recipe may fix
		v = value{traits: v.traits &^ (long | vast), cells: v.cells}
	}
	f.storeAt(address, v)
}

func (f *frame) assign(name string, v value) {
	if !f.values[name].covers(v) {
		f.values[name], f.grew = f.values[name].join(v), true
	}
}

func (s *search) storeAt(address, v value) {
	for _, cell := range address.cells {
		s.store(cell, v)
	}
}

func (s *search) store(cell string, v value) {
	if v = v.without(fixed); !s.cells[cell].covers(v) {
		s.cells[cell], s.changed = s.cells[cell].join(v), true
	}
}
