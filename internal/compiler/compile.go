// Package compiler runs the passes that lead from a checked program to a plan that can be printed.
package compiler

import (
	"fmt"

	"github.com/cclgen/cclgen/internal/compiler/ir"
	"github.com/cclgen/cclgen/internal/compiler/lower"
	"github.com/cclgen/cclgen/internal/compiler/passes"
	"github.com/cclgen/cclgen/internal/program"
)

// passes run in this order. Fusion comes before the in-place pass because it moves reads later, and
// the scheduler comes last because shared memory is a dependency too.
var order = []struct {
	name string
	run  func(*ir.Plan)
}{
	{"drop dead ops", passes.DropDead},
	{"fuse", passes.Elementwise},
	{"pipeline", passes.Chunk},
	{"forward outputs", passes.ForwardOutputs},
	{"views", passes.Views},
	{"in place", passes.InPlace},
	{"share workspaces", passes.Slots},
	{"schedule", passes.Events},
}

// Compile returns the plan of p. An error is a fault in the compiler, never in the recipe.
func Compile(p *program.Program) (*ir.Plan, error) {
	plan, err := lower.Lower(p)
	if err != nil {
		return nil, fmt.Errorf("internal error in lowering: %w", err)
	}
	for _, pass := range order {
		pass.run(plan)
		if err := plan.Verify(); err != nil {
			return nil, fmt.Errorf("internal error after the pass %q: %w", pass.name, err)
		}
	}
	return plan, nil
}
