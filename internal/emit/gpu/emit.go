// Package gpu prints a plan as one self-contained CUDA or HIP source file: the support code that the
// plan uses, its kernels, and the host schedule behind the C interface.
package gpu

import (
	"fmt"
	"slices"
	"strings"
	"text/template"

	"github.com/Masterminds/sprig/v3"

	"github.com/cclgen/cclgen/internal/ir"
	"github.com/cclgen/cclgen/templates"
)

// Dialect is a vendor's flavour of the source. It names a folder of templates.
type Dialect string

// The dialects.
const (
	CUDA Dialect = "cuda"
	HIP  Dialect = "hip"
)

// emitter gathers what the file needs while its kernels and schedule are printed.
type emitter struct {
	plan      *ir.Plan
	templates *template.Template
	err       error // the first failure of a template

	features    map[string]bool
	functions   []function
	axes        []*ir.Axis // whose extents the source mentions
	params      []*ir.Param
	kernels     []string
	kernelNames ir.Names
	conversions map[ir.Expr]string // the functors that are defined
	declared    map[*ir.Buffer]bool
}

// Emit returns the source of plan. Everything that it exports starts with symbol.
func Emit(plan *ir.Plan, dialect Dialect, symbol string) ([]byte, error) {
	e := &emitter{plan: plan, features: map[string]bool{}, conversions: map[ir.Expr]string{}}
	var err error
	e.templates, err = template.New("").Option("missingkey=error").Funcs(sprig.TxtFuncMap()).Funcs(template.FuncMap{
		"api":     e.vendorName,
		"include": e.render,
		"uses":    func(feature string) bool { return e.features[feature] },
		"comment": commentLines,
	}).ParseFS(templates.Files, "*.tmpl", "support/*.tmpl", string(dialect)+"/*.tmpl")
	if err != nil {
		return nil, fmt.Errorf("reading the %s templates: %w", dialect, err)
	}
	source := e.render("source", e.file(symbol))
	if e.err != nil {
		return nil, fmt.Errorf("internal error in the %s templates: %w", dialect, e.err)
	}
	return []byte(tidy(source)), nil
}

// UsesBLAS reports whether the source of plan calls cuBLAS or hipBLAS.
func UsesBLAS(plan *ir.Plan) bool {
	return slices.ContainsFunc(plan.Ops, func(op ir.Op) bool {
		_, ok := op.(*ir.Gemm)
		return ok
	})
}

func (e *emitter) render(name string, data any) string {
	var text strings.Builder
	if err := e.templates.ExecuteTemplate(&text, name, data); err != nil && e.err == nil {
		e.err = err
	}
	return strings.Trim(text.String(), "\n")
}

// vendorName spells a name of the runtime API: the vendor's prefix and the name, unless the vendor's
// templates define an exception.
func (e *emitter) vendorName(name string) string {
	if e.templates.Lookup("api."+name) != nil {
		return e.render("api."+name, nil)
	}
	return e.render("api", nil) + name
}

// use asks for sections of the support code.
func (e *emitter) use(features ...string) {
	for _, feature := range features {
		e.features[feature] = true
	}
}

func appendNew[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}
