package schema

import "github.com/cclgen/cclgen/internal/recipe"

// The checker reads every scalar as text. So a number may be quoted, and a name may be a word that
// YAML takes for a boolean.
var (
	name       = object{"type": []string{"string", "boolean"}, "pattern": `^[A-Za-z_][A-Za-z0-9_]*$`}
	number     = object{"type": []string{"number", "string"}}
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
	"params":  {section(with(number, object{"pattern": `^[+-]?\.?[0-9]`})), "Float scalars that each call passes, with their defaults."},
	"inputs":  {section(ref("input")), "The tensors that the caller gives."},
	"outputs": {with(section(ref("output")), object{"type": "object", "minProperties": 1}), "The tensors that the caller gets. Each is the step of its name."},
	"steps":   {with(section(ref("step")), object{"type": "object", "minProperties": 1}), "The computation, as named steps in any order."},

	"dtype":   {ref("dtype"), "The type of the elements."},
	"shape":   {axes, "The whole tensor's axes, row-major, as names under sizes. [] is a scalar."},
	"split":   {name, "The axis of which each rank holds one contiguous block."},
	"partial": {choice("sum", "avg", "prod", "max", "min"), "Each rank holds a term of the full shape, and the tensor is this reduction of the terms."},
	"fill":    {ref("fill"), "How a run generates this input, when no file gives it."},

	"uniform":  {list(2, number), "[lo, hi]: values from lo up to, but not including, hi."},
	"normal":   {list(2, number), "[mean, std]: normally distributed values."},
	"constant": {object{"anyOf": []object{number, list(1, number)}}, "The value of every element."},
	"ids":      {name, "Coordinates along this axis, for an integer input."},
	"skew":     {choice("uniform", "zipf", "one"), "How the ids are spread. The default is uniform."},

	"expr":           {expression, "An elementwise expression, whose operands line up by axis name."},
	"sum":            {name, "Sums this tensor over axes. A split axis gives a partial sum."},
	"mean":           {name, "Averages this tensor over axes. A split axis gives a partial sum."},
	"max":            {name, "The maximum of this tensor over axes. A split axis gives a partial max."},
	"min":            {name, "The minimum of this tensor over axes. A split axis gives a partial min."},
	"prod":           {name, "The product of this tensor over axes. A split axis gives a partial prod."},
	"matmul":         {list(2, name), "[a, b]: the sum of a * b over axes that both have. Other shared axes are batch axes."},
	"all_reduce":     {name, "Finishes this partial, and gives every rank the whole result."},
	"reduce_scatter": {name, "Finishes this partial, and gives each rank its block of the result."},
	"all_gather":     {name, "Gives every rank the whole of this split tensor."},
	"group_norm":     {name, "Normalizes this tensor within groups of an axis, communicating as its layout needs."},
	"dispatch":       {name, "Sends this tensor's rows, one for each token and slot, to the ranks that own their experts."},
	"combine":        {name, "Returns these dispatched rows to their tokens' ranks, and sums them over the slots."},

	"as":         {ref("dtype"), "Rounds the step's result to this dtype."},
	"over":       {axes, "The axes to reduce. In a group_norm, the further axes that the statistics span."},
	"in_place":   {boolean, "Allows the collective to overwrite an input."},
	"chunks":     {count, "Runs the step in this many slices, to overlap it with its neighbours: an integer or a size."},
	"accumulate": {choice("native", "f32"), "native leaves the reduction to the vendor's library, which may round at every hop. The default is f32."},
	"groups":     {count, "The number of groups: an integer or a size."},
	"of":         {name, "The axis that is cut into groups."},
	"eps":        {number, "Added to the variance: a number, a param or a size. The default is 1e-5."},
	"to":         {name, "The integer tensor of each token's and slot's expert. -1 drops the row."},
	"among":      {name, "The axis of the experts."},
	"weights":    {name, "The tensor that scales each row before the sum."},
}

var requiredOptions = map[string][]string{
	"sum": {"over"}, "mean": {"over"}, "max": {"over"}, "min": {"over"}, "prod": {"over"}, "matmul": {"over"},
	"reduce_scatter": {"split"},
	"group_norm":     {"groups", "of"},
	"dispatch":       {"to", "among"},
}
