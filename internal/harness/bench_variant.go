package harness

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/cclgen/cclgen/internal/options"
	cclgenrt "github.com/cclgen/cclgen/runtime"
)

// Variant is one compiled form of a recipe, for a benchmark to choose from. The recipe as it was written should be
// among a harness's variants, with the same Definition as Main gets.
type Variant struct {
	Definition *cclgenrt.Definition

	// Collective, Type and Op are nccl-tests' words. They are empty unless the recipe is a plain collective.
	Collective, Type, Op string
	InPlace              bool
	Chunks               int64 // 0 unless it was compiled for --sweep chunks
}

func (b *bench) isPlain() bool { return b.own.Collective != "" }

// byTypeAndOp follows -d and -o. Like nccl-tests, it ignores -o for a collective that reduces nothing.
func (b *bench) byTypeAndOp(c choice) (choices []choice, err error) {
	types, err := b.offered("-d", b.flags.Type, options.BenchTypes, func(v Variant) string { return v.Type })
	if err != nil {
		return nil, err
	}
	ops := []string{b.own.Op}
	if !b.isPlain() || slices.Contains(options.BenchOps, b.own.Op) {
		if ops, err = b.offered("-o", b.flags.Op, options.BenchOps, func(v Variant) string { return v.Op }); err != nil {
			return nil, err
		}
	}
	for _, dtype := range types {
		for _, op := range ops {
			at := slices.IndexFunc(b.variants, func(v Variant) bool { return v.Type == dtype && v.Op == op })
			if at < 0 {
				continue
			}
			next := c
			if len(types) > 1 {
				next = next.with("type", dtype)
			}
			if len(ops) > 1 {
				next = next.with("op", op)
			}
			if dtype != b.own.Type || op != b.own.Op {
				next.variant = b.variants[at]
			}
			choices = append(choices, next)
		}
	}
	if len(choices) == 0 {
		flags := fmt.Sprintf("-d %s -o %s", cmp.Or(b.flags.Type, b.own.Type), cmp.Or(b.flags.Op, b.own.Op))
		return nil, fmt.Errorf("%s: this binary was not built with those two together; %s", flags, rebuildHint(flags))
	}
	return choices, nil
}

// offered returns the values that a flag asks for, if this binary has them.
func (b *bench) offered(flag, asked string, known []string, of func(Variant) string) ([]string, error) {
	if asked == "" {
		return []string{of(b.own)}, nil
	}
	if !b.isPlain() {
		return nil, fmt.Errorf("%s is for a plain collective, and %s is not one; change the recipe itself, or drop the flag",
			flag, b.manifest.Program.Name)
	}
	held := slices.DeleteFunc(slices.Clone(known), func(value string) bool {
		return !slices.ContainsFunc(b.variants, func(v Variant) bool { return of(v) == value })
	})
	switch {
	case asked == options.All && len(held) > 1:
		return held, nil
	case slices.Contains(held, asked):
		return []string{asked}, nil
	}
	return nil, fmt.Errorf("%s %s: this binary was built for %s only; %s, and `cclgen build RECIPE %s %[2]s` a binary that has it",
		flag, asked, strings.Join(held, ", "), rebuildHint(flag+" "+asked), map[string]string{"-d": "--datatype", "-o": "--op"}[flag])
}

func rebuildHint(flags string) string {
	return fmt.Sprintf("`cclgen bench RECIPE %s` builds what it needs", flags)
}

// setChunks uses variants that were compiled for the counts, or else the recipe's own size of that name.
func (b *bench) setChunks(c *choice, chunks int64) error {
	c.chunks = chunks
	at := slices.IndexFunc(b.variants, func(v Variant) bool {
		return v.Chunks == chunks && v.Type == c.variant.Type && v.Op == c.variant.Op
	})
	switch {
	case at >= 0:
		c.variant = b.variants[at]
	case slices.Contains(b.manifest.Program.SettableSizes(), options.SweepChunks):
		c.options.Sizes[options.SweepChunks] = chunks
	default:
		return fmt.Errorf("--sweep chunks: this binary was not built for %s; %s",
			count(int(chunks), "chunk"), rebuildHint("--sweep chunks=..."))
	}
	return nil
}

// byPlacement gives a plain collective out of place and then in place, as far as this binary has both.
func (b *bench) byPlacement(c choice) (choices []choice, err error) {
	for _, inPlace := range []bool{false, true} {
		wanted := c.variant
		wanted.InPlace = inPlace
		at := slices.IndexFunc(b.variants, func(v Variant) bool {
			v.Definition = wanted.Definition
			return v == wanted
		})
		if inPlace == c.variant.InPlace {
			choices = append(choices, c)
		} else if at >= 0 && b.isPlain() {
			twin := c
			twin.variant = b.variants[at]
			choices = append(choices, twin)
		}
	}
	return choices, nil
}
