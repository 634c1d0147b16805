package oracle

import "github.com/cclgen/cclgen/runtime/program"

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
	covered, operandAxes := e.across(v, r), e.value(v.Args[0]).Type.Axes
	dtype := v.Natural
	if v.Reduce != program.Max && v.Reduce != program.Min {
		dtype = accumulator(dtype)
	}
	f := reduction{kind: v.Reduce, dtype: dtype, terms: covered.count(v.Over)}.start(int(r.count(v.Type.Axes)))
	err := covered.pieces(operandAxes, maxBlock, func(piece region) error {
		terms, err := e.evaluateAs(dtype, v.Args[0], piece)
		if err != nil {
			return err
		}
		places := piece.places(operandAxes, r.layout(v.Type.Axes))
		f.absorb(terms, places)
		terms.release()
		placePool.put(places)
		return nil
	})
	if err != nil {
		return block{}, err
	}
	b := result(f, dtype, v.Type.Axes, r)
	if v.Reduce == program.Mean {
		b = b.divide(e.whole(v.Over).count(v.Over))
	}
	return b.convert(v.Natural), nil
}
