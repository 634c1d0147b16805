package cli

import (
	"github.com/urfave/cli/v2"

	"github.com/cclgen/cclgen/internal/compiler/schema"
)

func schemaCommand() *cli.Command {
	return &cli.Command{
		Name:      "schema",
		Usage:     "print a JSON Schema of recipes, for editors",
		UsageText: "cclgen schema",
		Description: "Example:\n\n   cclgen schema > cclgen.schema.json\n\n" +
			"The YAML language server uses it for a recipe that starts with this line:\n\n" +
			"   # yaml-language-server: $schema=cclgen.schema.json",
		Before: noArguments,
		Action: func(c *cli.Context) error {
			text, err := schema.JSON()
			if err == nil {
				_, err = c.App.Writer.Write(text)
			}
			return err
		},
	}
}
