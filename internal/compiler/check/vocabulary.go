package check

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cclgen/cclgen/internal/compiler/recipe"
	"github.com/cclgen/cclgen/internal/program"
)

// Vocabulary is the words that the checker knows, for those who describe recipes to other tools.
type Vocabulary struct {
	InputKeys, OutputKeys, FillKeys, ChangeKeys recipe.Keys

	Distributions []program.FillKind // the keys of a fill, of which it has exactly one
	Partials      []string
	Steps         []Step   // by name
	Functions     []string // those that are called by name
	DTypes        []string
	DTypeAliases  []string // in lower case, with no torch. prefix
}

// Words returns the checker's vocabulary, which callers must not change.
func Words() Vocabulary {
	v := Vocabulary{
		InputKeys: inputKeys, OutputKeys: outputKeys, FillKeys: fillKeys, ChangeKeys: changeKeys,
		Distributions: fillKinds, Partials: partialKinds, Functions: functionNames(),
		DTypes: shortDTypes, DTypeAliases: slices.Concat(longDTypes, slices.Sorted(maps.Keys(otherDTypes))),
	}
	for _, name := range opNames() {
		v.Steps = append(v.Steps, steps[name])
	}
	return v
}

// Probe is a tiny recipe around a step named y. Recipe shows the sizes and inputs that it has.
type Probe struct {
	What   string // in words, for a probe that is refused
	Input  string // the layout of x
	Steps  string
	Output string // the shape and layout of the step out if there is one, and else of y
}

// Recipe writes the probe for operands of a dtype.
func (p Probe) Recipe(dtype string) []byte {
	output := "y"
	if strings.Contains(p.Steps, "out:") {
		output = "out"
	}
	return fmt.Appendf(nil, `cclgen: 1
name: probe
sizes: {m: 8, n: 6, k: 2, n2: n, flat: m * n, both: 2 * n, experts: 4}
inputs:
  x: {dtype: %[1]s, shape: [m, n], %[2]s}
  w: {dtype: %[1]s, shape: [k, n]}
  ids: {dtype: i32, shape: [m, k], split: m}
outputs:
  %[3]s: {dtype: f64, shape: %[4]s}
steps: {%[5]s}
`, dtype, p.Input, output, p.Output, p.Steps)
}
