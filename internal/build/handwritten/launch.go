package handwritten

import "slices"

// startsLaunch also accepts `<< <`, as some editors write it and nvcc takes it.
func (t tokens) startsLaunch(i int) bool {
	return t.are(i, "<", "<", "<") && t[i+1].gap == "" && t.text(i-1) != "operator"
}

// launch turns `kernel<<<shape>>>(arguments)` into `(Launch(shape), kernel(arguments))`. The kernel's
// function takes the launch from there, so overloads, templates and conversions are C++'s own. What
// is malformed is left for the compiler to report.
func (t tokens) launch(open int) {
	first, arguments := t.calleeStart(open-1), t.launchArguments(open+3)
	if first < 0 || arguments < 0 {
		return
	}
	t.erase(first, open+2)
	t.erase(arguments-3, arguments-1)
	t[open].emit = "(::cclgen_kernel::Launch("
	t[arguments-1].emit = "), " + t.oneLine(first, open-1)
	t[t[arguments].partner].emit += ")"
}

// launchArguments finds the bracket after >>>, or gives -1. It takes the statement's last, since the
// shape may hold a call such as f<a<b<c>>>().
func (t tokens) launchArguments(from int) int {
	found := -1
	for i := from; !t.endsStatement(i) && !t.startsLaunch(i); i = t.next(i) {
		if t.are(i, ">", ">", ">") && t.opens(i+3, "(") {
			found = i + 3
		}
	}
	return found
}

func (t tokens) endsStatement(i int) bool {
	return slices.Contains([]string{"", ";", ")", "]", "}"}, t.text(i))
}

// calleeStart finds the first token of the postfix expression that ends at last, or gives -1.
func (t tokens) calleeStart(last int) int {
	for i := last; t.endsOperand(i); {
		switch t.text(i) {
		case ">":
			i = t.templateStart(i) - 1
		case ")", "]":
			if i = t[i].partner - 1; !t.endsOperand(i) {
				return i + 1
			}
		default:
			if t.text(i-1) == "template" {
				i--
			}
			switch joint := t.text(i - 1); {
			case joint == "::" && (t.text(i-2) == ")" || !t.endsOperand(i-2)):
				return i - 1
			case joint != "::" && joint != "." && joint != "->":
				return i
			}
			i -= 2
		}
	}
	return -1
}

var statementWords = []string{"if", "constexpr", "else", "for", "while", "do", "switch", "return"}

func (t tokens) endsOperand(i int) bool {
	switch t.text(i) {
	case ">":
		return true
	case "]":
		return t[i].partner >= 0 && t.text(t[i].partner+1) != "[" // else an attribute
	case ")":
		before := t.text(t[i].partner - 1)
		isCondition := slices.Contains([]string{"if", "constexpr", "for", "while", "switch"}, before)
		return t[i].partner >= 0 && !isCondition && !t.are(i-2, "(", "void")
	}
	return t.isName(i) && !slices.Contains(statementWords, t.text(i))
}

// templateStart finds the < that the > at last closes, or gives -1.
func (t tokens) templateStart(last int) int {
	depth := 0
	for i := last; i >= 0 && t.text(i) != ";"; i-- {
		switch {
		case t[i].partner > i:
			return -1
		case t[i].partner >= 0:
			i = t[i].partner
		case t.are(i-1, "<", "<"): // a shift
			i--
		case t.are(i, "<", "="), i < last && t.are(i, ">", "="):
		case t.text(i) == ">":
			depth++
		case t.text(i) == "<":
			if depth--; depth == 0 {
				return i
			}
		}
	}
	return -1
}
