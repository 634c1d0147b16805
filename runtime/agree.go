package cclgenrt

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/cclgen/cclgen/internal/program"
)

// proposal is what one rank wants a kernel's sizes to be.
type proposal struct {
	Kernel, Digest string
	Sizes          map[string]int64
	Blocks         [][]int64 // a table for each split
	Refusal        string    // why the rank could not bind them
}

// agree binds sizes within a joined call. Either every rank gets the same binding or every rank gets
// the same error.
func (d *Definition) agree(rank *Rank, sizes map[string]int64, blocks map[string][]int64) (*program.Binding, error) {
	p := d.manifest.Program
	mine := proposal{Kernel: p.Name, Digest: d.digest}
	binding, refusal := p.BindBlocks(rank.size, sizes, blocks)
	if refusal != nil {
		mine.Refusal = refusal.Error()
	} else {
		mine.Sizes = binding.Sizes
		for _, split := range p.Splits() {
			mine.Blocks = append(mine.Blocks, binding.Blocks[split])
		}
	}
	message, err := json.Marshal(mine)
	if err != nil {
		return nil, rank.fatal(err)
	}
	all, err := rank.control.Exchange(message)
	if err != nil {
		return nil, rank.fatal(err)
	}
	for other := range all {
		if !bytes.Equal(all[other], all[0]) {
			return nil, sharedError{errorf(ErrBadInput, "%s", disagreement(p, all[0], all[other], other))}
		}
	}
	if refusal != nil {
		return nil, sharedError{errorf(ErrBadInput, "%s: %w", p.Name, refusal)}
	}
	return binding, nil
}

// disagreement says how another rank's message differs from rank 0's.
func disagreement(p *program.Program, first, second []byte, other int) string {
	var a, b proposal
	if json.Unmarshal(first, &a) == nil && json.Unmarshal(second, &b) == nil {
		switch {
		case a.Digest != b.Digest:
			return fmt.Sprintf("ranks 0 and %d set up different kernels (%s and %s); use one order on every rank",
				other, a.Kernel, b.Kernel)
		case a.Refusal != "":
			return fmt.Sprintf("%s: the sizes of rank 0: %s", p.Name, a.Refusal)
		case b.Refusal != "":
			return fmt.Sprintf("%s: the sizes of rank %d: %s", p.Name, other, b.Refusal)
		}
		for _, name := range p.SettableSizes() {
			if x, y := a.Sizes[name], b.Sizes[name]; x != y {
				return fmt.Sprintf("%s: ranks disagree on size %s: %d on rank 0 and %d on rank %d; "+
					"sizes are global, so give the same on every rank", p.Name, name, x, y, other)
			}
		}
		for i, name := range p.SettableBlocks() {
			if i < min(len(a.Blocks), len(b.Blocks)) && !slices.Equal(a.Blocks[i], b.Blocks[i]) {
				return fmt.Sprintf("%s: ranks disagree on the blocks of %s: %v on rank 0 and %v on rank %d; "+
					"give every rank the lengths of all blocks", p.Name, name,
					program.Lengths(a.Blocks[i]), program.Lengths(b.Blocks[i]), other)
			}
		}
	}
	return fmt.Sprintf("ranks 0 and %d are in different calls; every rank must make the same calls", other)
}
