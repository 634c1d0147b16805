package schema

import "github.com/cclgen/cclgen/internal/compiler/recipe"

// The checker reads every scalar as text. So a number may be quoted, and a name may be a word that
// YAML takes for a boolean.
var (
	name       = object{"type": []string{"string", "boolean"}, "pattern": `^[A-Za-z_][A-Za-z0-9_]*$`}
	number     = object{"type": []string{"number", "string"}}
	numeral    = object{"pattern": `^[+-]?\.?[0-9]`}
	operand    = with(name, object{"pattern": `^[A-Za-z_][A-Za-z0-9_]*(\.(value|index))?$`})
	integer    = object{"type": []string{"integer", "string"}}
	count      = object{"type": []string{"integer", "string"}, "minimum": 1}
	expression = object{"type": []string{"string", "number", "boolean"}}
	axes       = object{"anyOf": []object{{"type": "array", "items": name, "uniqueItems": true}, name}}
	boolean    = object{"type": []string{"boolean", "string"}, "pattern": "^" + anyCase("true", "false", "yes", "no", "on", "off") + "$"}
)

// ref keeps the reference apart, since draft 7 ignores a description that stands beside one.
func ref(definition string) object {
	return object{"allOf": []object{{"$ref": "#/definitions/" + definition}}}
}

func section(entry object) object {
	return object{"type": []string{"object", "null"}, "propertyNames": name, "additionalProperties": entry}
}

func list(length int, item object) object {
	return object{"type": "array", "items": item, "minItems": length, "maxItems": length}
}

func choice(words ...string) object { return object{"enum": words} }

// orByName is a value, or a map of them from names.
func orByName(value object) object { return object{"anyOf": []object{value, byName(value)}} }

func byName(value object) object { return with(section(value), object{"type": "object"}) }

type key struct {
	value       object
	description string
}

// keys holds every key of a recipe. A key means the same wherever it stands.
var keys = map[string]key{
	"cclgen": {object{"enum": []any{1, "1"}}, "The version of the recipe format."},
	"name": {with(name, object{"pattern": `^[A-Za-z_][A-Za-z0-9_.-]*$`, "maxLength": recipe.MaxNameLength}),
		"The kernel's name, which its Go package and its files take."},
	"description": {object{"type": []string{"string", "number", "boolean", "null"}}, "Text for the generated package's doc comment."},
	"sizes": {section(with(count, object{"minimum": 0})),
		"The axes and other integers. A default is a number, or an expression of other sizes and ranks."},
	"fixed": {section(with(count, object{"minimum": 0})),
		"Sizes that always have these values. They cannot be set, and are no arguments of an export."},
	"mesh": {section(count), "The grid that the ranks are laid out on, row-major. Its dimensions multiply to ranks."},
	"presets": {with(section(object{"type": "object", "propertyNames": name, "additionalProperties": with(number, numeral)}),
		object{"propertyNames": object{"pattern": `^[A-Za-z0-9_][A-Za-z0-9_.-]*$`}}), "Named sets of sizes and params, chosen with --preset."},
	"params":  {section(with(number, numeral)), "Float scalars that each call passes, with their defaults."},
	"inputs":  {section(ref("input")), "The tensors that the caller gives."},
	"outputs": {with(section(ref("output")), object{"type": "object", "minProperties": 1}), "The tensors that the caller gets. Each is the step of its name."},
	"steps":   {with(section(ref("step")), object{"type": "object", "minProperties": 1}), "The computation, as named steps in any order."},
	"cases": {section(object{"anyOf": []object{boolean, byName(object{"anyOf": []object{ref("change"), with(number, numeral)}})}}),
		"Further kinds of input that a run verifies, each with the inputs and params that differ. false turns a derived one off."},

	"dtype": {ref("dtype"), "The type of the elements."},
	"shape": {axes, "The whole tensor's axes, row-major, as names under sizes. [] is a scalar."},
	"split": {orByName(name), "The axis of which each rank holds one contiguous block. On a mesh, {axis: dimension}."},
	"partial": {orByName(choice("sum", "avg", "prod", "max", "min", "any", "all")),
		"Each rank holds a term of the full shape, and the tensor is this reduction of the terms. On a mesh, {dimension: reduction}."},
	"root": {orByName(with(integer, object{"minimum": 0})), "The one rank that holds the tensor: an integer or a size. On a mesh, {dimension: position}."},
	"fill": {ref("fill"), "How a run generates this input, when no file gives it."},

	"uniform":  {list(2, number), "[lo, hi]: values from lo up to, but not including, hi."},
	"normal":   {list(2, number), "[mean, std]: normally distributed values."},
	"constant": {object{"anyOf": []object{number, list(1, number)}}, "The value of every element."},
	"ids":      {name, "Coordinates along this axis, for an integer input."},
	"skew":     {choice("uniform", "zipf", "one"), "How the ids are spread. The default is uniform."},

	"scale":  {with(number, numeral), "Multiplies the input's ordinary values."},
	"share":  {with(number, numeral), "Changes only this share of the elements, picked at random: above 0, and at most 1."},
	"lone":   {boolean, "Changes only one element in a few of the lines that the steps fold, at the edges of the ranks' blocks."},
	"where":  {name, "Changes only the elements where this input or expression step is not 0."},
	"unless": {name, "Changes only the elements where this input or expression step is 0."},

	"expr":           {expression, "An elementwise expression, whose operands line up by axis name."},
	"sum":            {operand, "Sums this tensor over axes. A split axis gives a partial sum."},
	"mean":           {operand, "Averages this tensor over axes. A split axis gives a partial sum."},
	"max":            {operand, "The maximum of this tensor over axes. A split axis gives a partial max."},
	"min":            {operand, "The minimum of this tensor over axes. A split axis gives a partial min."},
	"prod":           {operand, "The product of this tensor over axes. A split axis gives a partial prod."},
	"matmul":         {list(2, operand), "[a, b]: the sum of a * b over axes that both have. Other shared axes are batch axes."},
	"all_reduce":     {operand, "Finishes this partial, and gives every rank the whole result."},
	"reduce_scatter": {operand, "Finishes this partial, and gives each rank its block of the result."},
	"all_gather":     {operand, "Gives every rank the whole of this split tensor."},
	"group_norm":     {operand, "Normalizes this tensor within groups of an axis, communicating as its layout needs."},
	"dispatch":       {operand, "Sends this tensor's rows, one for each token and slot, to the ranks that own their experts."},
	"combine":        {operand, "Returns these dispatched rows to their tokens' ranks, and sums them over the slots."},
	"any":            {operand, "1 where any element along the axes is not 0, else 0. A split axis gives a partial any."},
	"all":            {operand, "1 where no element along the axes is 0, else 0. A split axis gives a partial all."},
	"all_to_all":     {operand, "Moves this tensor's split to another axis."},
	"broadcast":      {operand, "Gives every rank this tensor, which one root holds."},
	"scatter":        {operand, "Gives each rank its block of this tensor, which one root holds."},
	"gather":         {operand, "Gives one root the whole of this split tensor."},
	"reduce":         {operand, "Finishes this partial, and gives one root the result."},
	"top_k":          {operand, "The largest elements along an axis, largest first, as name.value and name.index. A split axis needs across."},
	"take":           {operand, "Looks up this table at integer ids. A split axis gives a partial sum."},
	"scan":           {operand, "The running reduction of this tensor along an axis, across ranks too."},
	"shift":          {operand, "out[i] = x[i - by] along an axis, across ranks too."},
	"window":         {operand, "out[i, t] = x[i + t - before], or 0 outside. A split axis exchanges halos."},
	"rename":         {operand, "This tensor under other axis names of equal sizes."},
	"reshape":        {operand, "Merges or factors axes of this tensor, row-major."},
	"slice":          {operand, "A contiguous part of this tensor along a whole axis."},
	"concat":         {object{"type": "array", "items": operand, "minItems": 2}, "[a, b, ...]: these tensors end to end, along whole axes."},

	"as":         {ref("dtype"), "Rounds the step's result to this dtype."},
	"over":       {axes, "The axes to reduce, or the one that a top_k picks from. In a group_norm, the further axes that the statistics span."},
	"in_place":   {boolean, "Allows the collective to overwrite an input."},
	"chunks":     {count, "Runs the step in this many slices, to overlap it with its neighbours: an integer or a size."},
	"accumulate": {choice("native", "f32"), "native leaves the reduction to the vendor's library, which may round at every hop. The default is f32."},
	"groups":     {count, "The number of groups: an integer or a size."},
	"of":         {name, "The axis that is cut into groups."},
	"eps":        {number, "Added to the variance: a number, a param or a size. The default is 1e-5."},
	"to":         {operand, "The integer tensor of each token's and slot's expert. -1 drops the row."},
	"among":      {name, "The axis of the experts."},
	"weights":    {operand, "The tensor that scales each row before the sum."},
	"across":     {name, "The mesh dimension to communicate along, where there is a choice. It lets a top_k go over a split axis: ranks, if there is no mesh."},
	"max_bytes":  {count, "Bounds each round of messages and each staging buffer: bytes, a size, or a number with a unit such as 64MiB."},
	"along":      {object{"anyOf": []object{name, {"type": "array", "items": name}}}, "The axis to work along. In a concat, that of each operand."},
	"into":       {axes, "The axis that the step adds. In a reshape, the axes."},
	"from":       {axes, "The axes that a reshape replaces, outermost first. Only the first may be split."},
	"axes":       {with(byName(name), object{"minProperties": 1}), "{old: new}: the axes to rename."},
	"at":         {operand, "The integer tensor of ids. A negative one is padding, and gives 0."},
	"outside":    {choice("error", "zero"), "What an id past the end of the axis gives. The default is an error."},
	"op":         {choice("sum", "prod", "max", "min"), "The scan's reduction. The default is sum."},
	"exclusive":  {boolean, "Leaves each element out of its own prefix."},
	"by":         {integer, "How far to shift: an integer or an expression of sizes. The default is 1."},
	"wrap":       {boolean, "Brings what leaves one end in at the other, in place of zeros."},
	"before":     {integer, "How many taps precede each element: an integer or an expression of sizes. The default centres the window."},
	"start":      {integer, "Where the slice starts: an integer or an expression of sizes. The default is 0."},
}

var requiredOptions = map[string][]string{
	"sum": {"over"}, "mean": {"over"}, "max": {"over"}, "min": {"over"}, "prod": {"over"}, "matmul": {"over"},
	"any": {"over"}, "all": {"over"},
	"reduce_scatter": {"split"}, "all_to_all": {"split"}, "scatter": {"split"}, "gather": {"root"}, "reduce": {"root"},
	"top_k": {"over", "into"}, "take": {"at", "along"}, "scan": {"along"}, "shift": {"along"}, "window": {"along", "into"},
	"rename": {"axes"}, "reshape": {"from", "into"}, "slice": {"along", "into"}, "concat": {"along", "into"},
	"group_norm": {"groups", "of"},
	"dispatch":   {"to", "among"},
}
