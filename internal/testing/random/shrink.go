package random

import (
	"maps"
	"slices"
	"strings"
)

// Simpler returns recipes that are a little smaller than r, the boldest cuts first. A few may be ill-typed.
func (r *Recipe) Simpler() []*Recipe {
	var all []*Recipe
	seen := map[string]bool{r.String(): true}
	propose := func(change func(c *Recipe)) {
		c := r.clone()
		change(c)
		c.prune()
		if text := c.String(); len(c.outputs) > 0 && !seen[text] {
			all, seen[text] = append(all, c), true
		}
	}
	for _, s := range r.steps {
		if isDeclarable(s) && (len(r.outputs) > 1 || r.outputs[0].name != s.name) {
			propose(func(c *Recipe) { c.outputs = s.results })
		}
	}
	for i, output := range r.outputs {
		propose(func(c *Recipe) { c.outputs = []tensor{output} })
		propose(func(c *Recipe) { c.outputs = slices.Delete(c.outputs, i, i+1) })
	}
	for i, s := range slices.Backward(r.steps) {
		if isDeclarable(s) && !slices.ContainsFunc(r.outputs, func(t tensor) bool { return t.name == s.name }) {
			propose(func(c *Recipe) { c.inputs, c.steps = append(c.inputs, s.results[0]), slices.Delete(c.steps, i, i+1) })
		}
	}
	for i, s := range r.steps {
		for j := range s.options {
			propose(func(c *Recipe) { c.steps[i].options = slices.Delete(slices.Clone(s.options), j, j+1) })
		}
	}
	return all
}

// isDeclarable reports whether a step's result could be an input or an output.
func isDeclarable(s step) bool { return len(s.results) == 1 && s.results[0].rows == nil }

// prune drops the steps, inputs and sizes that no output needs.
func (r *Recipe) prune() {
	var used strings.Builder
	for _, t := range r.outputs {
		used.WriteString(t.name + " " + r.declaration(t))
	}
	r.steps = needed(r.steps, &used, func(s step) entry { return entry{s.name, s.text()} })
	r.inputs = needed(r.inputs, &used, func(t tensor) entry { return entry{t.name, r.declaration(t)} })
	r.sizes = needed(r.sizes, &used, func(e entry) entry { return e })
}

// needed keeps the items that used mentions, and adds their text to it. An item mentions only earlier ones.
func needed[T any](items []T, used *strings.Builder, describe func(T) entry) []T {
	for i, item := range slices.Backward(items) {
		if e := describe(item); mentions(used.String(), e.key) {
			used.WriteString(" " + e.text + " ")
		} else {
			items = slices.Delete(items, i, i+1)
		}
	}
	return items
}

// Simpler returns runs that are a little smaller than r. The program may refuse some.
func (r Run) Simpler() []Run {
	var all []Run
	for _, name := range slices.Sorted(maps.Keys(r.Blocks)) {
		c := Run{r.Ranks, r.Sizes, maps.Clone(r.Blocks)}
		delete(c.Blocks, name)
		all = append(all, c)
	}
	for ranks := 1; ranks < r.Ranks; ranks++ {
		all = append(all, Run{ranks, r.Sizes, r.Blocks})
	}
	for _, name := range slices.Sorted(maps.Keys(r.Sizes)) {
		for _, size := range slices.Compact([]int64{1, r.Sizes[name] / 2, r.Sizes[name] - 1}) {
			if 0 < size && size < r.Sizes[name] {
				c := Run{r.Ranks, maps.Clone(r.Sizes), r.Blocks}
				c.Sizes[name] = size
				all = append(all, c)
			}
		}
	}
	return all
}
