package oracle

import "github.com/cclgen/cclgen/internal/program"

func init() {
	reducing := operation{
		evaluate: evaluateAcrossRanks,
		work: func(o *Oracle, v *program.Value, need demand) float64 {
			_, peers := o.binding.Coordinate(0, v.Across)
			if !isPartial(v.Type) {
				need[termsAxis] = 1
			}
			need[termsAxis] *= float64(peers)
			return need.elements(o.value(v.Args[0]).Type) * termWork
		},
	}
	// On global tensors, the other collectives change nothing.
	moving := operation{
		evaluate: func(e evaluator, id program.ValueID, r region) (block, error) {
			return e.evaluate(e.value(id).Args[0], r)
		},
		work: func(*Oracle, *program.Value, demand) float64 { return 0 },
	}
	for _, op := range program.Ops() {
		if op.Effect() == program.Finishes {
			operations[op] = reducing
		} else if op.Effect() == program.Relocates {
			operations[op] = moving
		}
	}
}

func evaluateAcrossRanks(e evaluator, id program.ValueID, r region) (block, error) {
	v := e.value(id)
	peers, axes := e.peers(r.rank, v.Across), e.value(v.Args[0]).Type.Axes
	dtype := v.Natural
	if !v.Native || v.Reduce.IsLogical() {
		dtype = foldType(v)
	}
	f := e.startFold(reduction{kind: v.Reduce, dtype: dtype, native: v.Native}, axes, r)
	places := r.places(axes, r.layout(axes))
	defer placePool.put(places)
	for _, r.rank = range peers {
		terms, err := e.terms(v, dtype, r)
		if err == nil && v.Reduce == program.Avg && dtype.IsFloat() {
			terms, err = e.divide(terms, int64(len(peers)), 1)
		}
		if err != nil {
			return block{}, err
		}
		f.absorb(terms, places)
		terms.release()
	}
	b := e.result(f, int64(len(peers)), dtype, axes, r)
	if dtype.IsHalf() {
		return e.round(b, dtype), nil
	}
	return b, nil
}

// peers lists the ranks that differ from a rank only along a mesh dimension, itself included.
func (o *Oracle) peers(rank int, dim string) []int {
	stride := 1
	for i := len(o.binding.Mesh) - 1; i >= 0 && o.binding.Mesh[i].Name != dim; i-- {
		stride *= o.binding.Mesh[i].Extent
	}
	position, extent := o.binding.Coordinate(rank, dim)
	peers := make([]int, extent)
	for i := range peers {
		peers[i] = rank + (i-position)*stride
	}
	return peers
}
