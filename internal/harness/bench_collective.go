package harness

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cclgen/cclgen/internal/options"
	"github.com/cclgen/cclgen/internal/program"
	resultfile "github.com/cclgen/cclgen/runtime/result"
)

// messageAxes lists the sizes that make up the message of a plain collective.
func messageAxes(p *program.Program) []string {
	return slices.DeleteFunc(slices.Clone(p.Inputs()[0].Type.Axes), func(axis string) bool {
		return !slices.Contains(p.SettableSizes(), axis)
	})
}

// sweepsBytes reports whether -b and -e size the points. Their defaults do, unless another flag gives the sizes.
func (b *bench) sweepsBytes() (bool, error) {
	o, p := b.flags, b.manifest.Program
	if !b.isPlain() || len(messageAxes(p)) == 0 {
		if o.BytesFlag == "" {
			return false, nil
		}
		fix := "drop the flag, since it has no sizes"
		if sizes := p.SettableSizes(); len(sizes) > 0 {
			fix = fmt.Sprintf("sweep one of its sizes (%s), as in --sweep '%s=128..4096*2'", strings.Join(sizes, ", "), sizes[0])
		}
		return false, fmt.Errorf("%s sets the bytes of a plain collective, and %s is not one; %s", o.BytesFlag, p.Name, fix)
	}
	other := ""
	for _, axis := range messageAxes(p) {
		if _, given := o.Sizes[axis]; given {
			other = "--size " + axis
		} else if o.Swept(axis) != nil {
			other = "--sweep " + axis
		}
	}
	switch {
	case o.Preset != "" || o.Swept(options.SweepPreset) != nil:
		other = "a preset"
	case o.Inputs != "":
		other = "--inputs"
	case o.Blocks != nil:
		other = "--blocks"
	}
	if other != "" && o.BytesFlag != "" {
		return false, fmt.Errorf("%s and %s both set the size of the message; drop one of them", o.BytesFlag, other)
	}
	return other == "", nil
}

// byBytes makes the message as long as nccl-tests would. One axis grows, and every other has one element for
// each rank that holds a block of it.
func (b *bench) byBytes(c choice) (choices []choice, err error) {
	requests, err := b.flags.Bytes()
	if err != nil {
		return nil, err
	}
	binding, err := b.bind(c)
	if err != nil {
		return nil, err
	}
	p, ranks := b.manifests[c.variant.Definition].Program, binding.Ranks
	axes := messageAxes(p)
	unit, growing := maps.Clone(c.options.Sizes), axes[len(axes)-1]
	for _, axis := range axes {
		if unit[axis] = 1; options.SplitsAxis(p, axis) {
			unit[axis] = int64(ranks)
		} else {
			growing = axis
		}
	}
	if binding, err = p.Bind(ranks, unit); err != nil {
		return nil, c.blame(err)
	}
	unitBytes := largestTiles(p, binding)
	for _, request := range requests {
		next := c.with("bytes", request)
		_, size := resultfile.Count(c.variant.Collective, request, elementBytes(p), ranks)
		maps.Copy(next.options.Sizes, unit)
		next.options.Sizes[growing] *= size / unitBytes
		choices = append(choices, next)
	}
	return choices, nil
}

func elementBytes(p *program.Program) int64 { return p.Inputs()[0].Type.DType.Bytes() }

// largestTiles is the larger of the bytes of a rank's inputs and of its outputs, on the rank that has most.
func largestTiles(p *program.Program, binding *program.Binding) (most int64) {
	for rank := range binding.Ranks {
		var inputs, outputs int64
		for _, input := range p.Inputs() {
			inputs += binding.Tile(input.Type, rank).Len() * input.Type.DType.Bytes()
		}
		for _, output := range p.Outputs {
			outputs += binding.Tile(output.Type, rank).Len() * output.Type.DType.Bytes()
		}
		most = max(most, inputs, outputs)
	}
	return most
}

// countColumn is nccl-tests' count for a message of any size, also one that it would have rounded.
func countColumn(collective string, bytes, element int64, ranks int) int64 {
	count, size := resultfile.Count(collective, 16*element*int64(ranks), element, ranks)
	return bytes / (size / count)
}

// rootOf returns the first root that the program names.
func rootOf(p *program.Program) (program.Root, bool) {
	for _, value := range p.Values {
		if roots := value.Type.Layout.Roots; len(roots) > 0 {
			return roots[0], true
		}
	}
	return program.Root{}, false
}

// byRoot follows -r. Like nccl-tests, it ignores the flag for a collective that has no root.
func (b *bench) byRoot(c choice) (choices []choice, err error) {
	o, p := b.flags, b.manifest.Program
	root, rooted := rootOf(p)
	_, sized := o.Sizes[root.Size]
	switch {
	case o.Root == options.Auto && !o.AllRoots, !rooted && b.isPlain(), rooted && root.Size == "" && int64(o.Root) == root.At:
		return []choice{c}, nil
	case !rooted:
		return nil, fmt.Errorf("-r: %s has no root; drop the flag", p.Name)
	case root.Size == "":
		return nil, fmt.Errorf("-r: the recipe fixes its root at %d; declare a size for it, as in `sizes: {root: 0}` and `root: root`", root.At)
	case sized || o.Swept(root.Size) != nil:
		return nil, fmt.Errorf("-r sets the size %s, and so does --size or --sweep; drop one of them", root.Size)
	}
	first, last := o.Root, o.Root
	if o.AllRoots {
		binding, err := b.bind(c)
		if err != nil {
			return nil, err
		}
		_, extent := binding.Coordinate(0, root.Dim)
		first, last = 0, extent-1
	}
	for at := first; at <= last; at++ {
		next := c.with("root", at)
		next.options.Sizes[root.Size] = int64(at)
		choices = append(choices, next)
	}
	return choices, nil
}
