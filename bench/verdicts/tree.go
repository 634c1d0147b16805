package main

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/cclgen/cclgen/internal/compiler/recipe"
)

// The functions here edit a recipe's syntax tree by copying, and write it out again.

// tree parses a recipe that has been checked.
func (r *subject) tree() recipe.Recipe {
	tree, _ := recipe.Parse(r.argument, r.text)
	return *tree
}

func scalar(text string) *recipe.Node { return &recipe.Node{Text: text} }

// mapOf takes keys and values in turn.
func mapOf(words ...string) *recipe.Node {
	node := &recipe.Node{Kind: recipe.Map}
	for pair := range slices.Chunk(words, 2) {
		node = withKey(node, pair[0], pair[1])
	}
	return node
}

// withEntry replaces or adds an entry. A nil value removes it.
func withEntry(entries []recipe.Entry, key string, value *recipe.Node) []recipe.Entry {
	entries = slices.Clone(entries)
	at := slices.IndexFunc(entries, func(e recipe.Entry) bool { return e.Key.Text == key })
	switch {
	case at < 0 && value != nil:
		return append(entries, recipe.Entry{Key: scalar(key), Value: value})
	case at < 0:
	case value == nil:
		return slices.Delete(entries, at, at+1)
	default:
		entries[at].Value = value
	}
	return entries
}

func withNode(node *recipe.Node, key string, value *recipe.Node) *recipe.Node {
	return &recipe.Node{Kind: recipe.Map, Entries: withEntry(node.Entries, key, value)}
}

func withKey(node *recipe.Node, key, text string) *recipe.Node {
	return withNode(node, key, scalar(text))
}

func listOf(items ...string) *recipe.Node {
	node := &recipe.Node{Kind: recipe.List}
	for _, item := range items {
		node.Items = append(node.Items, scalar(item))
	}
	return node
}

// render writes the sections that an export depends on.
func render(r recipe.Recipe) []byte {
	text := fmt.Appendf(nil, "cclgen: 1\nname: %s\n", r.Name)
	section := func(name string, entries []recipe.Entry) {
		if len(entries) > 0 {
			text = fmt.Appendf(text, "%s:\n", name)
		}
		for _, entry := range entries {
			text = fmt.Appendf(text, "  %s: %s\n", entry.Key.Text, flow(entry.Value))
		}
	}
	section("sizes", r.Sizes)
	section("fixed", r.Fixed)
	section("mesh", r.Mesh)
	section("params", r.Params)
	section("inputs", r.Inputs)
	section("outputs", r.Outputs)
	section("steps", r.Steps)
	return text
}

var plainWord = regexp.MustCompile(`^[\w.]+$`)

func flow(node *recipe.Node) string {
	var parts []string
	for _, item := range node.Items {
		parts = append(parts, flow(item))
	}
	for _, entry := range node.Entries {
		parts = append(parts, entry.Key.Text+": "+flow(entry.Value))
	}
	switch {
	case node.Kind == recipe.List:
		return "[" + strings.Join(parts, ", ") + "]"
	case node.Kind == recipe.Map:
		return "{" + strings.Join(parts, ", ") + "}"
	case plainWord.MatchString(node.Text):
		return node.Text
	}
	return strconv.Quote(node.Text)
}
