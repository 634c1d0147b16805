package check

import (
	"maps"
	"slices"
)

// Vocabulary is the words that the checker knows, for those who describe recipes to other tools.
type Vocabulary struct {
	InputKeys, OutputKeys, FillKeys, ChangeKeys []string

	Distributions []string            // the keys of a fill, of which it has exactly one
	Ops           map[string][]string // each op's options
	DTypes        []string
	DTypeAliases  []string // in lower case, with no torch. prefix
}

// Words returns the checker's vocabulary.
func Words() Vocabulary {
	v := Vocabulary{
		InputKeys:    slices.Clone(inputKeys.Known),
		OutputKeys:   slices.Clone(outputKeys.Known),
		FillKeys:     slices.Clone(fillKeys.Known),
		ChangeKeys:   slices.Clone(changeKeys.Known),
		Ops:          map[string][]string{},
		DTypes:       slices.Clone(shortDTypes),
		DTypeAliases: slices.Concat(longDTypes, slices.Sorted(maps.Keys(otherDTypes))),
	}
	for _, kind := range fillKinds {
		v.Distributions = append(v.Distributions, string(kind))
	}
	for _, o := range ops() {
		v.Ops[o.name] = append(slices.Clone(o.options), "as")
	}
	return v
}
