package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cclgen/cclgen/internal/compiler"
	"github.com/cclgen/cclgen/internal/compiler/explain"
	"github.com/cclgen/cclgen/internal/options"
)

const drawingMarker = "<!-- Drawn by cclgen explain. -->\n"

func explainCommand() *Command {
	return &Command{
		Name: "explain", Operands: "RECIPE",
		Summary:  "show what a recipe compiles to, and its traffic and memory, without running it",
		Examples: []string{"cclgen explain moe --ranks 64 --size experts=256 --svg moe.svg"},
		Topics:   []Topic{{Text: "It needs no compiler, and takes sizes that would not fit on this machine."}},
		Page:     "recipes.md",
		Flags: append(options.Flags{
			{Name: "ranks", Value: "N", Usage: "number of ranks", Default: "from --blocks, else the least from 2 that the mesh fits"},
			{Name: "svg", Value: "FILE", Usage: "also draw the schedule"},
			{Name: "plan", Value: "PASS", Optional: true, Choices: compiler.Passes(),
				Usage: "print the compiler's plan, which holds for all sizes; or the plan after one of its passes: " + strings.Join(compiler.Passes(), ", ")},
		}, options.Run.Only("size", "blocks", "preset", "json")...),
		run: explainRecipe,
	}
}

func explainRecipe(c *call) error {
	if c.Has("plan") {
		return printPlan(c)
	}
	opts, err := options.Parse(c.Args(options.Run))
	if err != nil {
		return err
	}
	recipe, err := c.recipe()
	if err != nil {
		return err
	}
	p := recipe.Program
	if err := opts.ValidateChoices(p); err != nil {
		return err
	}
	if opts.Ranks == options.Auto {
		opts.Ranks = opts.DefaultRanks(p, opts.SizesFor(p, nil))
	}
	binding, err := opts.Bind(p, opts.Ranks)
	if err != nil {
		return err
	}
	plan, err := compiler.Compile(p)
	if err != nil {
		return err
	}
	explanation := explain.Of(plan, binding)
	explanation.Preset = opts.Preset
	if path := c.Text("svg"); path != "" {
		if err := draw(explanation, path); err != nil {
			return err
		}
	}
	return c.print(explanation, explanation.Text())
}

func printPlan(c *call) error {
	passes, last := compiler.Passes(), c.Text("plan")
	switch {
	case last != "" && !slices.Contains(passes, last):
		return fmt.Errorf("--plan=%s is not a pass; choose from %s", last, strings.Join(passes, ", "))
	case len(c.Operands) > 1 && slices.ContainsFunc(c.Operands, func(word string) bool { return slices.Contains(passes, word) }):
		return errors.New("--plan takes its pass after an equals sign; write --plan=PASS")
	case c.Has("json") || c.Has("svg"):
		return errors.New("--plan prints text alone; drop --json and --svg, or drop --plan")
	}
	recipe, err := c.recipe()
	if err != nil {
		return err
	}
	plan, err := compiler.CompileThrough(recipe.Program, last)
	if printErr := c.print(nil, plan.String()); err == nil { // a plan that fails the verifier is the one most worth reading
		return printErr
	}
	return err
}

func draw(explanation *explain.Explanation, path string) error {
	drawing, err := explanation.SVG()
	if err != nil {
		return err
	}
	kind := markedKind("a drawing from `cclgen explain`", drawingMarker)
	return outputError("--svg", kind.Write(path, append([]byte(drawingMarker), drawing...)))
}
