package recipe

import (
	"strings"

	"github.com/cclgen/cclgen/internal/program"
)

// Kind is the form of a Node.
type Kind int

// The kinds of node. A key with nothing after it has an empty Scalar.
const (
	Scalar Kind = iota
	List
	Map
)

// Node is a YAML value with its aliases and merge keys resolved. A scalar is only ever text: the
// place where it is used decides whether it is a name, a number or an expression.
type Node struct {
	Kind    Kind
	Pos     program.Pos
	Text    string
	Items   []*Node
	Entries []Entry

	weight weight
}

// weight is the size of a tree, with every alias counted in full.
type weight struct{ nodes, bytes int }

func (w *weight) add(other weight) {
	w.nodes += other.nodes
	w.bytes += other.bytes
}

// Entry is a key of a map and its value.
type Entry struct{ Key, Value *Node }

// IsEmpty reports whether nothing was written.
func (n *Node) IsEmpty() bool { return n.Kind == Scalar && n.Text == "" }

// Get returns the value of a key, or nil.
func (n *Node) Get(key string) *Node {
	for _, entry := range n.Entries {
		if entry.Key.Text == key {
			return entry.Value
		}
	}
	return nil
}

// AsList returns the items of a list, or else the node as the only item.
func (n *Node) AsList() []*Node {
	if n.Kind == List {
		return n.Items
	}
	return []*Node{n}
}

// String renders the node on one line.
func (n *Node) String() string {
	var parts []string
	switch n.Kind {
	case List:
		for _, item := range n.Items {
			parts = append(parts, item.String())
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case Map:
		for _, entry := range n.Entries {
			parts = append(parts, entry.Key.String()+": "+entry.Value.String())
		}
		return "{" + strings.Join(parts, ", ") + "}"
	case Scalar:
	}
	return strings.Join(strings.Fields(n.Text), " ")
}

// Describe names the node in an error.
func (n *Node) Describe() string {
	switch {
	case n.Kind == List:
		return "a list"
	case n.Kind == Map:
		return "a map"
	case n.IsEmpty():
		return "nothing"
	default:
		return `"` + n.String() + `"`
	}
}
