package cli

import (
	"cmp"

	"github.com/cclgen/cclgen/internal/compiler/schema"
)

func schemaCommand() *Command {
	return &Command{
		Name:     "schema",
		Summary:  "print a JSON Schema of recipes, for editors",
		Examples: []string{"cclgen schema > cclgen.schema.json"},
		Topics: []Topic{{Text: `The YAML language server uses it for a recipe that starts with this line, whose path is relative to the recipe:
    # yaml-language-server: $schema=cclgen.schema.json
The schema covers a recipe's form. Only cclgen checks names, axes, layouts and expressions, and explain is the quickest way to ask.`}},
		run: func(c *call) error {
			text, err := schema.JSON()
			if err = cmp.Or(c.noOperands(), err); err == nil {
				_, err = c.Stdout.Write(text)
			}
			return err
		},
	}
}
