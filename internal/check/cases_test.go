package check

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cclgen/cclgen/internal/recipe"
	"github.com/cclgen/cclgen/runtime/program"
)

// The oracle and the compiler both trust this package, so only PyTorch's results can show that it misreads a step.
func TestPyTorchCasesUseTheWholeLanguage(t *testing.T) {
	paths, err := filepath.Glob("../../testdata/cases/*/recipe.yaml")
	require.NoError(t, err)
	used := map[string]bool{}
	for _, path := range paths {
		noteUses(t, path, used)
	}
	wanted := []string{"as", string(program.FnNeg), string(program.FnIndex), string(program.FnInf), string(program.FnSize), string(program.FnParam)}
	for _, o := range ops() {
		wanted = append(wanted, o.name+": "+o.name)
		for _, option := range o.options {
			wanted = append(wanted, o.name+": "+option)
		}
	}
	for _, table := range []map[string]function{operators, functions} {
		for _, f := range table {
			wanted = append(wanted, string(f.fn))
		}
	}
	for _, word := range wanted {
		assert.True(t, used[word], "no case in testdata/cases uses %q; add it to one, and to language.py there", word)
	}
}

// noteUses notes each function by its name, and each key of a step as "OP: KEY".
func noteUses(t *testing.T, path string, used map[string]bool) {
	text, err := Read(path)
	require.NoError(t, err)
	p, err := Edited(path, text, func(r *recipe.Recipe) {
		for _, step := range r.Steps {
			used["as"] = used["as"] || step.Value.Get("as") != nil
			for _, o := range ops() {
				for _, entry := range step.Value.Entries {
					if step.Value.Get(o.name) != nil {
						used[o.name+": "+entry.Key.Text] = true
					}
				}
			}
		}
	})
	require.NoError(t, err)
	var walk func(e *program.Expr)
	walk = func(e *program.Expr) {
		used[string(e.Fn)] = true
		for _, arg := range e.Args {
			walk(arg)
		}
	}
	for _, v := range p.Values {
		if v.Expr != nil {
			walk(v.Expr)
		}
	}
}
