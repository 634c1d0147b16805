package golang

import (
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/cclgen/cclgen/internal/program"
)

// markField tells a deliberate 0 in Sizes or Params from a field that a literal leaves out.
const markField = "fromDefaults"

func declareMark(fields *jen.Group, needed bool) {
	if needed {
		fields.Line().Id(markField).Bool().Comment("so no field is forgotten, and a 0 is meant")
	}
}

func setMark(literal *jen.Group, needed bool) {
	if needed {
		literal.Line().Id(markField).Op(":").True()
	}
}

// checksParams is false where a forgotten param has its default anyway.
func (p Package) checksParams() bool {
	return slices.ContainsFunc(p.Manifest.Program.Params, func(param program.Param) bool { return param.Default != 0 })
}

// declareParamsCheck takes the fields of Params in declared order.
func (p Package) declareParamsCheck(f *jen.File, fields []string) {
	if !p.checksParams() {
		return
	}
	prog := p.Manifest.Program
	f.Line()
	f.Func().Params(jen.Id("p").Id("Params")).Id("check").Params().Error().BlockFunc(func(g *jen.Group) {
		for i, param := range prog.Params {
			if param.Default != 0 {
				g.If(jen.Id("p").Dot(fields[i]).Op("==").Lit(0).Op("&&").Op("!").Id("p").Dot(markField)).Block(
					jen.Return(p.runtime("ParamLeftOut").Call(jen.Lit(prog.Name), jen.Lit(fields[i]))),
				)
			}
		}
		g.Return(jen.Nil())
	})
}

// checkParams is the statement that returns others, and the error of a forgotten param.
func (p Package) checkParams(others ...jen.Code) jen.Code {
	if !p.checksParams() {
		return jen.Null()
	}
	return jen.If(jen.Err().Op(":=").Id("params").Dot("check").Call(), jen.Err().Op("!=").Nil()).Block(
		jen.Return(append(others, jen.Err())...),
	)
}
