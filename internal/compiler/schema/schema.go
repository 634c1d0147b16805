// Package schema describes the form of a recipe as a JSON Schema, for editors. Which keys, ops and
// dtypes there are comes from the checker; what each key holds and means is in keys.go.
package schema

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/cclgen/cclgen/internal/compiler/check"
	"github.com/cclgen/cclgen/internal/compiler/recipe"
)

// object is a schema, or a map of them.
type object = map[string]any

// JSON returns the schema, in draft 7, which editors support best.
func JSON() ([]byte, error) { return render(recipe.TopKeys(), check.Words()) }

func render(topKeys []string, words check.Vocabulary) ([]byte, error) {
	var b builder
	root := b.record(topKeys, "cclgen", "name", "outputs", "steps")
	root["$schema"] = "http://json-schema.org/draft-07/schema#"
	root["title"] = "cclgen recipe"
	root["description"] = "A distributed kernel: its tensors, how they are spread over the ranks, and its steps."
	root["definitions"] = object{
		"input":  b.tensor(words.InputKeys),
		"output": b.tensor(words.OutputKeys),
		"fill":   b.fill(words),
		"change": b.change(words),
		"step":   b.step(words.Ops),
		"dtype":  dtype(words),
	}
	if len(b.undescribed) > 0 {
		return nil, fmt.Errorf("the schema has no description of the keys %q", b.undescribed)
	}
	text, err := json.MarshalIndent(root, "", "  ")
	return append(text, '\n'), err
}

type builder struct{ undescribed []string }

// record is a map that has no keys but these.
func (b *builder) record(names []string, required ...string) object {
	properties := object{}
	for _, name := range names {
		k, ok := keys[name]
		if !ok {
			b.undescribed = append(b.undescribed, name)
		}
		properties[name] = with(k.value, object{"description": k.description})
	}
	record := object{"type": "object", "properties": properties, "additionalProperties": false}
	if len(required) > 0 {
		record["required"] = required
	}
	return record
}

func (b *builder) tensor(names []string) object {
	// Only a mesh has room for both, and there both are maps.
	short := object{"not": object{"type": "object"}}
	both := with(needs("split", "partial"), object{"properties": object{"split": short, "partial": short}})
	return with(b.record(names, "dtype", "shape"), object{"not": both})
}

func (b *builder) fill(words check.Vocabulary) object {
	return with(b.record(words.FillKeys), object{
		"oneOf":        eachNeeded(words.Distributions),
		"dependencies": object{"skew": []string{"ids"}},
	})
}

func (b *builder) change(words check.Vocabulary) object {
	return with(b.record(words.ChangeKeys), object{
		"oneOf":        eachNeeded(append(slices.Clone(words.Distributions), "scale")),
		"dependencies": object{"skew": []string{"ids"}},
	})
}

// step lists every op and option in one place, where editors look for what to offer. The op that is
// present then narrows them down.
func (b *builder) step(ops map[string][]string) object {
	var names []string
	narrowed := object{}
	opNames := slices.Sorted(maps.Keys(ops))
	for _, op := range opNames {
		own := append([]string{op}, ops[op]...)
		names = append(names, own...)
		narrowed[op] = with(needs(append(own[:1:1], requiredOptions[op]...)...), object{"propertyNames": object{"enum": own}})
	}
	return with(b.record(names), object{
		"type":         []string{"object", "string", "number", "boolean"},
		"description":  "An expression, or an op with its options.",
		"anyOf":        eachNeeded(opNames),
		"dependencies": narrowed,
	})
}

// dtype offers the short names, and accepts every spelling.
func dtype(words check.Vocabulary) object {
	spellings := anyCase(slices.Concat(words.DTypes, words.DTypeAliases)...)
	return object{"anyOf": []object{
		{"enum": words.DTypes},
		{"type": "string", "pattern": "^(" + anyCase("torch") + `\.)?` + spellings + "$"},
	}}
}

// anyCase is a pattern for any of some plain words in either case, since JSON Schema has no flag for that.
func anyCase(words ...string) string {
	var pattern strings.Builder
	for _, r := range strings.Join(words, "|") {
		if unicode.IsLetter(r) {
			fmt.Fprintf(&pattern, "[%c%c]", r, unicode.ToUpper(r))
		} else {
			pattern.WriteRune(r)
		}
	}
	return "(" + pattern.String() + ")"
}

func needs(names ...string) object { return object{"required": names} }

func eachNeeded(names []string) []object {
	var choices []object
	for _, name := range names {
		choices = append(choices, needs(name))
	}
	return choices
}

func with(base, more object) object {
	merged := object{}
	maps.Copy(merged, base)
	maps.Copy(merged, more)
	return merged
}
