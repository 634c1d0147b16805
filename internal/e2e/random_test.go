package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cclgen/cclgen/internal/build"
	"github.com/cclgen/cclgen/internal/check"
	"github.com/cclgen/cclgen/internal/compile"
	"github.com/cclgen/cclgen/internal/emit/gpu"
	prog "github.com/cclgen/cclgen/runtime/program"
)

// composer grows a recipe by proposing steps at random and keeping those that the checker accepts.
type composer struct {
	*rand.Rand
	inputs, steps []string
	values        []prog.Value
}

var randomAxes = []string{"a", "b", "c", "t", "e"}

func pick[T any](c *composer, from ...T) T { return from[c.IntN(len(from))] }

func (c *composer) someOf(axes []string, most int) []string {
	axes = slices.Clone(axes)
	c.Shuffle(len(axes), func(i, j int) { axes[i], axes[j] = axes[j], axes[i] })
	return axes[:min(len(axes), 1+c.IntN(most))]
}

func flowList(names []string) string { return "[" + strings.Join(names, ", ") + "]" }

func (c *composer) recipe(outputs ...string) string {
	return fmt.Sprintf("cclgen: 1\nname: random\nsizes: {a: 6, b: 34, c: 4, t: 10, e: 4, s: 2}\ninputs:\n  %s\noutputs:\n  %s\nsteps:\n  %s\n",
		strings.Join(c.inputs, "\n  "), strings.Join(outputs, "\n  "), strings.Join(c.steps, "\n  "))
}

// operand favours recent values, so that steps form chains.
func (c *composer) operand() prog.Value {
	if c.IntN(2) == 0 {
		return c.values[len(c.values)-1-c.IntN(3)]
	}
	return pick(c, c.values...)
}

func (c *composer) propose() string {
	x, y := c.operand(), c.operand()
	axes := append(c.someOf(x.Type.Axes, 2), "a")
	options := pick(c, "", "", ", in_place: true") + pick(c, "", ", chunks: 3")
	switch c.IntN(11) {
	case 0:
		return fmt.Sprintf("{expr: \"%s %s %s\"%s}", x.Name, pick(c, "+", "-", "*"), y.Name, pick(c, "", "", ", as: bf16"))
	case 1:
		return fmt.Sprintf(pick(c, "tanh(%s) + index(%s)", "%s * 2 + 0 * %s", "relu(%s) / %s"), x.Name, axes[0])
	case 2:
		return fmt.Sprintf("{%s: %s, over: %s}", pick(c, "sum", "mean", "max", "min"), x.Name, flowList(c.someOf(x.Type.Axes, 2)))
	case 3, 4:
		return fmt.Sprintf("{matmul: [%s, %s], over: %s}", x.Name, y.Name, flowList(c.someOf(x.Type.Axes, 2)))
	case 5:
		return fmt.Sprintf("{all_reduce: %s%s}", x.Name, options)
	case 6:
		return fmt.Sprintf("{reduce_scatter: %s, split: %s%s}", x.Name, axes[0], options)
	case 7:
		return fmt.Sprintf("{all_gather: %s%s}", x.Name, options)
	case 8:
		return fmt.Sprintf("{group_norm: %s, groups: 2, of: %s, over: %s, eps: 0.5%s}", x.Name, axes[0], flowList(axes[1:max(1, len(axes)-1)]), pick(c, "", ", chunks: 2"))
	case 9:
		return fmt.Sprintf("{dispatch: %s, to: ids, among: e%s}", x.Name, pick(c, "", ", chunks: 2"))
	default:
		return fmt.Sprintf("{combine: %s%s}", x.Name, pick(c, "", ", weights: "+y.Name))
	}
}

func (c *composer) output(value prog.Value) string {
	layout := ""
	for _, split := range value.Type.Layout.Splits {
		layout = ", split: " + split.Axis
	}
	for _, partial := range value.Type.Layout.Partials {
		layout = ", partial: " + string(partial.Reduce)
	}
	axes := slices.Clone(value.Type.Axes)
	if c.IntN(3) == 0 {
		slices.Reverse(axes)
	}
	return fmt.Sprintf("%s: {dtype: %s, shape: %s%s}", value.Name, value.Type.DType, flowList(axes), layout)
}

func randomRecipe(t *testing.T, seed uint64, steps int) string {
	c := &composer{Rand: rand.New(rand.NewPCG(seed, 1))}
	c.inputs = []string{"ids: {dtype: i32, shape: [t, s], split: t, fill: {ids: e}}"}
	for i := range 6 {
		axes := c.someOf(randomAxes, 3)
		c.inputs = append(c.inputs, fmt.Sprintf("x%d: {dtype: %s, shape: %s%s}", i, pick(c, "f32", "f32", "bf16", "f16", "f64", "i32"),
			flowList(axes), pick(c, "", ", split: "+pick(c, axes...), ", partial: "+pick(c, "sum", "sum", "max"))))
	}
	c.steps = []string{"first: ids"}
	const first = "first: {dtype: i32, shape: [t, s], split: t}"
	accept := func() bool {
		p, err := check.Source("random.yaml", []byte(c.recipe(first)))
		if err == nil {
			c.values = p.Values
		}
		return err == nil
	}
	require.True(t, accept(), c.recipe(first))
	for len(c.steps) <= steps {
		name := fmt.Sprintf("v%d", len(c.steps))
		c.steps = append(c.steps, name+": "+c.propose())
		if before := c.values; !accept() || len(c.values[len(c.values)-1].Type.Axes) > 4 {
			c.steps, c.values = c.steps[:len(c.steps)-1], before
		}
	}

	read := map[prog.ValueID]bool{}
	for _, value := range c.values {
		for _, arg := range value.Args {
			read[arg] = true
		}
	}
	outputs := []string{first}
	for id, value := range c.values {
		if value.Name[0] == 'v' && value.Type.Layout.Rows == nil && (!read[prog.ValueID(id)] || c.IntN(6) == 0) {
			outputs = append(outputs, c.output(value))
		}
	}
	return c.recipe(outputs...)
}

// randomSeeds returns the seeds to try. CCLGEN_RANDOM_FROM moves them, to explore further.
func randomSeeds(count, ifLong int) []uint64 {
	if long {
		count = ifLong
	}
	from, _ := strconv.ParseUint(os.Getenv("CCLGEN_RANDOM_FROM"), 10, 64)
	all := make([]uint64, count)
	for i := range all {
		all[i] = from + uint64(i)
	}
	return all
}

func TestRandomRecipesCompile(t *testing.T) {
	t.Parallel()
	for _, seed := range randomSeeds(20, 200) {
		text := randomRecipe(t, seed, 20)
		p, err := check.Source("random.yaml", []byte(text))
		require.NoError(t, err, text)
		require.NotPanics(t, func() {
			plan, err := compile.Compile(p)
			require.NoError(t, err, text)
			_, err = gpu.Emit(plan, gpu.CUDA, "random")
			require.NoError(t, err, text)
		}, text)
	}
}

// Every other one runs on the checked device.
func TestRandomRecipesMatchTheOracle(t *testing.T) {
	for _, seed := range randomSeeds(2, 24) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			text := randomRecipe(t, seed, 30)
			t.Log(text)
			binary := harness(t, writeRecipe(t, text), build.Request{Check: seed%2 == 1})
			for _, ranks := range []string{"1", "2", "3", "5"} {
				passes(t, binary, "--ranks", ranks)
			}
		})
	}
}
