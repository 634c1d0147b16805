package recipe

import (
	"slices"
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

// With returns a copy of a map in which a key has a value, or is absent if that is nil. An alias may share the original.
func (n *Node) With(key string, value *Node) *Node {
	if value != nil && value.Pos == (program.Pos{}) {
		value.Pos = n.Pos
	}
	return &Node{Kind: Map, Pos: n.Pos, Entries: WithEntry(n.Entries, key, value)}
}

// WithEntry is With for the entries of a section.
func WithEntry(entries []Entry, key string, value *Node) []Entry {
	entries = slices.Clone(entries)
	switch at := slices.IndexFunc(entries, func(e Entry) bool { return e.Key.Text == key }); {
	case value == nil:
		return slices.DeleteFunc(entries, func(e Entry) bool { return e.Key.Text == key })
	case at < 0:
		return append(entries, Entry{&Node{Pos: value.Pos, Text: key}, value})
	default:
		entries[at].Value = value
		return entries
	}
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
	return n.Format(func(text string) string { return strings.Join(strings.Fields(text), " ") })
}

// Format is String with another way to write a scalar.
func (n *Node) Format(scalar func(string) string) string {
	var parts []string
	for _, item := range n.Items {
		parts = append(parts, item.Format(scalar))
	}
	for _, entry := range n.Entries {
		parts = append(parts, entry.Key.Format(scalar)+": "+entry.Value.Format(scalar))
	}
	switch n.Kind {
	case List:
		return "[" + strings.Join(parts, ", ") + "]"
	case Map:
		return "{" + strings.Join(parts, ", ") + "}"
	case Scalar:
	}
	return scalar(n.Text)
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
