package catalogue

import (
	"flag"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var update = flag.Bool("update", false, "rewrite the generated pages of docs/")

func TestPagesAreCurrent(t *testing.T) {
	for name, generate := range map[string]func() (string, error){"catalogue.md": Recipes, "support.md": Support, "commands.md": Commands} {
		t.Run(name, func(t *testing.T) {
			want, err := generate()
			require.NoError(t, err)
			path := "../../../docs/" + name
			if *update {
				require.NoError(t, os.WriteFile(path, []byte(want), 0o644))
			}
			got, err := os.ReadFile(path)
			require.NoError(t, err)
			assert.Equal(t, want, string(got), "run: go generate ./internal/testing/catalogue")
		})
	}
}
