package export

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cclgen/cclgen/internal/program"
)

// table is one of Program.Splits, in C++.
type table struct {
	Size, Parts, Stride string
	Lengths             string // names the blocks that NAME_mpi's callers give, if they do
	Declared            bool   // an input or an output has this split
}

// tie says that two tables cut the same elements.
type tie struct {
	From, Into                    int
	FromStride, IntoStride, Cause string
}

// sizesView holds what leads from NAME_mpi's arguments to the sizes and block tables of resize.
func sizesView(c *callInterface) (view, error) {
	p, a := c.program, newArithmetic(c)
	for _, dim := range a.meshDims() {
		for _, size := range a.meshNeeds(dim) {
			if c.localSplit(size) != nil {
				return nil, fmt.Errorf("%s: mesh dimension %s depends on %s, of which a rank is told only its own block; "+
					"to export the recipe, compute the mesh from ranks and sizes that are not split", p.Source, dim, size)
			}
		}
	}
	tables := a.tables()
	var sizes []view
	for _, size := range c.declaredScalars(false) {
		var local *table
		if size.Local != nil {
			local = &tables[slices.Index(p.Splits(), *size.Local)]
		}
		sizes = append(sizes, view{"Name": size.Name, "Argument": size.Argument, "Variable": c.variables[size.Name], "Local": local})
	}
	var given []view
	for _, name := range p.SettableSizes() {
		given = append(given, view{"Name": name, "Variable": c.variables[name]})
	}
	var fixed []view
	for _, size := range a.define(p.FixedSizes()) {
		fixed = append(fixed, view{"Name": strings.TrimPrefix(size.Name, "n_"), "Variable": size.Name, "Value": size.Value})
	}
	grid := slices.DeleteFunc(a.meshNeeds(a.meshDims()...), func(name string) bool {
		return slices.ContainsFunc(c.scalars, func(s scalar) bool { return s.Name == name })
	})
	return view{
		"SizeNames": sizes, "Given": given, "Fixed": fixed, "Extents": a.joined(c.extents(), ", "), "Tables": tables, "Ties": a.ties(),
		"Grid":  view{"Definitions": a.define(grid), "Rule": a.meshRule(), "Legend": meshLegend(c)},
		"Rules": a.rules(), "Calls": a.calls,
	}, nil
}

func (a *arithmetic) tables() []table {
	var tables []table
	for _, split := range a.program.Splits() {
		t := table{Size: a.variables[split.Axis], Parts: a.variables[split.Dim], Stride: a.stride(split.Dim)}
		t.Declared = slices.ContainsFunc(a.tensors, func(t tensor) bool { return slices.Contains(t.Type.Layout.Splits, split) })
		if a.isTold(split) {
			t.Lengths = "blocks_" + strings.TrimPrefix(t.Size, "n_")
		}
		tables = append(tables, t)
	}
	return tables
}

func (a *arithmetic) ties() (ties []tie) {
	splits := a.program.Splits()
	for _, t := range a.program.Ties() {
		ties = append(ties, tie{
			From: slices.Index(splits, t.Ends[0]), FromStride: a.product(t.Inner[0]),
			Into: slices.Index(splits, t.Ends[1]), IntoStride: a.product(t.Inner[1]),
			Cause: fmt.Sprintf("%s: the blocks of %s and of %s must hold the same elements", a.place(t.Step), t.Ends[0].Axis, t.Ends[1].Axis),
		})
	}
	return ties
}

func meshLegend(c *callInterface) string {
	if !c.program.HasMesh() {
		return ""
	}
	return "The ranks form a row-major mesh: " + list(c.program.Mesh, func(dim program.MeshDim) string {
		return dim.Name + " = " + c.program.ExprText(dim.Extent)
	}) + "."
}
