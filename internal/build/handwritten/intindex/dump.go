package intindex

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// kind is as much of a type as the search needs.
type kind int

const (
	unknown kind = iota
	narrow       // an integer of at most 32 bits
	wide         // an integer of 64 bits
	pointer
	other
)

// function is one body in GCC's dump. Control flow is left out, since each value is assigned once.
type function struct {
	name       string
	symbol     string
	isKernel   bool
	isLibrary  bool
	parameters []parameter
	statements []statement
	kinds      map[string]kind
	locals     map[string]bool
	isPhi      map[string]bool
	castFrom   map[string]string

	// An object is returned in a cell of its own, and one with a destructor through a pointer to that.
	resultCell, resultPointer string
}

type parameter struct {
	name string // as in x_1(D)
	cell string // where it lives if its address is taken
	kind kind
}

// statement is result = operator(operands). The operator is C's, or one of the constants below.
type statement struct {
	at       Position
	result   string
	operator string
	operands []string
	callee   string // of a virtual call, its slot
}

const (
	opCopy    = "copy"
	opCast    = "cast"
	opPhi     = "phi"
	opCall    = "call"
	opCompare = "compare"
	opReturn  = "return"
)

var (
	header      = regexp.MustCompile(`^(.*) \((\S+), funcdef_no=\d+, decl_uid=(\d+)`)
	location    = regexp.MustCompile(`\[([^\[\]]+):(\d+):\d+(?: discrim \d+)?\] `)
	literal     = regexp.MustCompile(`"(?:[^"\\\n]|\\.)*"`)
	uid         = regexp.MustCompile(`D\.\d+`)
	ssaName     = regexp.MustCompile(`^([\w.#]*)_\d+(\(D\))?$`)
	declaration = regexp.MustCompile(`^(.*) ([\w.#]*?)(D\.\d+)?$`)
	edge        = regexp.MustCompile(`\(\d+\)$`)
	call        = regexp.MustCompile(`^(.*?D\.\d+|[\w.#]*_\d+(?:\(D\))?) \((.*)\)$`)
	virtualCall = regexp.MustCompile(`^OBJ_TYPE_REF\(.*->(\d+)B?\) \((.*)\)$`)
	qualifiers  = regexp.MustCompile(`\b(const|volatile|static|register|restrict) ?`)
)

// parseDump reads the output of -fdump-tree-ssa-lineno-uid, and returns its functions by their D.123.
func parseDump(dump string, types map[string]kind) map[string]*function {
	functions := map[string]*function{}
	for _, text := range strings.Split(dump, "\n;; Function ")[1:] {
		names := header.FindStringSubmatch(text)
		head, body, found := strings.Cut(text, "\n{\n")
		if names == nil || !found {
			continue
		}
		p := parser{types: types, declared: map[string]kind{}}
		p.function = &function{
			name: names[1], symbol: names[2], isKernel: strings.Contains(head, kernelMark), resultCell: "D.0" + names[3],
			kinds: map[string]kind{}, isPhi: map[string]bool{}, castFrom: map[string]string{},
		}
		p.locals = map[string]bool{p.resultCell: true}
		if at := location.FindStringSubmatch(body); at != nil {
			p.isLibrary = libraryFile.MatchString(at[1])
		}
		_, signature, _ := strings.Cut(head[strings.LastIndex(head, "\n")+1:], "D."+names[3]+" (")
		for _, text := range splitList(strings.TrimSuffix(signature, ")")) {
			p.parameters = append(p.parameters, p.declare(text))
		}
		locals, code, _ := strings.Cut(strings.ReplaceAll(body, "<retval>", p.resultCell), "  <bb ")
		for line := range strings.Lines(locals) {
			p.declare(strings.TrimSuffix(strings.TrimSpace(line), ";"))
		}
		for line := range strings.Lines(code) {
			p.statement(line)
		}
		p.inferKinds()
		functions["D."+names[3]] = p.function
	}
	return functions
}

type parser struct {
	*function
	types    map[string]kind
	declared map[string]kind // unknown where variables of one name differ
}

func (p *parser) kindOf(typeName string) kind {
	name := strings.TrimSpace(qualifiers.ReplaceAllString(uid.ReplaceAllString(typeName, ""), ""))
	if strings.HasSuffix(name, "*") || strings.HasSuffix(name, "&") {
		return pointer
	}
	return p.types[name]
}

func (p *parser) declare(text string) parameter {
	parts := declaration.FindStringSubmatch(text)
	if parts == nil {
		return parameter{}
	}
	declared := parameter{name: parts[2], cell: parts[3], kind: p.kindOf(parts[1])}
	p.locals[declared.cell] = true
	if before, seen := p.declared[declared.name]; seen && before != declared.kind {
		p.declared[declared.name] = unknown
	} else {
		p.declared[declared.name] = declared.kind
	}
	return declared
}

func (p *parser) statement(line string) {
	var s statement
	line = literal.ReplaceAllString(strings.TrimSpace(line), "0")
	if at := location.FindStringSubmatch(line); at != nil {
		s.at.File = at[1]
		s.at.Line, _ = strconv.Atoi(at[2])
		line = location.ReplaceAllString(line, "")
	}
	if end := strings.LastIndex(line, ";"); end >= 0 {
		line = line[:end]
	}
	result, value, assigns := strings.Cut(strings.Replace(line, " ={v} ", " = ", 1), " = ")
	if !assigns {
		result, value = "", line
	}
	s.result = strings.TrimPrefix(result, "# ")
	words := strings.Fields(value)
	switch {
	case strings.HasPrefix(value, "PHI <"):
		s.operator, p.isPhi[s.result] = opPhi, true
		for _, operand := range splitList(value[len("PHI <") : len(value)-1]) {
			s.operands = append(s.operands, edge.ReplaceAllString(operand, ""))
		}
	case len(words) == 4 && words[0] == "if":
		s.operator, s.operands = opCompare, []string{words[1][1:], strings.TrimSuffix(words[3], ")")}
	case len(words) == 2 && words[0] == "return":
		s.operator, s.operands = opReturn, words[1:]
		if parts := ssaName.FindStringSubmatch(words[1]); parts != nil && parts[2] != "" &&
			!slices.ContainsFunc(p.parameters, func(p parameter) bool { return p.name == parts[1] }) {
			p.resultPointer = words[1]
		}
	case assigns && strings.HasPrefix(value, "(") && strings.Contains(value, ") "):
		end := strings.LastIndex(value, ") ")
		s.operator, s.operands = opCast, []string{value[end+2:]}
		p.kinds[s.result], p.castFrom[s.result] = p.kindOf(value[1:end]), s.operands[0]
	case virtualCall.MatchString(value):
		parts := virtualCall.FindStringSubmatch(value)
		s.operator, s.callee, s.operands = opCall, parts[1], splitList(parts[2])
	case call.MatchString(value):
		parts := call.FindStringSubmatch(value)
		s.operator, s.callee, s.operands = opCall, parts[1], splitList(parts[2])
	case !assigns:
		return
	case len(words) == 3 && strings.HasSuffix(words[0], "_EXPR"): // MIN_EXPR <a, b>
		s.operator, s.operands = words[0], []string{strings.Trim(words[1], "<,"), strings.TrimSuffix(words[2], ">")}
	case len(words) == 3 && len(words[1]) <= 2 && !strings.Contains(value, "["):
		s.operator, s.operands = words[1], []string{words[0], words[2]}
	default:
		s.operator, s.operands = opCopy, []string{strings.TrimLeft(value, "-~")}
	}
	p.statements = append(p.statements, s)
}

// inferKinds types each value. The dump does not say which of several variables named i is meant by i_4,
// but arithmetic has the type of its operands.
func (p *parser) inferKinds() {
	for _, s := range p.statements {
		for _, name := range append([]string{s.result}, s.operands...) {
			if parts := ssaName.FindStringSubmatch(name); parts != nil && p.kinds[name] == unknown {
				p.kinds[name] = cmp.Or(p.declared[name], p.declared[cmp.Or(parts[1], name)])
			}
		}
	}
	for changed := true; changed; {
		changed = false
		for _, s := range p.statements {
			if s.operator == opCall || s.operator == opCast || !ssaName.MatchString(s.result) {
				continue
			}
			for _, operand := range s.operands {
				if p.kinds[s.result] == unknown && p.kinds[operand] != unknown {
					p.kinds[s.result], changed = p.kinds[operand], true
				}
			}
		}
	}
}

// splitList cuts at the commas that are in no brackets.
func splitList(list string) []string {
	var items []string
	depth, start := 0, 0
	for i, c := range list {
		switch {
		case strings.ContainsRune("(<[", c):
			depth++
		case strings.ContainsRune(")>]", c) && (i == 0 || list[i-1] != '-'):
			depth--
		case c == ',' && depth == 0:
			items, start = append(items, strings.TrimSpace(list[start:i])), i+1
		}
	}
	if last := strings.TrimSpace(list[start:]); last != "" {
		items = append(items, last)
	}
	return items
}
