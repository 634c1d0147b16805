package cli

import (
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
		}, options.Run.Only("size", "blocks", "preset", "json")...),
		run: explainRecipe,
	}
}

func explainRecipe(c *call) error {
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

func draw(explanation *explain.Explanation, path string) error {
	drawing, err := explanation.SVG()
	if err != nil {
		return err
	}
	kind := markedKind("a drawing from `cclgen explain`", drawingMarker)
	return outputError("--svg", kind.Write(path, append([]byte(drawingMarker), drawing...)))
}
