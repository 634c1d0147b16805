package catalogue

import (
	"fmt"
	"strings"
)

// A probe is a tiny recipe around one step, y. Its input x has the shape [m, n].
type probe struct {
	name   string
	layout string // of x
	steps  string
	result string // the shape and layout of the output, which is the step out if there is one, and else y
}

const probeRecipe = `cclgen: 1
name: probe
sizes: {m: 8, n: 6, k: 2, n2: n, flat: m * n, both: 2 * n, experts: 4}
inputs:
  x: {dtype: %[1]s, shape: [m, n], %[2]s}
  w: {dtype: %[1]s, shape: [k, n]}
  ids: {dtype: i32, shape: [m, k], split: m}
outputs:
  %[3]s: {dtype: f64, shape: %[4]s}
steps: {%[5]s}
`

func (p probe) recipe(dtype string) []byte {
	output := "y"
	if strings.Contains(p.steps, "out:") {
		output = "out"
	}
	return fmt.Appendf(nil, probeRecipe, dtype, p.layout, output, p.result, p.steps)
}

const (
	byRows   = "split: m"
	terms    = "partial: sum"
	onRoot   = "root: 0"
	whole    = "[m, n]"
	rows     = "[m, n], split: m"
	rooted   = "[m, n], root: 0"
	perRow   = "[m], split: m"
	dispatch = "{dispatch: x, to: ids, among: experts}"
)

// opProbes has one probe for each op of the language, under its name.
var opProbes = []probe{
	{"expr", byRows, "y: x * x + 1", rows},
	{"sum", byRows, "y: {sum: x, over: n}", perRow},
	{"mean", byRows, "y: {mean: x, over: n}", perRow},
	{"max", byRows, "y: {max: x, over: n}", perRow},
	{"min", byRows, "y: {min: x, over: n}", perRow},
	{"prod", byRows, "y: {prod: x, over: n}", perRow},
	{"any", byRows, "y: {any: x, over: n}", perRow},
	{"all", byRows, "y: {all: x, over: n}", perRow},
	{"matmul", byRows, "y: {matmul: [x, w], over: n}", "[m, k], split: m"},
	{"all_reduce", terms, "y: {all_reduce: x}", whole},
	{"reduce_scatter", terms, "y: {reduce_scatter: x, split: m}", rows},
	{"reduce", terms, "y: {reduce: x, root: 0}", rooted},
	{"all_gather", byRows, "y: {all_gather: x}", whole},
	{"all_to_all", byRows, "y: {all_to_all: x, split: n}", "[m, n], split: n"},
	{"broadcast", onRoot, "y: {broadcast: x}", whole},
	{"scatter", onRoot, "y: {scatter: x, split: m}", rows},
	{"gather", byRows, "y: {gather: x, root: 0}", rooted},
	{"group_norm", byRows, "y: {group_norm: x, groups: 2, of: m}", rows},
	{"dispatch", byRows, "y: " + dispatch + ", out: {combine: y}", rows},
	{"combine", byRows, "sent: " + dispatch + ", y: {combine: sent}", rows},
	{"top_k", byRows, "best: {top_k: x, over: n, into: k}, y: best.value", "[m, k], split: m"},
	{"take", byRows, "y: {take: x, at: ids, along: n}", "[m, k], split: m"},
	{"scan", byRows, "y: {scan: x, along: m}", rows},
	{"shift", byRows, "y: {shift: x, along: m, by: 1}", rows},
	{"window", byRows, "y: {window: x, along: m, into: k}", "[m, n, k], split: m"},
	{"rename", byRows, "y: {rename: x, axes: {n: n2}}", "[m, n2], split: m"},
	{"reshape", byRows, "y: {reshape: x, from: [m, n], into: [flat]}", "[flat], split: flat"},
	{"slice", byRows, "y: {slice: x, along: n, start: 1, into: k}", "[m, k], split: m"},
	{"concat", byRows, "y: {concat: [x, x], along: [n, n], into: both}", "[m, both], split: m"},
}

// reductionProbes tries each kind of partial in a reducing collective.
func reductionProbes() []probe {
	var probes []probe
	for kind := range strings.FieldsSeq("sum avg prod max min any all") {
		probes = append(probes, probe{"partial: " + kind, "partial: " + kind, "y: {all_reduce: x}", whole})
	}
	return append(probes, probe{"accumulate: native", terms, "y: {all_reduce: x, accumulate: native}", whole})
}

// gapProbes are things that one might expect to work. Each must be refused in f32.
var gapProbes = []probe{
	{"`top_k` over a split axis, unless the step says `across`", byRows,
		"best: {top_k: x, over: m, into: k}, y: best.value", "[k, n]"},
	{"`slice` along a split axis", byRows, "y: {slice: x, along: m, start: 1, into: k}", "[k, n]"},
	{"`concat` along a split axis", "split: n", "y: {concat: [x, x], along: [n, n], into: both}", "[m, both]"},
	{"`reshape` of a split axis that is not the first of `from`", "split: n",
		"y: {reshape: x, from: [m, n], into: [flat]}", "[flat], split: flat"},
	{"a function of a partial", terms, "y: exp(x)", "[m, n], partial: sum"},
	{"dispatched rows as an output", byRows, "y: " + dispatch, "[m, k, n]"},
	{"rows of two dispatches in one step", byRows,
		"a: " + dispatch + ", b: " + dispatch + ", c: a * b, y: {combine: c}", rows},
	{"`max_bytes` on `dispatch`", byRows,
		"sent: {dispatch: x, to: ids, among: experts, max_bytes: 1MiB}, y: {combine: sent}", rows},
}
