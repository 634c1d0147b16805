package check_test

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cclgen/cclgen/internal/compiler/check"
	"github.com/cclgen/cclgen/internal/compiler/diag"
)

const clean = `cclgen: 1
name: typed
description: A "scaled" sum / 2.
sizes:
  m: 4096
  n: 2 * m
params: {eps: 0.00001}
inputs:
  a: {dtype: bf16, shape: [m, n], partial: sum}
  b: {dtype: bf16, shape: [m, n], split: m, fill: {uniform: [-1, 0.5]}}
outputs:
  out: {dtype: bf16, shape: [m, n], split: m}
steps:
  total:
    reduce_scatter: a
    split: m
    in_place: true
    chunks: 4
  out: total * b + eps
`

const cleanJSON = `{"cclgen": 1, "name": "typed", "description": "A \"scaled\" sum \/ \u0032.",
	"sizes": {"m": 4096, "n": "2 * m"}, "params": {"eps": 1e-05},
	"inputs": {
		"a": {"dtype": "bf16", "shape": ["m", "n"], "partial": "sum"},
		"b": {"dtype": "bf16", "shape": ["m", "n"], "split": "m", "fill": {"uniform": [-1, 0.5]}}
	},
	"outputs": {"out": {"dtype": "bf16", "shape": ["m", "n"], "split": "m"}},
	"steps": {"total": {"reduce_scatter": "a", "split": "m", "in_place": true, "chunks": 4}, "out": "total * b + eps"}
}`

func edited(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }

// spellings are all the same recipe as clean.
var spellings = map[string]string{
	"BOM":              "\ufeff" + clean,
	"CRLF":             edited("\n", "\r\n"),
	"CR":               edited("\n", "\r"),
	"no last line end": strings.TrimSpace(clean),
	"markers":          "# note\n--- # note\n" + clean + "...\n",
	"closing marker":   "---\n" + clean + "---\n",
	"comments":         edited("\n", " # it's a: [note\n# more\n\n"),
	"trailing space":   edited("\n", " \t\n"),
	"blank tab lines":  edited("\n", "\n\t\n\t# note\n"),
	"tab after colon":  edited(": ", ":\t"),
	"no-break spaces":  edited(" ", "\u00a0"),
	"indented":         "  " + edited("\n", "\n  "),
	"trailing commas":  edited("}\n", ",}\n", "n]", "n, ]"),
	"flow over lines":  edited(", shape", ",\n      shape"),
	"block style": edited("{dtype: bf16, shape: [m, n], partial: sum}",
		"\n    dtype: bf16\n    shape:\n    - m\n    - n\n    partial: sum"),
	"folded": edited("total * b + eps", ">-\n    total * b\n    + eps"),
	"anchors": edited("a: {dtype: bf16, shape: [m, n]", "a: {dtype: &t bf16, shape: &s [m, n]",
		"bf16, shape: [m, n]", "*t, shape: *s"),
	"merge keys": edited("a: {dtype: bf16, shape: [m, n]", "a: {<<: &t {dtype: bf16, shape: [m, n]}",
		"out: {dtype: bf16, shape: [m, n], split: m}", "out:\n    <<: *t\n    split: m"),
	"upper-case dtype": edited("bf16", "BF16"),
	"torch dtype":      edited("bf16", "torch.bfloat16"),
	"exponent":         edited("0.00001", "1e-5", "0.5", "5E-1"),
	"digit groups":     edited("4096", "4_096", "0.00001", "0.000_01"),
	"quoted numbers":   edited(": 1\n", ": '1'\n", "4096", `"4096"`, "0.00001", `"1e-5"`, ": 4\n", ": '4'\n", "-1", `"-1"`),
	"Python's True":    edited("true", "True"),
	"JSON":             cleanJSON,
	"compact JSON":     strings.NewReplacer("\n", "", "\t", "", `": `, `":`, `, "`, `,"`).Replace(cleanJSON),
	"JSON after BOM":   "\ufeff\r\n" + strings.ReplaceAll(cleanJSON, "\n", "\r\n"),
}

var places = regexp.MustCompile(`"(Line|Column)":\d+|"Text":"[^"]*"`)

// meaningOf is a recipe's program without its places and its copies of the source text.
func meaningOf(t *testing.T, text string) string {
	t.Helper()
	p, err := check.Source("r", []byte(text))
	require.NoError(t, err)
	encoded, err := json.Marshal(p)
	require.NoError(t, err)
	return places.ReplaceAllString(string(encoded), "")
}

func TestSpellingsGiveOneProgram(t *testing.T) {
	want := meaningOf(t, clean)
	require.NotEqual(t, want, meaningOf(t, edited("0.00001", "0.0001")))
	for name, text := range spellings {
		t.Run(name, func(t *testing.T) {
			require.NotEqual(t, clean, text)
			assert.Equal(t, want, meaningOf(t, text))
		})
	}
}

func TestATabIsNamedOnAnyLine(t *testing.T) {
	lines := strings.SplitAfter(clean, "\n")
	for i, line := range lines[:len(lines)-1] {
		bare := strings.TrimLeft(line, " ")
		for _, tabbed := range []string{"\t" + bare, "\t\t" + bare, "\t" + line, line[:len(line)-len(bare)] + "\t" + bare} {
			_, err := check.Source("r", []byte(strings.Join(lines[:i], "")+tabbed+strings.Join(lines[i+1:], "")))
			assert.Regexp(t, fmt.Sprintf(`^r:%d:\d+: a tab indents this line`, i+1), err, "%q", tabbed)
		}
	}
}

func TestPastedTextIsNamed(t *testing.T) {
	for text, want := range map[string]string{
		"```yaml\n" + clean + "```\n":                        "r:1:1: a Markdown code fence",
		clean + "```\n":                                      "r:20:1: a Markdown code fence",
		edited("+ eps", "− eps"):                             "write the minus sign as -",
		edited("total * b + eps", "“total”"):                 "write plain quotes",
		edited("split: m}", "dtype: f32}"):                   `duplicate key "dtype"`,
		cleanJSON[:13] + `"name": "again",` + cleanJSON[13:]: `duplicate key "name"`,
	} {
		_, err := check.Source("r", []byte(text))
		assert.ErrorContains(t, err, want)
	}
}

func TestOnlyTheFirstUnknownNamesGetSuggestions(t *testing.T) {
	_, err := check.Source("r", []byte(clean+"  y: totl"+strings.Repeat(" + totl", 99)))
	var list diag.List
	require.ErrorAs(t, err, &list)
	require.Len(t, list, 100)
	assert.Equal(t, `did you mean "total"?`, list[0].Hint)
	assert.Equal(t, "declare it first", list[99].Hint)
}

func TestAliasesCannotOutgrowTheFileLimit(t *testing.T) {
	text := clean + "  long: &e " + strings.Repeat("b+", 500) + "b\n"
	for i := range 250 {
		text += fmt.Sprintf("  s%d: *e\n", i)
	}
	_, err := check.Source("r", []byte(text))
	require.NoError(t, err)
	for i := range 20 {
		text += fmt.Sprintf("  t%d: *e\n", i)
	}
	_, err = check.Source("r", []byte(text))
	assert.ErrorContains(t, err, "aliases expand to more than 256 KiB of text")
}
