package variant

import (
	"slices"
	"strconv"

	"github.com/cclgen/cclgen/internal/compiler/recipe"
	"github.com/cclgen/cclgen/internal/program"
)

// edit is a change to a recipe's syntax tree.
type edit func(*recipe.Recipe)

func inTurn(edits []edit) edit {
	return func(r *recipe.Recipe) {
		for _, apply := range edits {
			apply(r)
		}
	}
}

// set gives a key of an entry's map a value, or removes it for nil.
func set(entry *recipe.Entry, key string, value *recipe.Node) {
	entry.Value = entry.Value.With(key, value)
}

func scalar(text string) *recipe.Node { return &recipe.Node{Text: text} }

// withElements sets a plain collective's dtype and reduction, and gives it inputs that suit them.
func withElements(dtype program.DType, op program.Reduction) edit {
	return func(r *recipe.Recipe) {
		set(&r.Inputs[0], "dtype", scalar(string(dtype)))
		set(&r.Outputs[0], "dtype", scalar(string(dtype)))
		set(&r.Steps[0], "as", nil)
		set(&r.Inputs[0], "fill", nil)
		r.Cases = nil
		if op != "" {
			set(&r.Inputs[0], "partial", scalar(string(op)))
		}
		if op == program.Prod && !dtype.IsFloat() { // one 0 among the terms would hide all the others
			bounds := &recipe.Node{Kind: recipe.List, Items: []*recipe.Node{scalar("1"), scalar("4")}}
			set(&r.Inputs[0], "fill", new(recipe.Node).With("uniform", bounds))
		}
	}
}

func withAccumulate(how string) edit {
	return func(r *recipe.Recipe) { set(&r.Steps[0], "accumulate", scalar(how)) }
}

func withInPlace(inPlace bool) edit {
	return func(r *recipe.Recipe) { set(&r.Steps[0], "in_place", scalar(strconv.FormatBool(inPlace))) }
}

// withRootSize turns a plain collective's fixed root into a size, which can be set at run time.
func withRootSize(root int64) edit {
	return func(r *recipe.Recipe) {
		name := "root"
		for slices.ContainsFunc(slices.Concat(r.Sizes, r.Fixed, r.Params, r.Inputs, r.Steps), func(e recipe.Entry) bool { return e.Key.Text == name }) {
			name += "_"
		}
		r.Sizes = recipe.WithEntry(r.Sizes, name, &recipe.Node{Pos: r.Steps[0].Key.Pos, Text: strconv.FormatInt(root, 10)})
		for _, entry := range []*recipe.Entry{&r.Inputs[0], &r.Outputs[0], &r.Steps[0]} {
			if entry.Value.Get("root") != nil {
				set(entry, "root", scalar(name))
			}
		}
	}
}

func withChunks(steps []string, chunks int64) edit {
	return func(r *recipe.Recipe) {
		for i := range r.Steps {
			if slices.Contains(steps, r.Steps[i].Key.Text) {
				set(&r.Steps[i], "chunks", scalar(strconv.FormatInt(chunks, 10)))
			}
		}
	}
}

// chunkedSteps names the steps that have chunks, or else those that it would slice.
func chunkedSteps(p *program.Program) []string {
	var have, could []string
	for _, step := range p.Values {
		if step.Chunks != nil {
			have = append(have, step.Name)
		}
		if takesChunks(step) {
			could = append(could, step.Name)
		}
	}
	if len(have) > 0 {
		return have
	}
	return could
}

func takesChunks(step program.Value) bool {
	//exhaustive:ignore no other takes chunks unless its recipe says so
	switch step.Op {
	case program.OpDispatch:
		return true
	case program.OpAllToAll: // only along an axis that it neither splits nor joins
		return len(step.Type.Axes) > 2
	case program.OpGroupNorm: // only along a batch axis
		return step.Across != "" && len(step.Type.Axes) > len(step.Over)+1
	}
	return vectorCollectives[step.Op] != "" && len(step.Type.Axes) > 0
}
