// Package compiler leads from a checked program to a plan that can be printed. It starts no process and needs no cgo.
//
//	recipe -> check -> lower -> passes -> emit
package compiler

import (
	"fmt"

	"github.com/cclgen/cclgen/internal/compiler/ir"
	"github.com/cclgen/cclgen/internal/compiler/lower"
	"github.com/cclgen/cclgen/internal/compiler/passes"
	"github.com/cclgen/cclgen/internal/program"
)

// Lowering is the name of the first pass, which makes the plan.
const Lowering = "lower"

// Passes returns the names of all passes, in order.
func Passes() []string {
	names := []string{Lowering}
	for _, pass := range passes.All {
		names = append(names, pass.Name)
	}
	return names
}

// Compile returns the finished plan of p. An error is a fault in the compiler, never in the recipe.
func Compile(p *program.Program) (*ir.Plan, error) { return CompileThrough(p, "") }

// CompileThrough stops after the pass called last, which is one of Passes, or "" for all. With an error it
// returns the plan that failed.
func CompileThrough(p *program.Program, last string) (*ir.Plan, error) {
	plan := lower.Lower(p)
	if err := plan.Verify(); err != nil {
		return plan, fmt.Errorf("internal error in lowering: %w", err)
	}
	if last == Lowering {
		return plan, nil
	}
	return plan, passes.Run(plan, last)
}
