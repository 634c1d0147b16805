package catalogue

import (
	"errors"
	"fmt"
	"slices"

	"github.com/cclgen/cclgen/internal/compiler"
	"github.com/cclgen/cclgen/internal/compiler/check"
	"github.com/cclgen/cclgen/internal/compiler/diag"
	"github.com/cclgen/cclgen/internal/compiler/emit/gpu"
	"github.com/cclgen/cclgen/internal/program"
)

// row is one probe in every dtype.
type row struct {
	Name  string
	Cells []string
}

// refusal is something that is not supported, with the checker's words for it.
type refusal struct{ What, Message string }

type matrix struct {
	check.Vocabulary
	Ops, Reductions []row
	Refusals        []refusal
}

// Support returns docs/support.md.
func Support() (string, error) {
	m := &matrix{Vocabulary: check.Words()}
	var errs []error
	for _, kind := range m.Partials {
		probe := check.Probe{Input: "partial: " + kind, Steps: "y: {all_reduce: x}", Output: "[m, n]"}
		errs = append(errs, m.add(&m.Reductions, probe.Input, probe))
	}
	native := check.Probe{Input: "partial: sum", Steps: "y: {all_reduce: x, accumulate: native}", Output: "[m, n]"}
	errs = append(errs, m.add(&m.Reductions, "accumulate: native", native))
	for _, step := range m.Steps {
		errs = append(errs, m.add(&m.Ops, step.Name, step.Probe))
		for _, probe := range step.Refused {
			_, err := check.Source("probe", probe.Recipe("f32"))
			message, refused := firstMessage(err)
			if !refused {
				return "", fmt.Errorf("%s is accepted: remove it from the Refused of %s", probe.What, step.Name)
			}
			m.Refusals = append(m.Refusals, refusal{probe.What, message})
		}
	}
	if err := errors.Join(errs...); err != nil {
		return "", err
	}
	return render("support", m)
}

// add tries a probe in every dtype, and notes what the checker refuses.
func (m *matrix) add(rows *[]row, name string, probe check.Probe) error {
	r := row{Name: name}
	var refusedIn, messages []string
	for _, dtype := range m.DTypes {
		result, err := try(probe, dtype)
		if message, refused := firstMessage(err); refused && dtype != "f32" {
			refusedIn, messages = append(refusedIn, dtype), append(messages, message)
			result = "**no**"
		} else if err != nil {
			return fmt.Errorf("the probe of %s in %s: %w", name, dtype, err)
		}
		r.Cells = append(r.Cells, result)
	}
	if len(refusedIn) > 0 {
		m.Refusals = append(m.Refusals, refusal{"`" + name + "` in " + code(refusedIn), messages[0]})
	}
	*rows = append(*rows, r)
	return nil
}

// try takes a probe as far as both sources, and returns the dtype of its step.
func try(p check.Probe, dtype string) (string, error) {
	checked, err := check.Source("probe", p.Recipe(dtype))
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
