package cclgenrt

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/cclgen/cclgen/runtime/program"
)

// proposal is what one rank wants a kernel's sizes to be.
type proposal struct {
	Kernel, Digest string
	Sizes          map[string]int64
	Refusal        string // why the rank could not bind them
}

// agree binds sizes within a joined call. Either every rank gets the same binding or every rank gets
// the same error.
func (d *Definition) agree(rank *Rank, sizes map[string]int64) (*program.Binding, error) {
	p := d.manifest.Program
	mine := proposal{Kernel: p.Name, Digest: d.digest}
	binding, refusal := p.Bind(rank.size, sizes)
	if refusal != nil {
		mine.Refusal = refusal.Error()
	} else {
		mine.Sizes = binding.Sizes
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
		for _, size := range p.Sizes {
			if x, y := a.Sizes[size.Name], b.Sizes[size.Name]; x != y {
				return fmt.Sprintf("%s: ranks disagree on size %s: %d on rank 0 and %d on rank %d; "+
					"sizes are global, so give the same on every rank", p.Name, size.Name, x, y, other)
			}
		}
	}
	return fmt.Sprintf("ranks 0 and %d are in different calls; every rank must make the same calls", other)
}
