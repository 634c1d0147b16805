// Package schema describes the form of a recipe as a JSON Schema, for editors. It only arranges the keys that
// packages recipe and check declare.
package schema

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"github.com/cclgen/cclgen/internal/compiler/check"
	"github.com/cclgen/cclgen/internal/compiler/recipe"
	"github.com/cclgen/cclgen/internal/program"
)

type form = recipe.Form

// JSON returns the schema, in draft 7, which editors support best.
func JSON() ([]byte, error) {
	words := check.Words()
	text, err := json.MarshalIndent(record(recipe.TopKeys).With(form{
		"$schema":     "http://json-schema.org/draft-07/schema#",
		"title":       "cclgen recipe",
		"description": "A distributed kernel: its tensors, how they are spread over the ranks, and its steps.",
		"definitions": form{
			"input":  tensor(words.InputKeys),
			"output": tensor(words.OutputKeys),
			"fill":   fill(words.FillKeys, words.Distributions),
			"change": fill(words.ChangeKeys, append(slices.Clip(words.Distributions), "scale")),
			"step":   step(words.Steps),
			"dtype":  dtype(words),
		},
	}), "", "  ")
	return append(text, '\n'), err
}

func help(key recipe.Key) string {
	if key.Default != "" {
		return key.Help + " The default is " + key.Default + "."
	}
	return key.Help
}

func required(keys recipe.Keys) []string {
	return slices.DeleteFunc(slices.Clone(keys), func(key recipe.Key) bool { return key.Required == "" }).Names()
}

// record is a map that has no keys but these.
func record(keys recipe.Keys) form {
	properties := form{}
	for _, key := range keys {
		properties[key.Name] = key.Holds.With(form{"description": help(key)})
	}
	record := form{"type": "object", "properties": properties, "additionalProperties": false}
	if names := required(keys); names != nil {
		record["required"] = names
	}
	return record
}

func tensor(keys recipe.Keys) form {
	// Only a mesh has room for both, and there both are maps.
	short := form{"not": form{"type": "object"}}
	return record(keys).With(form{
		"not": form{"required": []string{"split", "partial"}, "properties": form{"split": short, "partial": short}},
	})
}

func fill(keys recipe.Keys, exactlyOne []program.FillKind) form {
	var choices []form
	for _, name := range exactlyOne {
		choices = append(choices, form{"required": []program.FillKind{name}})
	}
	return record(keys).With(form{"oneOf": choices, "dependencies": form{"skew": []string{"ids"}}})
}

// step lists every op and option in one place, where editors look for what to offer. The op that is
// present then narrows them down.
func step(steps []check.Step) form {
	var all recipe.Keys
	var anyOp []form
	narrowed := form{}
	for _, s := range steps {
		own := form{}
		for _, key := range s.Keys() {
			shared := merged(steps, key.Name)
			if all = append(all, shared); !reflect.DeepEqual(shared.Holds, key.Holds) {
				own[key.Name] = key.Holds
			}
		}
		rules := form{"required": append([]string{s.Name}, required(s.Options)...), "propertyNames": recipe.OneOf(s.Keys().Names()...)}
		if len(own) > 0 {
			rules["properties"] = own
		}
		anyOp, narrowed[s.Name] = append(anyOp, form{"required": []string{s.Name}}), rules
	}
	return record(all).With(form{
		"type":         []string{"object", "string", "number", "boolean"},
		"description":  "An expression, or an op with its options.",
		"anyOf":        anyOp,
		"dependencies": narrowed,
	})
}

// merged is an optional key that holds and means whatever it does in any op.
func merged(steps []check.Step, name string) recipe.Key {
	var forms []form
	var meanings []string
	ops := map[string][]string{} // by meaning
	for _, s := range steps {
		for _, key := range s.Keys() {
			if key.Name != name {
				continue
			}
			if !slices.ContainsFunc(forms, func(f form) bool { return reflect.DeepEqual(f, key.Holds) }) {
				forms = append(forms, key.Holds)
			}
			if ops[help(key)] == nil {
				meanings = append(meanings, help(key))
			}
			ops[help(key)] = append(ops[help(key)], s.Name)
		}
	}
	key := recipe.Key{Name: name, Holds: forms[0]}
	if len(forms) > 1 {
		key.Holds = recipe.AnyOf(forms...)
	}
	// The usual meaning comes first, and the others name their ops.
	slices.SortStableFunc(meanings, func(a, b string) int { return len(ops[b]) - len(ops[a]) })
	key.Help = meanings[0]
	for _, other := range meanings[1:] {
		key.Help += " In " + strings.Join(ops[other], ", ") + ": " + strings.ToLower(other[:1]) + other[1:]
	}
	return key
}

// dtype offers the short names, and accepts every spelling.
func dtype(words check.Vocabulary) form {
	spellings := recipe.AnyCase(slices.Concat(words.DTypes, words.DTypeAliases)...)
	return recipe.AnyOf(recipe.OneOf(words.DTypes...), form{"type": "string", "pattern": "^(" + recipe.AnyCase("torch") + `\.)?` + spellings + "$"})
}
