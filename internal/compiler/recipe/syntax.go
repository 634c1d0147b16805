package recipe

import (
	"errors"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"

	"github.com/cclgen/cclgen/internal/compiler/diag"
	"github.com/cclgen/cclgen/internal/program"
)

// MaxBytes is the size of the largest recipe.
const MaxBytes = 256 << 10

const (
	maxNesting  = 32
	maxNodes    = 50_000
	maxKeyBytes = 256
)

var (
	start      = program.Pos{Line: 1, Column: 1}
	idleIndent = regexp.MustCompile(`(?m)^[ \t]+(#|$)`)
	whitespace = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u00a0", " ", "\u202f", " ")
)

// normalize drops a byte order mark, makes plain spaces of those that web pages use, and makes every
// line end in "\n". The lexer would lose a tag at the end of an unfinished last line.
func normalize(data []byte) string {
	text := whitespace.Replace(strings.TrimPrefix(string(data), "\ufeff"))
	// YAML allows tabs on a line that is blank or a comment, but the lexer does not.
	text = idleIndent.ReplaceAllStringFunc(text, func(indent string) string { return strings.ReplaceAll(indent, "\t", " ") })
	return strings.TrimSuffix(text, "\n") + "\n"
}

// parseYAML returns the one document in text, or nil once it has reported why there is none.
func parseYAML(text string, report *diag.Reporter) (root *Node) {
	defer func() {
		if cause := recover(); cause != nil {
			report.Errorf(start, "the YAML parser failed on this file: %v", cause).
				Fix("check its brackets, quotes and indentation")
			root = nil
		}
	}()
	if !checkCharacters(report) {
		return nil
	}
	tokens := lexer.Tokenize(text)
	if !checkTokens(tokens, report) {
		return nil
	}
	file, err := parser.Parse(tokens, 0, parser.AllowDuplicateMapKey())
	if err != nil {
		explainSyntax(err, report)
		return nil
	}
	c := converter{report: report, anchors: map[string]*Node{}}
	for _, doc := range file.Docs {
		if _, directive := doc.Body.(*ast.DirectiveNode); directive || doc.Body == nil {
			continue
		}
		node := c.convert(doc.Body, start)
		if root != nil {
			report.Errorf(node.Pos, "a second YAML document starts here").Fix("keep one recipe in each file")
			break
		}
		root = node
	}
	if root == nil {
		report.Errorf(start, "the recipe is empty").Fix(outlineFix)
	}
	if report.Count() > 0 {
		return nil
	}
	return root
}

func checkCharacters(report *diag.Reporter) bool {
	for n := 1; n <= report.Lines(); n++ {
		line, column := report.Line(n), 0
		for i, r := range line {
			column++
			invalid := r == utf8.RuneError && !strings.HasPrefix(line[i:], string(utf8.RuneError))
			if invalid || unicode.IsControl(r) && r != '\t' {
				report.Errorf(program.Pos{Line: n, Column: column}, "byte 0x%02x is not UTF-8 text", line[i]).
					Fix("a recipe is a YAML file saved as UTF-8")
				return false
			}
		}
	}
	return true
}

// checkTokens refuses tags, which are expressions that start with "!", keys behind a tab, and nesting
// that would cost the parser too much.
func checkTokens(tokens token.Tokens, report *diag.Reporter) bool {
	brackets, dashes, tagLine := 0, 0, 0
	for _, t := range tokens {
		pos := position(t)
		switch t.Type {
		case token.SequenceStartType, token.MappingStartType:
			brackets++
		case token.SequenceEndType, token.MappingEndType:
			brackets = max(brackets-1, 0)
		case token.MappingValueType:
			// The parser copies the path of keys into every node below them.
			if t.Prev != nil && len(t.Prev.Value) > maxKeyBytes {
				report.Errorf(position(t.Prev), "this key is longer than %d bytes", maxKeyBytes).Fix("use a short name")
				return false
			}
			// The parser takes some keys behind a tab, at a depth that an editor does not show.
			if brackets == 0 && refuseTab(pos.Line, report) {
				return false
			}
		case token.TagType:
			if !standardTag.MatchString(t.Value) && pos.Line != tagLine {
				tagLine = pos.Line
				report.Errorf(pos, "YAML reads a value that starts with ! as a tag").Fix(quoteFix)
			}
		}
		if dashes++; t.Type != token.SequenceEntryType && t.Type != token.MappingKeyType {
			dashes = 0
		}
		if brackets+dashes > maxNesting {
			tooDeep(report, pos)
			return false
		}
	}
	if len(tokens) > maxNodes {
		report.Errorf(position(tokens[maxNodes]), "the recipe has more than %d YAML tokens", maxNodes).
			Fix("divide it into several recipes")
	}
	return report.Count() == 0
}

func tooDeep(report *diag.Reporter, pos program.Pos) {
	report.Errorf(pos, "the YAML is nested more than %d deep", maxNesting).Fix("check for a missing ] or }")
}

var (
	standardTag = regexp.MustCompile(`^!!(str|int|float|bool|map|seq)$`)
	oddValue    = regexp.MustCompile(`:\s+(- |[!*&%@|>]\s*[^\s+-])`)
	twoColons   = regexp.MustCompile(`^[^{]*: [^{]*: `)
	callInFlow  = regexp.MustCompile(`\{.*\([^)]*,`)
)

// refuseTab reports a line that a tab indents, and whether this is one.
func refuseTab(line int, report *diag.Reporter) bool {
	text := report.Line(line)
	spaces := len(text) - len(strings.TrimLeft(text, " "))
	if !strings.HasPrefix(text[spaces:], "\t") {
		return false
	}
	report.Errorf(program.Pos{Line: line, Column: spaces + 1}, "a tab indents this line, which YAML forbids").
		Fix("indent with spaces")
	return true
}

// explainSyntax reports a parser error in terms of what the user most likely did.
func explainSyntax(err error, report *diag.Reporter) {
	pos, cause := start, err.Error()
	var syntax interface { // yaml.Error, whose package is slow to compile and of no other use
		GetToken() *token.Token
		GetMessage() string
	}
	if errors.As(err, &syntax) {
		pos, cause = position(syntax.GetToken()), syntax.GetMessage()
	}
	for n := 1; n <= report.Lines(); n++ {
		if strings.HasPrefix(report.Line(n), "```") {
			report.Errorf(program.Pos{Line: n, Column: 1}, "a Markdown code fence is not YAML").
				Fix("delete the lines that start with ```")
			return
		}
	}
	isJSON := strings.HasPrefix(report.Line(1), "{") // where tabs are legal
	for n := pos.Line; n <= pos.Line+1 && !isJSON; n++ {
		if refuseTab(n, report) {
			return
		}
	}
	e := report.Errorf(pos, "invalid YAML: %s", cause)
	switch {
	case oddValue.MatchString(e.Line) || callInFlow.MatchString(e.Line):
		e.Fix(quoteFix)
	case twoColons.MatchString(e.Line):
		e.Fix(`put { } around a map on one line, or quotes around text that holds ": "`)
	default:
		e.Fix("check the brackets, quotes and indentation on and around this line; a colon needs a space after it")
	}
}
