package main

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"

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

func withKey(node *recipe.Node, key, text string) *recipe.Node {
	return node.With(key, scalar(text))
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
			text = fmt.Appendf(text, "  %s: %s\n", entry.Key.Text, entry.Value.Format(quoted))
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

func quoted(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return strconv.Quote(text)
}
