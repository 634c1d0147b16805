package recipe

import (
	"cmp"
	"slices"

	"github.com/cclgen/cclgen/internal/compiler/diag"
)

// Key declares a key of a map, for the checker, the schema and the reference alike.
type Key struct {
	Name     string
	Holds    Form
	Required string // the key with a value, as an example, if a recipe must give it
	Default  string // what an optional key stands for when it is left out, as a recipe would write it
	Help     string
}

// Keys is the keys that a map may have.
type Keys []Key

// Names lists the keys' names.
func (k Keys) Names() (names []string) {
	for _, key := range k {
		names = append(names, key.Name)
	}
	return names
}

// Fields is a map whose keys have been checked.
type Fields struct {
	// Stray is set where a key is neither known nor close to a known one.
	Stray bool

	keys    Keys
	node    *Node
	misread map[string]*Node // values under the key that their misspelt key is close to
}

// Read reports every key of node that is not known, and every required one that it lacks. what names the map in
// errors, and fixes holds the fix for keys that users bring from elsewhere.
func (k Keys) Read(node *Node, what string, fixes map[string]string, report *diag.Reporter) *Fields {
	f, known := &Fields{keys: k, node: node, misread: map[string]*Node{}}, k.Names()
	unused := slices.DeleteFunc(k.Names(), func(key string) bool { return node.Get(key) != nil })
	for i, entry := range node.Entries {
		key := entry.Key.Text
		if slices.Contains(known, key) {
			continue
		}
		e := report.Errorf(entry.Key.Pos, "unknown key %q in %s", key, what)
		if fix, ok := fixes[key]; ok {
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
			e.Suggest(key, known)
			f.Stray = true
		}
	}
	for _, key := range k {
		if key.Required != "" && f.Get(key.Name) == nil {
			report.Errorf(node.Pos, "%s needs the key %q", what, key.Name).Fix("add it, as in %s", key.Required)
		}
	}
	return f
}

// Key returns the declaration of a key. To ask for another is a bug, which no recipe can cause.
func (f *Fields) Key(name string) Key {
	at := slices.IndexFunc(f.keys, func(key Key) bool { return key.Name == name })
	if at < 0 {
		panic("the checker reads the key " + name + ", which it does not declare")
	}
	return f.keys[at]
}

// Get returns the value of a key, or nil. A misspelt key stands in for the right one, so that one
// slip gives one error.
func (f *Fields) Get(key string) *Node {
	return cmp.Or(f.node.Get(f.Key(key).Name), f.misread[key])
}

// OrDefault is Get, but a key that is left out has its default, if it has one.
func (f *Fields) OrDefault(key string) *Node {
	if text := f.Key(key).Default; text != "" && f.Get(key) == nil {
		return &Node{Pos: f.node.Pos, Text: text}
	}
	return f.Get(key)
}
