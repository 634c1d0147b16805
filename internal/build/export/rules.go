package export

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cclgen/cclgen/internal/program"
)

// rule is a condition on the sizes, in C++. These are the rules of program.Bind.
type rule struct{ Condition, Cause string }

// meshRule is nil for a recipe that declares no mesh.
func (a *arithmetic) meshRule() *rule {
	dims := a.meshDims()
	if len(dims) == 0 {
		return nil
	}
	cells := a.checkedProduct(strings.Fields(a.joined(dims, " ")))
	return &rule{
		a.joined(dims, " > 0 && ") + " > 0 && " + cells + " == n_ranks",
		"the mesh does not fit: use a rank count that equals " + strings.Join(dims, " * "),
	}
}

func (a *arithmetic) place(value program.Value) string {
	return fmt.Sprintf("%s (%s:%d)", strings.TrimSuffix(value.Name, ".index"), a.program.Source, value.Pos.Line)
}

func (a *arithmetic) rules() []rule {
	var rules []rule
	for _, value := range a.program.Values {
		require := func(condition, format string, args ...any) {
			if !slices.ContainsFunc(rules, func(r rule) bool { return r.Condition == condition }) {
				rules = append(rules, rule{condition, a.place(value) + ": " + fmt.Sprintf(format, args...)})
			}
		}
		a.typeRules(value.Type, require)
		a.optionRules(value, require)
		a.axisRules(value, require)
	}
	return rules
}

type requirer func(condition, format string, args ...any)

func (a *arithmetic) typeRules(t program.Type, require requirer) {
	if len(t.Axes) > 1 {
		factors := strings.Fields(a.joined(slices.Sorted(slices.Values(t.Axes)), " "))
		require(a.checkedProduct(factors)+" <= kLargest", "over 2^56 elements: use smaller sizes")
	}
	for _, root := range t.Layout.Roots {
		if root.Size != "" {
			require(a.variables[root.Size]+" < "+a.variables[root.Dim], "the root, %s, must be below %s", root.Size, root.Dim)
		} else if root.At > 0 {
			require(fmt.Sprintf("%d < %s", root.At, a.variables[root.Dim]), "the root, %d, must be below %s", root.At, root.Dim)
		}
	}
}

func (a *arithmetic) optionRules(value program.Value, require requirer) {
	if value.Groups != nil {
		groups := a.operand(value.Groups)
		require(fmt.Sprintf("%s > 0 && %s %% %[1]s == 0", groups, a.variables[value.Axis]), "groups must divide %s", value.Axis)
	}
	if value.Chunks != nil && value.Chunks.Fn != program.FnConst {
		require(fmt.Sprintf("%s >= 1 && %[1]s <= 1024", a.operand(value.Chunks)), "chunks must be from 1 to 1024")
	}
	if value.MaxBytes != nil {
		wire := value.WireDType()
		require(fmt.Sprintf("%s >= %s * %d", a.operand(value.MaxBytes), a.variables[value.Across], wire.Bytes()),
			"max_bytes must hold one %s element for each rank", wire)
	}
	if value.Offset != nil && value.Offset.Fn != program.FnConst {
		require(fmt.Sprintf("std::abs(%s) <= kLargest", a.expr(value.Offset)), "the offset must be from -2^56 to 2^56")
	}
}

func (a *arithmetic) axisRules(value program.Value, require requirer) {
	axis := a.variables[value.Axis]
	switch value.Op {
	case program.OpTopIndex:
		require(a.variables[value.Into[0]]+" <= "+axis, "%s must be at most %s", value.Into[0], value.Axis)
		require(axis+" <= INT32_MAX", "an i32 cannot index %s: use a size below 2^31", value.Axis)
	case program.OpRename:
		for i, old := range value.From {
			require(a.variables[old]+" == "+a.variables[value.Into[i]], "%s must equal %s", value.Into[i], old)
		}
	case program.OpReshape:
		require(a.product(value.From)+" == "+a.product(value.Into),
			"%s must equal %s", strings.Join(value.Into, " * "), strings.Join(value.From, " * "))
	case program.OpSlice:
		require(fmt.Sprintf("%s >= 0 && %[1]s + %s <= %s", a.operand(value.Offset), a.variables[value.Into[0]], axis),
			"the slice of %s must lie within %s", value.Into[0], value.Axis)
	case program.OpConcat:
		require(a.joined(value.From, " + ")+" == "+a.variables[value.Into[0]], "%s must equal %s", value.Into[0], strings.Join(value.From, " + "))
	}
}
