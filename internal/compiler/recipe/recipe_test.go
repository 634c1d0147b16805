package recipe_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cclgen/cclgen/internal/compiler/recipe"
)

// head leaves the first step on line 5.
const head = "cclgen: 1\nname: t\noutputs: {out: {}}\nsteps:\n"

func steps(t *testing.T, text string) string {
	t.Helper()
	r, report := recipe.Parse("r", []byte(text))
	require.NoError(t, report.Err())
	return (&recipe.Node{Kind: recipe.Map, Entries: r.Steps}).String()
}

func TestScalarsKeepTheirText(t *testing.T) {
	const want = "{y: n, on: null, true: 1e-5, null: 4_096, no: 010, a: 1.50, b: -x}"
	assert.Equal(t, want, steps(t, head+"  "+want))
	assert.Equal(t, "{a: 12, b: 7}", steps(t, head+"  a: '12'\n  b: !!str 7"))
}

func TestSpellingsOfOneFile(t *testing.T) {
	plain := head + "  a: {sum: x, over: [m, n]}\n"
	for name, text := range map[string]string{
		"BOM and CRLF": "\ufeff" + strings.ReplaceAll(plain, "\n", "\r\n"),
		"markers":      "%YAML 1.2\n---\n# note\n" + plain + "...\n",
		"block style":  head + "  a:\n    sum: x # note\n    over:\n    - m\n    - n\n",
		"null section": plain + "params: ~\nsizes:\n",
		"alias":        "sizes: {s: &s [m, n]}\n" + head + "  a: {sum: x, over: *s}",
		"merge":        "sizes: {s: &s {sum: z, over: [m, n]}, t: &t {over: k}}\n" + head + "  a: {<<: [*s, *t], sum: x}",
		"JSON": "{\n\t\"cclgen\":1,\"name\":\"t\",\"outputs\":{\"out\":{}},\n" +
			"\t\"steps\":{\"a\":{\"sum\":\"x\",\"over\":[\"m\",\"n\"]}}\n}",
	} {
		assert.Equal(t, "{a: {sum: x, over: [m, n]}}", steps(t, text), name)
	}
}

func TestBadFiles(t *testing.T) {
	bomb := "a0: &a0 [x, x, x, x]\n"
	for i := 1; i < 30; i++ {
		bomb += fmt.Sprintf("a%d: &a%d [*a%d, *a%[3]d, *a%[3]d, *a%[3]d]\n", i, i, i-1)
	}
	var many strings.Builder
	for i := range 1025 {
		fmt.Fprintf(&many, "  s%d: x\n", i)
	}
	for _, c := range []struct{ text, want string }{
		{"", "r:1:1: the recipe is empty"},
		{"- a", "r:1:1: this is not a cclgen recipe"},
		{"a: \xff", "r:1:4: byte 0xff is not UTF-8 text"},
		{"a: \x00", "r:1:4: byte 0x00 is not UTF-8 text"},
		{"cclgen: 2", `r:1:9: unknown recipe format "2"`},
		{head + "\ta: x", "r:5:1: a tab indents this line"},
		{head + "  a: x\n  a: y", `r:6:3: duplicate key "a": it is already on line 5`},
		{head + "  a: !x", "r:5:6: YAML reads a value that starts with ! as a tag"},
		{head + "  a: - x", "fix: put the whole expression in quotes"},
		{head + "  a: sum: x", "fix: put { } around a map"},
		{head + "  a: {expr: max(x, y), as: f16}", "r:5:13: inside { }, YAML ends this expression at its first comma"},
		{head + "  a: {sum: x", "r:5:6: invalid YAML"},
		{head + "  a: &a [*a]", "alias *a has no anchor before it"},
		{head + "  a: {<<: x}", `<< merges maps, not "x"`},
		{head + "  - a: x", "steps must be a map, not a list"},
		{head + "  a: x\n---\nb: 1", "r:7:1: a second YAML document starts here"},
		{head + "  a: x\nmesh: [2, 4]", "r:6:7: mesh must be a map, not a list"},
		{head + "  a: x\nsize: {}", `did you mean "sizes"?`},
		{head + "  a: x\ndescription: \"a\\0\"", "description holds a control character"},
		{strings.Replace(head, "name: t", "name: ../t", 1), `"../t" cannot be the recipe's name`},
		{strings.Replace(head, "{out: {}}", "", 1), "the recipe has no outputs"},
		{strings.Replace(head, "cclgen: 1\n", "", 1), `a recipe needs the key "cclgen"`},
		{head + many.String(), "more than 1024 steps"},
		{bomb, "aliases expand to more than 50000 values"},
		{strings.Repeat("[", 1000), "nested more than 32 deep"},
		{strings.Repeat("- ", 1000), "nested more than 32 deep"},
		{strings.Repeat("k", 1000) + ": 1", "longer than 256 bytes"},
		{"a: [" + strings.Repeat("a,", 30_000) + "]", "more than 50000 YAML tokens"},
		{strings.Repeat("#", recipe.MaxBytes+1), "larger than 256 KiB"},
	} {
		_, report := recipe.Parse("r", []byte(c.text))
		assert.ErrorContains(t, report.Err(), c.want)
		assert.Equal(t, 1, report.Count(), c.want)
	}
}

func parseExpr(t *testing.T, text string) (*recipe.Expr, error) {
	t.Helper()
	r, report := recipe.Parse("r", []byte(head+"  a: "+text+"\n"))
	require.NoError(t, report.Err())
	e := recipe.ParseExpr(r.Steps[0].Value, report)
	return e, report.Err()
}

func prefix(e *recipe.Expr) string {
	if e.Kind == recipe.Name || e.Kind == recipe.Number {
		return e.Text
	}
	parts := []string{e.Text}
	for _, arg := range e.Args {
		parts = append(parts, prefix(arg))
	}
	return "(" + strings.Join(parts, " ") + ")"
}

func TestExpressions(t *testing.T) {
	for text, want := range map[string]string{
		"a - b - c * d":           "(- (- a b) (* c d))",
		"a || b && !c < +d % 2":   "(|| a (&& b (< (! c) (% d 2))))",
		"(var + type) / func":     "(/ (+ var type) func)",
		"max(max, range, 1e-5)":   "(max max range 1e-5)",
		"a<-b--c":                 "(< a (- (- b) (- c)))",
		"|\n    a\n    + return":  "(+ a return)",
		"-where(a != 0, .5, 0x1)": "(- (where (!= a 0) .5 0x1))",
	} {
		e, err := parseExpr(t, text)
		require.NoError(t, err)
		assert.Equal(t, want, prefix(e))
	}
}

func TestExpressionErrorsPointInside(t *testing.T) {
	for text, want := range map[string]string{
		"x ** 2":                        `r:5:8: "**" cannot be used`,
		"x // 2":                        "fix: write div(a, b)",
		"x /* y */":                     `r:5:8: "/*" cannot be used`,
		"x + y z   ":                    `r:5:12: unexpected "z"`,
		"x\t+\ty z # z":                 `r:5:12: unexpected "z"`,
		`"x + y z"`:                     `r:5:13: unexpected "z"`,
		">\n    x +\n    y z":           `r:7:7: unexpected "z"`,
		"x +\n      y z":                `r:6:9: unexpected "z"`,
		"exp(x":                         "r:5:11: the expression ends too early",
		strings.Repeat("(", 100):        "nested more than 64 deep",
		strings.Repeat("x+", 600) + "x": "more than 1024 tokens",
	} {
		_, err := parseExpr(t, text)
		assert.ErrorContains(t, err, want)
	}
}
