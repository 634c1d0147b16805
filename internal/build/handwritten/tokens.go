package handwritten

import (
	"regexp"
	"strconv"
	"strings"
)

// A token is a name, a literal, ::, -> or any other single character. So <<< is three.
type token struct {
	gap     string // the spaces, comments and directives before it
	text    string
	emit    string // what the translation puts in its place
	partner int    // the index of a bracket's other half, or -1
}

type tokens []token

// split cuts preprocessed C++ into tokens. The last has no text, and holds the final gap.
func split(source string) tokens {
	var list tokens
	var open []int
	for at := 0; ; {
		start := skipGap(source, at)
		end := start + tokenLength(source[start:])
		next := token{gap: source[at:start], text: source[start:end], emit: source[start:end], partner: -1}
		switch next.text {
		case "":
			return append(list, next)
		case "(", "[", "{":
			open = append(open, len(list))
		case ")", "]", "}":
			if last := len(open) - 1; last >= 0 && strings.Contains("() [] {}", list[open[last]].text+next.text) {
				next.partner, list[open[last]].partner = open[last], len(list)
				open = open[:last]
			}
		}
		list, at = append(list, next), end
	}
}

func skipGap(source string, at int) int {
	for at < len(source) {
		switch rest := source[at:]; {
		case rest[0] <= ' ':
			at++
		case rest[0] == '#' && (at == 0 || source[at-1] == '\n'), strings.HasPrefix(rest, "//"):
			at += lengthThrough(rest, 1, "\n")
		case strings.HasPrefix(rest, "/*"):
			at += lengthThrough(rest, 2, "*/")
		default:
			return at
		}
	}
	return at
}

// lengthThrough measures text up to the end of the first closer at or after from, or else all of it.
func lengthThrough(text string, from int, closer string) int {
	if i := strings.Index(text[from:], closer); i >= 0 {
		return from + i + len(closer)
	}
	return len(text)
}

var rawString = regexp.MustCompile(`^(?:u8|[uUL])?R"([^ ()\\\n]{0,16})\(`)

func tokenLength(text string) int {
	switch {
	case text == "":
		return 0
	case text[0] == '"' || text[0] == '\'':
		n := 1
		for ; n < len(text) && text[n] != text[0] && text[n] != '\n'; n++ {
			if text[n] == '\\' {
				n++
			}
		}
		return min(n+1, len(text))
	case isWordByte(text[0]):
		n := 1
		for n < len(text) && (isWordByte(text[n]) || isDigit(text[0]) && (text[n] == '\'' || text[n] == '.')) {
			n++
		}
		if strings.HasPrefix(text[n:], `"`) {
			if match := rawString.FindStringSubmatch(text); match != nil {
				return lengthThrough(text, len(match[0]), ")"+match[1]+`"`)
			}
		}
		return n
	case strings.HasPrefix(text, "::"), strings.HasPrefix(text, "->"):
		return 2
	}
	return 1
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isWordByte(c byte) bool {
	return isDigit(c) || 'a' <= c|0x20 && c|0x20 <= 'z' || c == '_' || c == '$' || c >= 0x80
}

// text is "" outside the source.
func (t tokens) text(i int) string {
	if i < 0 || i >= len(t) {
		return ""
	}
	return t[i].text
}

// are says whether the tokens from i on have these texts.
func (t tokens) are(i int, texts ...string) bool {
	for n, text := range texts {
		if t.text(i+n) != text {
			return false
		}
	}
	return true
}

func (t tokens) isName(i int) bool {
	text := t.text(i)
	return text != "" && isWordByte(text[0]) && !isDigit(text[0]) && !strings.Contains(text, `"`)
}

// opens says whether token i is this opening bracket, and is closed.
func (t tokens) opens(i int, bracket string) bool { return t.text(i) == bracket && t[i].partner > i }

// next steps over a token, or over all that it opens.
func (t tokens) next(i int) int { return max(i, t[i].partner) + 1 }

// oneLine joins the tokens from first to last.
func (t tokens) oneLine(first, last int) string {
	var line strings.Builder
	for i := first; i <= last; i++ {
		if i > first && t[i].gap != "" {
			line.WriteByte(' ')
		}
		line.WriteString(t[i].text)
	}
	return line.String()
}

// erase drops the tokens from first to last, but not the lines between them.
func (t tokens) erase(first, last int) {
	for i := first; i <= last; i++ {
		t[i].emit = strings.Repeat(" ", len(t[i].text))
	}
}

func (t tokens) String() string {
	var out strings.Builder
	for _, token := range t {
		out.WriteString(token.gap)
		out.WriteString(token.emit)
	}
	return out.String()
}

var lineMarker = regexp.MustCompile(`^# (\d+) ("(?:[^"\\]|\\.)*")`)

// position gives the file and line that the preprocessor's markers put token i at.
func (t tokens) position(i int) (file string, line int) {
	var before strings.Builder
	for _, token := range t[:i] {
		before.WriteString(token.gap + token.text)
	}
	for _, text := range strings.Split(before.String()+t[i].gap, "\n") {
		line++
		if match := lineMarker.FindStringSubmatch(text); match != nil {
			number, _ := strconv.Atoi(match[1])
			file, _ = strconv.Unquote(match[2])
			line = number - 1
		}
	}
	return file, line
}
