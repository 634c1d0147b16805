package recipe

import (
	"strings"

	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/token"

	"github.com/cclgen/cclgen/internal/compiler/diag"
	"github.com/cclgen/cclgen/internal/program"
)

const (
	quoteFix = `put the whole expression in quotes, as in "!(a > b)" or "max(a, b)"`

	maxShift       = 40
	maxAlignedLine = 1000
)

// converter turns the YAML library's syntax tree into Nodes.
type converter struct {
	report  *diag.Reporter
	anchors map[string]*Node
	depth   int
	weight  weight // of the nodes so far
	stopped bool   // a limit was passed
}

func position(t *token.Token) program.Pos {
	if t == nil || t.Position == nil {
		return start
	}
	return program.Pos{Line: t.Position.Line, Column: t.Position.Column}
}

// convert returns the Node of n. An absent value is placed at near.
func (c *converter) convert(n ast.Node, near program.Pos) *Node {
	if n == nil || c.stopped {
		return &Node{Pos: near}
	}
	c.depth++
	defer func() { c.depth-- }()
	if c.depth > maxNesting {
		c.stopped = true
		tooDeep(c.report, position(n.GetToken()))
		return &Node{Pos: near}
	}
	before := c.weight
	node := c.convertKind(n, near)
	if node.weight.nodes == 0 {
		c.weight.add(weight{1, len(node.Text)})
		node.weight = weight{c.weight.nodes - before.nodes, c.weight.bytes - before.bytes}
	}
	return node
}

func (c *converter) convertKind(n ast.Node, near program.Pos) *Node {
	pos := position(n.GetToken())
	switch n := n.(type) {
	case *ast.MappingNode:
		if !n.IsFlowStyle && len(n.Values) > 0 {
			pos = position(n.Values[0].Key.GetToken())
		}
		return c.mapping(pos, n.Values, n.IsFlowStyle)
	case *ast.MappingValueNode:
		return c.mapping(position(n.Key.GetToken()), []*ast.MappingValueNode{n}, false)
	case *ast.MappingKeyNode:
		return c.convert(n.Value, pos)
	case *ast.SequenceNode:
		list := &Node{Kind: List, Pos: pos}
		for _, item := range n.Values {
			list.Items = append(list.Items, c.convert(item, pos))
		}
		return list
	case *ast.AnchorNode:
		node := c.convert(n.Value, pos)
		c.anchors[n.Name.GetToken().Value] = node
		return node
	case *ast.AliasNode:
		return c.alias(n.Value.GetToken().Value, pos)
	case *ast.TagNode:
		if standardTag.MatchString(n.Start.Value) {
			return c.convert(n.Value, pos)
		}
		return &Node{Pos: pos} // checkTokens has reported it
	case *ast.LiteralNode:
		return &Node{Pos: pos, Text: n.Value.Value}
	}
	if n.GetToken().Type == token.ImplicitNullType {
		return &Node{Pos: near}
	}
	return c.scalar(n.GetToken())
}

// scalar corrects the library's column, which tabs and trailing spaces shift, to the nearest place
// on the line where the text starts.
func (c *converter) scalar(t *token.Token) *Node {
	node := &Node{Pos: position(t), Text: t.Value}
	line := c.report.Line(node.Pos.Line)
	words := strings.Fields(t.Value)
	quoted := t.Type == token.SingleQuoteType || t.Type == token.DoubleQuoteType
	if quoted || len(words) == 0 || len(line) > maxAlignedLine {
		return node
	}
	runes := []rune(line)
	for _, lead := range []string{t.Value, words[0]} {
		for shift := range maxShift {
			for _, i := range []int{node.Pos.Column - 1 + shift, node.Pos.Column - 1 - shift} {
				if i >= 0 && i < len(runes) && strings.HasPrefix(string(runes[i:]), lead) {
					node.Pos.Column = i + 1
					return node
				}
			}
		}
	}
	return node
}

func (c *converter) alias(name string, pos program.Pos) *Node {
	node, ok := c.anchors[name]
	if !ok {
		c.report.Errorf(pos, "alias *%s has no anchor before it", name).Fix("mark an earlier value with &%s", name)
		return &Node{Pos: pos}
	}
	switch c.weight.add(node.weight); {
	case c.weight.nodes > maxNodes:
		c.stopped = true
		c.report.Errorf(pos, "aliases expand to more than %d values", maxNodes).Fix("use fewer aliases")
	case c.weight.bytes > MaxBytes:
		c.stopped = true
		c.report.Errorf(pos, "aliases expand to more than %d KiB of text", MaxBytes>>10).Fix("use fewer aliases")
	}
	return node
}

func (c *converter) mapping(pos program.Pos, pairs []*ast.MappingValueNode, flow bool) *Node {
	node := &Node{Kind: Map, Pos: pos}
	seen := map[string]*Node{}
	var merged []Entry
	for _, pair := range pairs {
		key := c.convert(pair.Key, pos)
		value := c.convert(pair.Value, key.Pos)
		switch first := seen[key.Text]; {
		case c.stopped:
			return node
		case pair.Key.IsMergeKey():
			merged = append(merged, c.merge(value)...)
		case key.Kind != Scalar:
			c.report.Errorf(key.Pos, "a key must be a name, not %s", key.Describe()).Fix("write name: value")
		case flow && cutAtComma(value, c.report.Line(value.Pos.Line)):
			c.report.Errorf(value.Pos, "inside { }, YAML ends this expression at its first comma").Fix(quoteFix)
			return node
		case first != nil:
			c.report.Errorf(key.Pos, "duplicate key %q: it is already on line %d", key.Text, first.Pos.Line).
				Fix("remove or rename one of them")
		default:
			seen[key.Text] = key
			node.Entries = append(node.Entries, Entry{key, value})
		}
	}
	for _, entry := range merged {
		if seen[entry.Key.Text] == nil {
			seen[entry.Key.Text] = entry.Key
			node.Entries = append(node.Entries, entry)
		}
	}
	return node
}

// cutAtComma reports whether a scalar stops at a comma with a parenthesis still open.
func cutAtComma(value *Node, line string) bool {
	return strings.Count(value.Text, "(") > strings.Count(value.Text, ")") && strings.Contains(line, value.Text+",")
}

// merge returns the entries that a merge key brings in, the earlier maps first.
func (c *converter) merge(value *Node) []Entry {
	var entries []Entry
	for _, source := range value.AsList() {
		if source.Kind != Map && !source.IsEmpty() {
			c.report.Errorf(source.Pos, "<< merges maps, not %s", source.Describe()).Fix("write <<: *anchor")
		}
		entries = append(entries, source.Entries...)
	}
	return entries
}
