package compiler

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cclgen/cclgen/internal/compiler/check"
	"github.com/cclgen/cclgen/internal/compiler/ir"
	"github.com/cclgen/cclgen/internal/program"
)

func planOf(t *testing.T, body string) *ir.Plan {
	t.Helper()
	p, err := check.Source("r.yaml", []byte("cclgen: 1\nname: r\nsizes: {m: 8, n: 6, k: 4}\n"+body))
	require.NoError(t, err)
	plan, err := Compile(p)
	require.NoError(t, err)
	return plan
}

// outline writes a plan's schedule on one line, with each loop over chunks in brackets.
func outline(plan *ir.Plan) string {
	var stages []string
	for _, stage := range plan.Stages {
		var words []string
		for _, instr := range stage.Instrs {
			switch instr := instr.(type) {
			case ir.Wait:
				words = append(words, "wait:"+instr.Event.After.Info().Step)
			case *ir.Collective:
				words = append(words, string(instr.Kind)+":"+instr.Step)
			case ir.Op:
				words = append(words, strings.TrimPrefix(fmt.Sprintf("%T:%s", instr, instr.Info().Step), "*ir."))
			}
		}
		if text := strings.Join(words, " "); stage.Pipeline != nil {
			stages = append(stages, "["+text+"]")
		} else {
			stages = append(stages, text)
		}
	}
	return strings.Join(stages, " ")
}

func TestInPlaceReduceScatterIsOneCall(t *testing.T) {
	plan := planOf(t, `
inputs: {x: {dtype: f32, shape: [n], partial: sum}}
outputs: {out: {dtype: f32, shape: [n], split: n}}
steps: {out: {reduce_scatter: x, split: n, in_place: true}}`)
	assert.Equal(t, "reduce_scatter:out", outline(plan))
	assert.Equal(t, ir.Comm, plan.Finishes)
	assert.Equal(t, []string{"x"}, plan.Manifest().Consumed)
	assert.Equal(t, []program.View{{Output: "out", Input: "x"}}, plan.Manifest().Views)
}

func TestAnInputIsKeptUnlessInPlaceCanBeUsed(t *testing.T) {
	for name, c := range map[string]struct{ dtype, steps, note string }{
		"not asked":    {"f32", "{out: {all_reduce: x}}", ""},
		"16 bits":      {"bf16", "{out: {all_reduce: x, in_place: true}}", "bf16 is reduced in f32"},
		"later reader": {"f32", "{a: {all_reduce: x, in_place: true}, b: x * a, out: {all_reduce: b}}", "step b reads x later"},
	} {
		plan := planOf(t, "inputs: {x: {dtype: "+c.dtype+", shape: [n], partial: sum}}\noutputs: {out: {dtype: f32, shape: [n]}}\nsteps: "+c.steps)
		assert.Empty(t, plan.Consumed, name)
		assert.Contains(t, fmt.Sprint(plan.Notes), c.note, name)
	}
}

func TestElementwiseStepsFuseIntoTheirNeighbours(t *testing.T) {
	plan := planOf(t, `
inputs: {x: {dtype: f32, shape: [m, n], split: n}}
outputs: {out: {dtype: bf16, shape: [m, n], split: n}}
steps: {unused: x + 1, e: exp(x), part: {sum: e, over: n}, total: {all_reduce: part}, p: e / total, out: p * 2}`)
	assert.Equal(t, "Reduce:part Map:part wait:part all_reduce:total wait:total Map:out", outline(plan))
}

func TestFusionStopsBeforeItExplodes(t *testing.T) {
	steps := "s0: x * x"
	for i := 1; i < 60; i++ {
		steps += fmt.Sprintf(", s%d: s%d * s%[2]d", i, i-1)
	}
	plan := planOf(t, "inputs: {x: {dtype: f32, shape: [n]}}\noutputs: {s59: {dtype: f32, shape: [n]}}\nsteps: {"+steps+"}")
	assert.Less(t, len(plan.Ops), 15)
	assert.Len(t, plan.Slots, 2, "a chain needs two buffers at a time")
}

func TestChunksOverlapAGemmWithItsCollective(t *testing.T) {
	plan := planOf(t, `
inputs: {a: {dtype: bf16, shape: [m, k], split: k}, w: {dtype: bf16, shape: [n, k], split: k}}
outputs: {out: {dtype: bf16, shape: [m, n], split: m}}
steps: {part: {matmul: [a, w], over: k}, total: {reduce_scatter: part, split: m, in_place: true, chunks: 4}, out: total + 1}`)
	assert.Equal(t, "[Gemm:part wait:part reduce_scatter:total] [wait:total Map:out]", outline(plan))
	assert.Equal(t, []ir.Note{{Step: "total", Text: "chunks slices the axis n"}}, plan.Notes)
	total := plan.Ops[1].(*ir.Collective)
	assert.Same(t, total.In.Buffer, total.Out.Buffer.Inside)
}

func TestReusedMemoryIsADependency(t *testing.T) {
	// y's kernel needs nothing from the first collective, but takes over the buffer that it reads.
	plan := planOf(t, `
inputs: {p: {dtype: f32, shape: [n], partial: sum}}
outputs: {a: {dtype: f32, shape: [n], split: n}, b: {dtype: f32, shape: [n], split: n}}
steps: {x: p * 2, a: {reduce_scatter: x, split: n}, y: p * 3, b: {reduce_scatter: y, split: n}}`)
	assert.Equal(t, "Map:x wait:x reduce_scatter:a wait:a Map:y wait:y reduce_scatter:b", outline(plan))
}

func TestIndependentStreamsAreJoinedAtTheEnd(t *testing.T) {
	plan := planOf(t, `
inputs: {p: {dtype: f32, shape: [n], partial: sum}, x: {dtype: f32, shape: [n]}}
outputs: {a: {dtype: f32, shape: [n]}, b: {dtype: f32, shape: [n]}}
steps: {a: {all_reduce: p}, b: x + 1}`)
	assert.Equal(t, "all_reduce:a Map:b wait:a", outline(plan))
	assert.Equal(t, ir.Compute, plan.Finishes)
}

func TestVerifyCatchesAPassThatDropsAProducer(t *testing.T) {
	plan := planOf(t, `
inputs: {p: {dtype: f32, shape: [n], partial: sum}}
outputs: {b: {dtype: f32, shape: [n]}}
steps: {a: {all_reduce: p}, b: a + 1}`)
	plan.Ops = plan.Ops[1:]
	assert.ErrorContains(t, plan.Verify(), "reads a before it is written")
}
