package cli

import (
	"encoding/json"
	"io"

	"github.com/urfave/cli/v2"

	"github.com/cclgen/cclgen/internal/compiler"
	"github.com/cclgen/cclgen/internal/compiler/explain"
	"github.com/cclgen/cclgen/internal/options"
)

const drawingMarker = "<!-- Drawn by cclgen explain. -->\n"

func explainCommand() *cli.Command {
	return &cli.Command{
		Name:      "explain",
		Usage:     "show what a recipe compiles to, and its traffic and memory, without running it",
		UsageText: "cclgen explain RECIPE [--ranks N] [--size NAME=VALUE] [--preset NAME] [--svg FILE]",
		Description: "Needs no compiler, and takes sizes that would not fit on this machine. Example:\n\n" +
			"   cclgen explain recipes/moe.yaml --ranks 64 --size experts=256 --svg moe.svg",
		Flags: []cli.Flag{
			newFlag(options.Flag{Name: "ranks", Value: "N", Usage: "number of ranks (default: from --blocks, else the least from 2 that the mesh fits)"}),
			runFlag("size"), runFlag("blocks"), runFlag("preset"),
			newFlag(options.Flag{Name: "svg", Value: "FILE", Usage: "also draw the schedule"}),
			newFlag(options.Flag{Name: "json", Usage: "print one JSON object"}),
		},
		Action: explainRecipe,
	}
}

func explainRecipe(c *cli.Context) error {
	opts, err := options.Parse(harnessArgs(c))
	if err != nil {
		return err
	}
	p, err := loadRecipe(c)
	if err != nil {
		return err
	}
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
	if path := c.String("svg"); path != "" {
		if err := draw(explanation, path); err != nil {
			return err
		}
	}
	if opts.JSON {
		return json.NewEncoder(c.App.Writer).Encode(explanation)
	}
	_, err = io.WriteString(c.App.Writer, explanation.Text())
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
