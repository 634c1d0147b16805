package gpu

import (
	"slices"
	"strings"
)

const lineWidth = 110

// plain makes a user's text safe inside a C++ comment or string: printable ASCII with nothing that
// ends either, continues a line or forms a trigraph.
func plain(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '"':
			return '\''
		case r == '\n' || r == '\r' || r == '\t':
			return ' '
		case r < ' ' || r > '~' || r == '\\' || r == '?':
			return '.'
		}
		return r
	}, text)
}

// commentLines returns text as line comments.
func commentLines(text string) string {
	lines := []string{"//"}
	for _, word := range strings.Fields(plain(text)) {
		if last := lines[len(lines)-1]; last != "//" && len(last)+len(word) >= lineWidth-10 {
			lines = append(lines, "//")
		}
		lines[len(lines)-1] += " " + word
	}
	return strings.Join(lines, "\n")
}

// tidy lets templates ignore blank lines and widths: it drops needless blank lines and wraps long ones.
func tidy(source string) string {
	var out []string
	for line := range strings.SplitSeq(source, "\n") {
		line = strings.TrimRight(line, " ")
		last := len(out) - 1
		if line == "" && (last < 0 || out[last] == "" || strings.HasSuffix(out[last], "{") && !strings.HasPrefix(out[last], "namespace")) {
			continue
		}
		if closer := strings.TrimSpace(line); (closer == "}" || closer == "};") && last >= 0 && out[last] == "" {
			out = out[:last]
		}
		out = append(out, wrap(line)...)
	}
	return strings.Join(out, "\n") + "\n"
}

// wrap breaks a line of code at the least nested separator or operator that fills most of the width.
func wrap(line string) []string {
	code := strings.TrimLeft(line, " ")
	if strings.ContainsAny(line, `"#\`) || strings.Contains(line, "//") {
		return []string{line}
	}
	indent := line[:len(line)-len(code)] + "    "
	var lines []string
	for len(line) > lineWidth {
		at := breakPoint(line, len(indent)+lineWidth/3)
		if at < 0 {
			break
		}
		lines = append(lines, line[:at])
		line = indent + line[at+1:]
	}
	return append(lines, line)
}

func breakPoint(line string, from int) int {
	best, bestCost, depth := -1, 0, 0
	for i := 1; i < lineWidth; i++ {
		switch line[i] {
		case '(', '[', '{':
			depth++
		case ')', ']', '}':
			depth--
		case ' ':
			kind := strings.IndexByte(";,+*", line[i-1])
			if cost := depth*4 + kind; kind >= 0 && i >= from && (kind <= 1 || line[i-2] == ' ') && (best < 0 || cost <= bestCost) {
				best, bestCost = i, cost
			}
		}
	}
	return best
}

// product and sum join index arithmetic, leaving out what changes nothing.
func product(factors ...string) string {
	if slices.Contains(factors, "0") {
		return "0"
	}
	factors = slices.DeleteFunc(slices.Clone(factors), func(f string) bool { return f == "1" })
	switch len(factors) {
	case 0:
		return "1"
	case 1:
		return factors[0]
	}
	for i, factor := range factors {
		if hasOperator(factor, "+-") {
			factors[i] = "(" + factor + ")"
		}
	}
	return strings.Join(factors, " * ")
}

func sum(terms ...string) string {
	terms = slices.DeleteFunc(slices.Clone(terms), func(t string) bool { return t == "0" })
	if len(terms) == 0 {
		return "0"
	}
	return strings.Join(terms, " + ")
}

// grouped parenthesises an expression that has an operator outside brackets.
func grouped(text string) string {
	if hasOperator(text, "+-*/%<>=!&|?") || strings.HasPrefix(text, "-") {
		return "(" + text + ")"
	}
	return text
}

// hasOperator relies on the emitter putting a space before each binary operator.
func hasOperator(text, operators string) bool {
	depth := 0
	for i := range len(text) {
		switch c := text[i]; {
		case c == '(' || c == '[':
			depth++
		case c == ')' || c == ']':
			depth--
		case depth == 0 && i > 0 && text[i-1] == ' ' && strings.IndexByte(operators, c) >= 0:
			return true
		}
	}
	return false
}
