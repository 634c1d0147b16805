package oracle

import (
	"fmt"

	"github.com/cclgen/cclgen/internal/program"
	"github.com/cclgen/cclgen/internal/program/tensor"
)

func init() {
	operations[program.OpInput] = operation{evaluate: evaluateInput, work: inputWork}
}

func evaluateInput(e evaluator, id program.ValueID, r region) (block, error) {
	v := e.value(id)
	whole := e.whole(v.Type.Axes)
	term, _ := e.binding.Term(v.Type.Layout, r.rank)
	b, err := read(e.inputs[id], term*whole.count(v.Type.Axes), v.Type, whole, r)
	if err != nil {
		return block{}, fmt.Errorf("reading input %s: %w", v.Name, err)
	}
	return b, nil
}

// read loads r from a row-major tensor that covers outer and starts at element base of the source.
func read(source tensor.Source, base int64, t program.Type, outer, r region) (block, error) {
	raw, err := readRaw(source, base, t, outer, r)
	defer bytePool.put(raw)
	if err != nil {
		return block{}, err
	}
	return decodeBlock(raw, t), nil
}

// readRaw is read without the decoding. Its bytes are from bytePool.
func readRaw(source tensor.Source, base int64, t program.Type, outer, r region) ([]byte, error) {
	width := t.DType.Bytes()
	raw := bytePool.get(int(r.count(t.Axes) * width))
	shape, tile := r.tile(t.Axes, outer)
	return raw, tensor.Runs(shape, tile, maxBlock, func(global, local, n int64) error {
		return source.ReadAt(raw[local*width:(local+n)*width], base+global)
	})
}

func decodeBlock(raw []byte, t program.Type) block {
	b := newBlock(t.DType, t.Axes, len(raw)/int(t.DType.Bytes()))
	if !t.DType.IsFloat() {
		for i, v := range decodeInts(raw, t.DType) {
			b.ints[i] = exactly(v)
		}
		return b
	}
	values := decodeNumbers(raw, t.DType)
	defer realPool.put(values)
	for i, v := range values {
		b.floats[i] = point(v)
	}
	return b
}

// decodeNumbers returns a slice from realPool. It may round integers.
func decodeNumbers(raw []byte, dtype program.DType) []float64 {
	numbers := realPool.get(len(raw) / int(dtype.Bytes()))
	if dtype.IsFloat() {
		tensor.DecodeFloats(numbers, dtype, raw)
		return numbers
	}
	for i, x := range decodeInts(raw, dtype) {
		numbers[i] = float64(x)
	}
	return numbers
}

func decodeInts(raw []byte, dtype program.DType) []int64 {
	ints := make([]int64, len(raw)/int(dtype.Bytes()))
	tensor.DecodeInts(ints, dtype, raw)
	return ints
}

func inputWork(o *Oracle, v *program.Value, need demand) float64 {
	run := 1.0
	for i := len(v.Type.Axes) - 1; i >= 0; i-- {
		axis := v.Type.Axes[i]
		run *= need[axis]
		if need[axis] < float64(o.binding.Sizes[axis]) {
			break
		}
	}
	return need.elements(v.Type) * (readWork + runWork/max(run, 1))
}
