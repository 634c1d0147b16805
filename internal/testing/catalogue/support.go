package catalogue

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/cclgen/cclgen/internal/compiler"
	"github.com/cclgen/cclgen/internal/compiler/check"
	"github.com/cclgen/cclgen/internal/compiler/diag"
	"github.com/cclgen/cclgen/internal/compiler/emit/gpu"
	"github.com/cclgen/cclgen/internal/program"
)

// row is one probe in every dtype.
type row struct {
	Name    string
	Options []string
	Cells   []string
}

// refusal is something that is not supported, with the checker's words for it.
type refusal struct{ What, Message string }

type matrix struct {
	DTypes          []string
	Ops, Reductions []row
	Refusals        []refusal
}

// Support returns docs/support.md.
func Support() (string, error) {
	words := check.Words()
	m := &matrix{DTypes: words.DTypes}
	var err error
	if m.Ops, err = m.rows(opProbes); err != nil {
		return "", err
	}
	for i, op := range m.Ops {
		m.Ops[i].Options = words.Ops[op.Name]
		delete(words.Ops, op.Name)
	}
	if len(words.Ops) > 0 {
		return "", fmt.Errorf("add probes of %v to internal/testing/catalogue", slices.Sorted(maps.Keys(words.Ops)))
	}
	if m.Reductions, err = m.rows(reductionProbes()); err != nil {
		return "", err
	}
	for _, gap := range gapProbes {
		_, err := check.Source("probe", gap.recipe("f32"))
		message, refused := firstMessage(err)
		if !refused {
			return "", fmt.Errorf("%s is no longer refused: remove its probe", gap.name)
		}
		m.Refusals = append(m.Refusals, refusal{gap.name, message})
	}
	return render("support", m)
}

// rows tries the probes in every dtype, and notes what the checker refuses.
func (m *matrix) rows(probes []probe) ([]row, error) {
	var all []row
	for _, p := range probes {
		r := row{Name: p.name}
		var refusedIn, messages []string
		for _, dtype := range m.DTypes {
			result, err := p.try(dtype)
			if message, refused := firstMessage(err); refused && dtype != "f32" {
				refusedIn, messages = append(refusedIn, dtype), append(messages, message)
				result = "**no**"
			} else if err != nil {
				return nil, fmt.Errorf("the probe of %s in %s: %w", p.name, dtype, err)
			}
			r.Cells = append(r.Cells, result)
		}
		if len(refusedIn) > 0 {
			m.Refusals = append(m.Refusals, refusal{"`" + p.name + "` in " + code(refusedIn), messages[0]})
		}
		all = append(all, r)
	}
	return all, nil
}

// try takes a probe as far as both sources, and returns the dtype of its step.
func (p probe) try(dtype string) (string, error) {
	checked, err := check.Source("probe", p.recipe(dtype))
	if err != nil {
		return "", err
	}
	plan, err := compiler.Compile(checked)
	if err != nil {
		return "", err
	}
	for _, dialect := range []gpu.Dialect{gpu.CUDA, gpu.HIP} {
		if _, err := gpu.Emit(plan, dialect, "probe"); err != nil {
			return "", err
		}
	}
	step := slices.IndexFunc(checked.Values, func(v program.Value) bool { return v.Name == "y" })
	if result := string(checked.Values[step].Type.DType); result != dtype {
		return result, nil
	}
	return "=", nil
}

// firstMessage returns the checker's first complaint, if err is the checker's.
func firstMessage(err error) (string, bool) {
	var list diag.List
	if !errors.As(err, &list) {
		return "", false
	}
	return list[0].Cause, true
}
