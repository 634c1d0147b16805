package oracle

import (
	"math"
	"math/bits"

	"github.com/cclgen/cclgen/internal/program"
)

func init() {
	operations[program.OpReduce] = operation{
		evaluate: evaluateReduce,
		work: func(o *Oracle, v *program.Value, need demand) float64 {
			return need.elements(v.Type) * o.demandAcross(v, need) * termWork
		},
	}
}

func evaluateReduce(e evaluator, id program.ValueID, r region) (block, error) {
	v := e.value(id)
	covered, dtype := e.across(v, r), foldType(v)
	f := e.startFold(reduction{kind: v.Reduce, dtype: dtype, terms: covered.count(v.Over)}, v.Type.Axes, r)
	count := e.whole(v.Over).count(v.Over)
	share := math.Ldexp(1, -bits.Len64(uint64(count+1)))
	if v.Reduce == program.Mean {
		f = scaledFold{f, share, e.noise}
	}
	if err := e.absorbAll(f, v, covered, r.layout(v.Type.Axes)); err != nil {
		return block{}, err
	}
	b := e.result(f, covered.count(v.Over), dtype, v.Type.Axes, r)
	if v.Reduce == program.Mean {
		return e.divide(b, count, share)
	}
	return b, nil
}

// absorbAll folds a region of any size of v's operand into the elements that a layout names.
func (e evaluator) absorbAll(f fold, v *program.Value, covered region, into layout) error {
	axes := e.value(v.Args[0]).Type.Axes
	return covered.pieces(axes, maxBlock, func(piece region) error {
		terms, err := e.terms(v, foldType(v), piece)
		if err != nil {
			return err
		}
		places := piece.places(axes, into)
		f.absorb(terms, places)
		terms.release()
		placePool.put(places)
		return nil
	})
}

// foldType returns the dtype that v's reduction computes in.
func foldType(v *program.Value) program.DType {
	if v.Reduce.IsLogical() {
		return program.I32
	}
	return accumulator(v.Natural)
}

// terms returns v's operand as its reduction takes it.
func (e evaluator) terms(v *program.Value, dtype program.DType, r region) (block, error) {
	b, err := e.evaluate(v.Args[0], r)
	if err != nil {
		return block{}, err
	}
	if v.Reduce.IsLogical() {
		return isTrue(b), nil
	}
	return e.convert(b, dtype), nil
}
