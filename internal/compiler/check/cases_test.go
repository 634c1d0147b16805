package check_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cclgen/cclgen/internal/compiler/check"
	"github.com/cclgen/cclgen/internal/compiler/diag"
)

func TestBadCases(t *testing.T) {
	const recipe = `cclgen: 1
name: r
sizes: {n: 4, m: 2}
params: {eps: 1}
inputs:
  x: {dtype: f32, shape: [n, m]}
  i: {dtype: i32, shape: [n]}
outputs: {out: {dtype: f32, shape: [n]}}
steps: {big: x > 1, out: {sum: x, over: m}}
cases:
  `
	for text, want := range map[string]string{
		"all: {x: {scale: 2}}":                `"all" cannot name a case`,
		"a-b: {x: {scale: 2}}":                `cannot name a case`,
		"larg: false":                         `no derived case "larg"(?s).*"large"`,
		"large: true":                         `changes no input or param`,
		"c: {}":                               `changes no input or param`,
		"c: {y: {scale: 2}}":                  `unknown input or param "y"`,
		"c: {n: 3}":                           `"n" is a size`,
		"c: {eps: big}":                       `param eps cannot be "big"`,
		"c: {x: 3}":                           `by a map`,
		"c: {x: {share: 0.5}}":                `exactly one distribution, or a scale`,
		"c: {x: {scale: 2, constant: 1}}":     `exactly one distribution, or a scale`,
		"c: {x: {fill: {constant: 1}}}":       `the fill's own keys`,
		"c: {x: {scale: inf}}":                `scale cannot be "inf"`,
		"c: {x: {scale: 2, share: 25}}":       `share cannot be "25"`,
		"c: {i: {constant: nan}}":             `i32, which has no nan`,
		"c: {x: {uniform: [1, 0]}}":           `is empty`,
		"c: {i: {constant: 0, where: big}}":   `big has the axes \[m\], which input i lacks`,
		"c: {x: {constant: 0, unless: out}}":  `out is neither an expression`,
		"c: {x: {constant: 0, where: big}}":   `mask big reads x`,
		"c: {x: {constant: 0, where: x > 1}}": `make it a step of its own`,
	} {
		_, err := check.Source("r.yaml", []byte(recipe+text))
		var list diag.List
		require.ErrorAs(t, err, &list, text)
		assert.Len(t, list, 1, text)
		assert.Regexp(t, `(?s)^r.yaml:11:.*`+want, err.Error(), text)
		assert.NotEmpty(t, list[0].Hint, text)
	}
}
