package program

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// ErrMisaligned marks an error of Bind that other blocks would mend, at the same sizes.
var ErrMisaligned = errors.New("blocks do not line up")

// BlocksKey is the key that names one of the program's splits for BindBlocks.
func (p *Program) BlocksKey(split Split) string {
	return p.SettableBlocks()[slices.Index(p.Splits(), split)]
}

// splitNamed finds the split that a key of the caller's blocks means.
func (p *Program) splitNamed(key string) (Split, error) {
	keys := p.SettableBlocks()
	for i, split := range p.Splits() {
		if key == keys[i] || key == split.Axis+"."+split.Dim {
			return split, nil
		}
	}
	var choices []string
	for _, name := range keys {
		if strings.HasPrefix(name, key+".") {
			choices = append(choices, "--blocks "+name+"=...")
		}
	}
	if choices != nil {
		return Split{}, fmt.Errorf("blocks for %q: %[1]s is split along %d mesh dimensions: name one, as in %s",
			key, len(choices), strings.Join(choices, " or "))
	}
	if len(keys) == 0 {
		return Split{}, fmt.Errorf("blocks for %q: %s splits no axis", key, p.Name)
	}
	return Split{}, fmt.Errorf("blocks for %q: the splits of %s are %s", key, p.Name, strings.Join(keys, ", "))
}

// takeBlocks turns the caller's block lengths into tables, and gives their axes their sizes.
func (s *sizer) takeBlocks(blocks map[string][]int64) (map[Split][]int64, error) {
	tables := map[Split][]int64{}
	for _, key := range sortedKeys(blocks) {
		split, err := s.program.splitNamed(key)
		if err != nil {
			return nil, err
		}
		starts, total := []int64{0}, int64(0)
		for _, length := range blocks[key] {
			if length < 0 || length > MaxElements-total {
				return nil, fmt.Errorf("blocks for %s: a length is %d: use lengths of 0 or more that add up to 2^56 at most", key, length)
			}
			total += length
			starts = append(starts, total)
		}
		if size, ok := s.given(split.Axis)[split.Axis]; ok && size != total {
			return nil, fmt.Errorf("blocks for %s add up to %d, but size %s is given as %d: make them agree", key, total, split.Axis, size)
		}
		if tables[split] != nil && !slices.Equal(tables[split], starts) {
			return nil, fmt.Errorf("blocks for %s are given twice, with different lengths: give them once", split.Axis)
		}
		s.given(split.Axis)[split.Axis], tables[split] = total, starts
	}
	return tables, nil
}

// Tie says that two splits cut the same elements in the same places, since a step carries one over to the other.
type Tie struct {
	Step  *Value
	Ends  [2]Split
	Inner [2][]string // the axes that one item of an end's axis spans
}

// Ties lists the splits that renames and reshapes carry over to other axes.
func (p *Program) Ties() []Tie {
	var ties []Tie
	for i := range p.Values {
		step := &p.Values[i]
		if step.Op != OpRename && step.Op != OpReshape {
			continue
		}
		for j, from := range step.From {
			if dim, ok := p.Values[step.Args[0]].Type.Layout.SplitOf(from); ok {
				t := Tie{Step: step, Ends: [2]Split{{from, dim}, {step.Into[j], dim}}}
				if step.Op == OpReshape {
					t.Inner = [2][]string{step.From[1:], step.Into[1:]}
				}
				ties = append(ties, t)
			}
		}
	}
	return ties
}

// tie is a Tie at some sizes. An item of an end's axis holds its stride of elements.
type tie struct {
	Tie
	strides [2]int64
}

func (p *Program) ties(b *Binding) (ties []tie) {
	stride := func(axes []string) int64 { return Tile{Shape: b.Shape(Type{Axes: axes})}.Len() }
	for _, t := range p.Ties() {
		if strides := [2]int64{stride(t.Inner[0]), stride(t.Inner[1])}; strides[0] > 0 && strides[1] > 0 {
			ties = append(ties, tie{t, strides}) // any blocks of an empty tensor line up
		}
	}
	return ties
}

// dealBlocks completes the tables that the caller gave. What a caller sees of the others is dealt
// as usual, and the rest follow from those where a tie says how.
func (p *Program) dealBlocks(b *Binding) error {
	splits, ties := p.Splits(), p.ties(b)
	for _, split := range splits {
		if starts, parts := b.Blocks[split], b.Sizes[split.Dim]; starts != nil && int64(len(starts)-1) != parts {
			return fmt.Errorf("blocks for %s: %d given, but %s: give one length for each rank, 0 for an empty block",
				p.BlocksKey(split), len(starts)-1, b.spell(split.Dim))
		}
	}
	rounds := [][]Split{nil, p.DeclaredSplits()}
	slices.SortStableFunc(splits, func(x, y Split) int { return cmp.Compare(b.Sizes[x.Axis], b.Sizes[y.Axis]) })
	for _, split := range splits {
		rounds = append(rounds, []Split{split})
	}
	for _, round := range rounds {
		for _, split := range round {
			if b.Blocks[split] == nil {
				b.Blocks[split] = Deal(b.Sizes[split.Axis], int(b.Sizes[split.Dim]))
			}
		}
		ties = spread(b, ties)
	}
	for _, t := range p.ties(b) {
		if !t.holds(b) {
			return &placedError{source: p.Source, pos: t.Step.Pos, cause: t.Step.Name + ": " + p.misaligned(b, t), kind: ErrMisaligned}
		}
	}
	return nil
}

// DeclaredSplits lists those of the inputs and outputs, which are all that a caller sees.
func (p *Program) DeclaredSplits() []Split {
	var declared []Split
	for _, input := range p.Inputs() {
		declared = append(declared, input.Type.Layout.Splits...)
	}
	for _, output := range p.Outputs {
		declared = append(declared, output.Type.Layout.Splits...)
	}
	return declared
}

// spread derives tables along ties for as long as it can, and returns the ties that have none yet.
func spread(b *Binding, ties []tie) []tie {
	for before := -1; before != len(ties); {
		before = len(ties)
		ties = slices.DeleteFunc(ties, func(t tie) bool { return t.derive(b, 0, 1) || t.derive(b, 1, 0) })
	}
	return ties
}

// derive gives one end its table, if it lacks one. It reports whether the other end has a table.
// A cut inside an item is rounded down, for holds to find.
func (t tie) derive(b *Binding, from, to int) bool {
	known := b.Blocks[t.Ends[from]]
	if known != nil && b.Blocks[t.Ends[to]] == nil {
		starts := make([]int64, len(known))
		for i, start := range known {
			starts[i] = start * t.strides[from] / t.strides[to]
		}
		b.Blocks[t.Ends[to]] = starts
	}
	return known != nil
}

func (t tie) holds(b *Binding) bool {
	return slices.EqualFunc(b.Blocks[t.Ends[0]], b.Blocks[t.Ends[1]], func(x, y int64) bool { return x*t.strides[0] == y*t.strides[1] })
}

// misaligned says how a tie fails, and which sizes or blocks would mend it.
func (p *Program) misaligned(b *Binding, t tie) string {
	from, into := t.Ends[0], t.Ends[1]
	common := t.strides[0]
	for rest := t.strides[1]; rest != 0; {
		common, rest = rest, common%rest
	}
	unit, parts := t.strides[1]/common, b.Sizes[from.Dim] // the fewest items of from that are whole items of into
	fitting := Deal(b.Sizes[from.Axis]/unit, int(parts))
	for i := range fitting {
		fitting[i] *= unit
	}
	return fmt.Sprintf("blocks of %s (%s) do not line up with blocks of %s: use sizes for which %s and %s are multiples of %d, or only --blocks %s=%s",
		b.spell(from.Axis), LengthsText(b.Blocks[from]), b.spell(into.Axis), from.Axis, into.Axis, parts, p.BlocksKey(from), LengthsText(fitting))
}

// Lengths returns the length of each block in a table of their starts.
func Lengths(starts []int64) (blocks []int64) {
	for i := 1; i < len(starts); i++ {
		blocks = append(blocks, starts[i]-starts[i-1])
	}
	return blocks
}

// LengthsText gives them as --blocks takes them.
func LengthsText(starts []int64) string {
	var words []string
	for _, length := range Lengths(starts) {
		words = append(words, strconv.FormatInt(length, 10))
	}
	return strings.Join(words, ",")
}

func (b *Binding) spell(size string) string { return fmt.Sprintf("%s = %d", size, b.Sizes[size]) }
