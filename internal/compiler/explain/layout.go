package explain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cclgen/cclgen/internal/compiler/ir"
	"github.com/cclgen/cclgen/internal/program"
)

func describeLayout(layout program.Layout, binding *program.Binding) string {
	var parts []string
	for _, split := range layout.Splits {
		parts = append(parts, "split on "+split.Axis+ir.Across(split.Dim))
	}
	for _, partial := range layout.Partials {
		parts = append(parts, "partial "+string(partial.Reduce)+ir.Across(partial.Dim))
	}
	for _, root := range layout.Roots {
		parts = append(parts, fmt.Sprintf("on root %d%s", binding.RootAt(root), ir.Across(root.Dim)))
	}
	if layout.Rows != nil {
		parts = append(parts, "rows, among "+layout.Rows.Among+ir.Across(layout.Rows.Dim))
	}
	if parts == nil {
		return "whole"
	}
	return strings.Join(parts, ", ")
}

func unusualBlocks(p *program.Program, binding *program.Binding) map[string][]int64 {
	blocks, names := map[string][]int64{}, p.SettableBlocks()
	for i, split := range p.Splits() {
		starts := binding.Blocks[split]
		if slices.Equal(starts, program.Deal(binding.Sizes[split.Axis], len(starts)-1)) {
			continue
		}
		for at, end := range starts[1:] {
			blocks[names[i]] = append(blocks[names[i]], end-starts[at])
		}
	}
	return blocks
}
