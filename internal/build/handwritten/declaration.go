package handwritten

import "slices"

// A declaration holds indices of tokens, with -1 for a part that it lacks.
type declaration struct {
	start, end int
	parameters int   // a function's (
	body       int   // a function's {
	names      []int // of variables
}

// A bracket after one of these opens no list of parameters.
var specifiers = []string{"__attribute__", "__launch_bounds__", "alignas", "decltype", "__typeof__", "noexcept", "throw"}

// declaration reads the declaration, or the lambda, that a qualifier is part of.
func (t tokens) declaration(qualifier int) declaration {
	d := declaration{start: t.statementStart(qualifier), parameters: -1, body: -1}
	name, angles, inValue := -1, 0, false
	for d.end = qualifier + 1; !t.endsStatement(d.end); d.end = t.next(d.end) {
		switch i, text := d.end, t.text(d.end); {
		case t.opens(i, "{") && !inValue && (d.parameters >= 0 || t.text(qualifier-1) == "]"):
			d.body = i
			return d
		case text == "," && angles <= 0 && d.parameters < 0:
			d.addName(name)
			name, inValue = -1, false
		case text == "<" && t.isName(i-1) && t.text(i-1) != "operator":
			angles++
		case text == ">" && angles > 0:
			angles--
		case inValue, slices.Contains(specifiers, text), slices.Contains(specifiers, t.text(i-1)):
		case text == "=" && angles == 0 && t.find(qualifier, i, "operator") < 0:
			inValue = true
		case t.opens(i, "(") && t.text(i+1) == "*" && t.isName(i+2): // a pointer to a function
			name, inValue = i+2, true
		case t.opens(i, "(") && angles == 0 && d.parameters < 0:
			d.parameters = i
		case t.isName(i) && angles == 0:
			name = i
		}
	}
	d.addName(name)
	return d
}

func (d *declaration) addName(name int) {
	if name >= 0 {
		d.names = append(d.names, name)
	}
}

func (t tokens) statementStart(i int) int {
	for !slices.Contains([]string{"", ";", "{", "}"}, t.text(i-1)) {
		i--
	}
	return i
}

// find gives the first token from start to before end that has a text, or -1.
func (t tokens) find(start, end int, text string) int {
	for i := start; i < end; i++ {
		if t[i].text == text {
			return i
		}
	}
	return -1
}
