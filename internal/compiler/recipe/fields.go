package recipe

import (
	"slices"

	"github.com/cclgen/cclgen/internal/compiler/diag"
)

// Keys is the keys that a map may have.
type Keys struct {
	Known []string

	// Foreign holds the fix for keys that users bring from elsewhere.
	Foreign map[string]string
}

// Fields is a map whose keys have been checked.
type Fields struct {
	// Stray is set where a key is neither known nor close to a known one.
	Stray bool

	node    *Node
	what    string
	report  *diag.Reporter
	misread map[string]*Node // values under the key that their misspelt key is close to
}

// Read reports every key of node that is not known. what names the map in errors.
func (k Keys) Read(node *Node, what string, report *diag.Reporter) *Fields {
	f := &Fields{node: node, what: what, report: report, misread: map[string]*Node{}}
	unused := slices.DeleteFunc(slices.Clone(k.Known), func(key string) bool { return node.Get(key) != nil })
	for i, entry := range node.Entries {
		key := entry.Key.Text
		if slices.Contains(k.Known, key) {
			continue
		}
		e := report.Errorf(entry.Key.Pos, "unknown key %q in %s", key, what)
		if fix, ok := k.Foreign[key]; ok {
			e.Fix("%s", fix)
		} else if i > 0 && entry.Value.IsEmpty() && node.Entries[i-1].Value.Kind == Scalar &&
			entry.Key.Pos.Line == node.Entries[i-1].Key.Pos.Line {
			previous := node.Entries[i-1]
			e.Fix("if it belongs to %s, put the list in brackets: %[1]s: [%s, %s]", previous.Key.Text, previous.Value.Text, key)
			f.Stray = true
		} else if near := diag.Near(key, unused); near != "" {
			e.Suggest(key, unused)
			f.misread[near] = entry.Value
		} else {
			e.Suggest(key, k.Known)
			f.Stray = true
		}
	}
	return f
}

// Get returns the value of a key, or nil. A misspelt key stands in for the right one, so that one
// slip gives one error.
func (f *Fields) Get(key string) *Node {
	if node := f.node.Get(key); node != nil {
		return node
	}
	return f.misread[key]
}

// Need is Get for a required key. example shows the key with a value.
func (f *Fields) Need(key, example string) *Node {
	node := f.Get(key)
	if node == nil {
		f.report.Errorf(f.node.Pos, "%s needs the key %q", f.what, key).Fix("add it, as in %s", example)
	}
	return node
}
