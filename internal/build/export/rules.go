package export

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/cclgen/cclgen/internal/program"
)

// rule is a condition on the sizes, in C++.
type rule struct{ Condition, Cause string }

// meshRule is nil for a recipe that declares no mesh.
func (a *arithmetic) meshRule() *rule {
	dims := a.meshDims()
	if len(dims) == 0 {
		return nil
	}
	cells := a.variables[dims[0]]
	for _, dim := range dims[1:] {
		cells = a.call("times", cells, a.variables[dim])
	}
	return &rule{
		a.joined(dims, " > 0 && ") + " > 0 && " + cells + " == n_ranks",
		"the mesh does not fit: use a rank count that equals " + strings.Join(dims, " * "),
	}
}

func (a *arithmetic) place(value *program.Value) string {
	return fmt.Sprintf("%s (%s:%d)", value.Step(), a.program.Source, value.Pos.Line)
}

var largest = regexp.MustCompile(fmt.Sprintf(`\b%d\b`, int64(program.MaxElements)))

// rules prints each rule of the program once. The checker has held those on constants alone.
func (a *arithmetic) rules() (rules []rule) {
	printed := map[string]bool{}
	for _, size := range a.variables {
		printed[size+" <= kLargest"] = true // where the size is read
	}
	for _, value := range a.program.Values {
		for _, r := range value.Rules() {
			if len(mentions(r.Holds)) == 0 {
				continue
			}
			if condition := largest.ReplaceAllString(a.expr(r.Holds), "kLargest"); !printed[condition] {
				printed[condition], rules = true, append(rules, rule{condition, a.place(&value) + ": " + r.Must})
			}
		}
	}
	return rules
}
