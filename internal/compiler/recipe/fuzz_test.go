package recipe_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cclgen/cclgen/internal/compiler/diag"
	"github.com/cclgen/cclgen/internal/compiler/recipe"
	"github.com/cclgen/cclgen/internal/program"
)

// infix writes an expression back, with every operator in parentheses.
func infix(e *recipe.Expr) string {
	var args []string
	for _, arg := range e.Args {
		args = append(args, infix(arg))
	}
	switch {
	case e.Kind == recipe.Call:
		return e.Text + "(" + strings.Join(args, ", ") + ")"
	case len(args) == 0:
		return e.Text
	case len(args) == 1:
		return "(" + e.Text + args[0] + ")"
	}
	return "(" + args[0] + " " + e.Text + " " + args[1] + ")"
}

func bareExpr(text string) (*recipe.Expr, error) {
	report := diag.NewReporter("r", text)
	e := recipe.ParseExpr(&recipe.Node{Text: text, Pos: program.Pos{Line: 1, Column: 1}}, report)
	return e, report.Err()
}

// FuzzExpr requires either an error or a tree, and that a tree survives being written and read.
func FuzzExpr(f *testing.F) {
	for _, text := range []string{
		"a - b - c * d", "a || b && !c < +d % 2", "(var + type) / func", "max(max, range, 1e-5)", "a<-b--c",
		"-where(a != 0, .5, 0x1)", "4_096 *\n ranks", "0 < x < 1", "x ** 2", "x /* y */", "x // y", "f(", "é − 'x'", "",
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		e, err := bareExpr(text)
		require.Equal(t, err == nil, e != nil, "tree: %v, error: %v", e, err)
		if e == nil {
			return
		}
		again, err := bareExpr(infix(e))
		if err != nil {
			require.ErrorContains(t, err, "more than", "only a limit may refuse the added parentheses")
			return
		}
		require.Equal(t, prefix(e), prefix(again))
	})
}
