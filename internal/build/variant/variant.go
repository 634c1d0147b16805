// Package variant derives the forms of a recipe that a benchmark needs compiled: other dtypes and reductions of
// a plain collective, its in-place twin, and other values of chunks. Each comes from an edit of the recipe's
// syntax tree, so the checker sees it as it would a user's.
package variant

import (
	"fmt"
	"slices"

	"github.com/cclgen/cclgen/internal/compiler"
	"github.com/cclgen/cclgen/internal/compiler/check"
	"github.com/cclgen/cclgen/internal/options"
	"github.com/cclgen/cclgen/internal/program"
	"github.com/cclgen/cclgen/runtime/result"
)

// maxVariants bounds a build, in which each takes some seconds. It admits every type with every op.
const maxVariants = 128

// Wanted is what a benchmark asks for. Its zero value asks for the recipe as written, and its twin.
type Wanted struct {
	Type, Op string // nccl-tests' words or options.All; empty for the recipe's own
	AnyRoot  bool   // a plain collective's root must be a size
	Chunks   []int64
}

// Variant is a program with the labels of a harness.Variant.
type Variant struct {
	Program              *program.Program
	Collective, Type, Op string
	InPlace              bool
	Chunks               int64
}

// Set is what one harness holds.
type Set struct {
	// Main is for a run. It is the program of the variant closest to the recipe as written.
	Main *program.Program

	// Variants is empty if Main is all that a benchmark needs. An in-place one follows its twin.
	Variants []Variant
}

// deriver works on one recipe.
type deriver struct {
	file    string
	text    []byte
	written *program.Program
	wanted  Wanted
	set     Set
}

// draft is a variant that is yet to be checked.
type draft struct {
	Variant
	edits []edit
}

func (d draft) with(edits ...edit) draft {
	d.edits = slices.Concat(d.edits, edits)
	return d
}

// Derive returns the variants of a recipe's text. Errors in the text call the file name.
func Derive(file string, text []byte, wanted Wanted) (Set, error) {
	written, err := check.Source(file, text)
	if err != nil {
		return Set{}, err
	}
	d := &deriver{file: file, text: text, written: written, wanted: wanted}
	drafts, err := d.elementDrafts()
	if err != nil {
		return Set{}, err
	}
	if drafts, err = d.chunkDrafts(drafts); err != nil {
		return Set{}, err
	}
	if drafts[0].Collective == "" && drafts[0].Chunks == 0 {
		return Set{Main: written}, nil
	}
	for _, draft := range drafts {
		if err := d.add(draft); err != nil {
			return Set{}, err
		}
		if len(d.set.Variants) > maxVariants {
			return Set{}, fmt.Errorf("these flags need more than %d variants of %s compiled; "+
				"ask for fewer types, ops or values of chunks", maxVariants, written.Name)
		}
	}
	return d.set, nil
}

// elementDrafts has one draft for each wanted type and op.
func (d *deriver) elementDrafts() ([]draft, error) {
	base := draft{Variant: Variant{Collective: Collective(d.written)}}
	if base.Collective == "" {
		if d.wanted.Type != "" || d.wanted.Op != "" {
			return nil, fmt.Errorf("--datatype and --op (-d and -o of bench) are for a plain collective, "+
				"which %s is not; drop them, and edit the recipe", d.written.Name)
		}
		return []draft{base}, nil
	}
	if root, rooted := rootOf(d.written); rooted && root.Size == "" && d.wanted.AnyRoot {
		base = base.with(withRootSize(root.At))
	}
	step := d.written.Values[1]
	ops := []string{""} // nccl-tests ignores -o where nothing is reduced
	if step.Reduce != "" {
		ops = choices(d.wanted.Op, string(step.Reduce), options.BenchOps)
	}
	var drafts []draft
	for _, base.Type = range choices(d.wanted.Type, typeWords[step.Type.DType], options.BenchTypes) {
		for _, base.Op = range ops {
			drafts = append(drafts, base.with(d.elementEdits(dtypeOf(base.Type), program.Reduction(base.Op))...))
		}
	}
	return drafts, nil
}

func choices(wanted, own string, all []string) []string {
	switch wanted {
	case "":
		return []string{own}
	case options.All:
		return all
	}
	return []string{wanted}
}

// elementEdits leaves to the vendor the reductions that nccl-tests does, so that the same bytes move.
func (d *deriver) elementEdits(dtype program.DType, op program.Reduction) (edits []edit) {
	if step := d.written.Values[1]; dtype != step.Type.DType || op != step.Reduce {
		edits = append(edits, withElements(dtype, op))
	}
	switch {
	case op == "", d.wanted.Type == "" && d.wanted.Op == "":
	case dtype.IsFP8():
		edits = append(edits, withAccumulate("f32"))
	case dtype.IsHalf() && d.wanted.Type != "", !dtype.IsHalf() && dtype.IsFloat() && (op == program.Max || op == program.Min),
		!dtype.IsFloat() && op == program.Avg:
		edits = append(edits, withAccumulate("native"))
	}
	return edits
}

// chunkDrafts multiplies drafts by the wanted values of chunks.
func (d *deriver) chunkDrafts(drafts []draft) ([]draft, error) {
	if len(d.wanted.Chunks) == 0 || slices.Contains(d.written.SettableSizes(), options.SweepChunks) {
		return drafts, nil
	}
	steps := chunkedSteps(d.written)
	if len(steps) == 0 {
		return nil, fmt.Errorf("--sweep chunks: no step of %s can run in chunks; that takes a collective with an axis to "+
			"slice, a dispatch, or a group_norm that communicates and has a batch axis; sweep one of its sizes", d.written.Name)
	}
	var chunked []draft
	for _, draft := range drafts {
		for _, draft.Chunks = range d.wanted.Chunks {
			chunked = append(chunked, draft.with(withChunks(steps, draft.Chunks)))
		}
	}
	return chunked, nil
}

// add checks a draft, and adds it with its twin if a call can take one buffer for both its tensors.
func (d *deriver) add(own draft) (err error) {
	if own.Variant, err = d.finish(own); err != nil {
		return err
	}
	if d.set.Main == nil {
		d.set.Main = own.Program
	}
	forms := []Variant{own.Variant}
	if own.Collective != "" && own.Collective != result.SendRecv { // a shift has no in_place
		twin, err := d.finish(own.with(withInPlace(!own.InPlace)))
		switch {
		case err != nil:
			return err
		case own.InPlace:
			forms = []Variant{twin, own.Variant}
		case twin.InPlace:
			forms = append(forms, twin)
		}
	}
	d.set.Variants = append(d.set.Variants, forms...)
	return nil
}

func (d *deriver) finish(draft draft) (v Variant, err error) {
	v = draft.Variant
	if v.Program, err = check.Edited(d.file, d.text, inTurn(draft.edits)); err != nil || v.Collective == "" {
		return v, err
	}
	plan, err := compiler.Compile(v.Program)
	if err != nil {
		return v, err
	}
	v.InPlace = len(plan.Manifest().Views) > 0
	return v, nil
}
