package golang

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/dave/jennifer/jen"
)

// declarePresets takes the fields of Params in declared order.
func (p Package) declarePresets(f *jen.File, paramFields []string) {
	prog := p.Manifest.Program
	if len(prog.Presets) == 0 {
		return
	}
	sizeFields, names := fieldNames(prog.SettableSizes()), strings.Join(prog.PresetNames(), ", ")
	comment(f.Group, "Preset returns the defaults, changed as one of the recipe's presets says: %s.", names)
	f.Func().Id("Preset").Params(jen.Id("name").String()).Params(jen.Id("Sizes"), jen.Id("Params"), jen.Error()).Block(
		jen.List(jen.Id("sizes"), jen.Id("params")).Op(":=").List(jen.Id("DefaultSizes").Call(), jen.Id("DefaultParams").Call()),
		jen.Switch(jen.Id("name")).BlockFunc(func(g *jen.Group) {
			for _, preset := range prog.Presets {
				var settings []jen.Code
				for _, name := range slices.Sorted(maps.Keys(preset.Sizes)) {
					settings = append(settings, jen.Id("sizes").Dot(sizeFields[name]).Op("=").Op(strconv.FormatInt(preset.Sizes[name], 10)))
				}
				for i, param := range prog.Params {
					if value, set := preset.Params[param.Name]; set {
						settings = append(settings, jen.Id("params").Dot(paramFields[i]).Op("=").Lit(value))
					}
				}
				g.Case(jen.Lit(preset.Name)).Block(settings...)
			}
			g.Default().Block(jen.Return(jen.Id("Sizes").Values(), jen.Id("Params").Values(), jen.Qual("fmt", "Errorf").Call(
				jen.Lit("%w: there is no preset %q; the presets are %s"), p.runtime("ErrBadInput"), jen.Id("name"), jen.Lit(names))))
		}),
		jen.Return(jen.Id("sizes"), jen.Id("params"), jen.Nil()),
	)
}
