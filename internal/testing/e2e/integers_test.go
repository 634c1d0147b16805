package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cclgen/cclgen/internal/build"
)

const everyCollective = `
cclgen: 1
name: every_collective
sizes: {n: 7, m: 5, taps: 3, last: ranks - 1, bound: 16 * ranks}
inputs:
  terms:  {dtype: i64, shape: [n, m], partial: sum}
  rivals: {dtype: i64, shape: [n, m], partial: max}
  x:      {dtype: i64, shape: [n, m], split: n}
  held:   {dtype: i64, shape: [n, m], root: last}
  scalar: {dtype: i64, shape: [], root: last}
outputs:
  sum:               {dtype: i64, shape: [n, m]}
  sum_bounded:       {dtype: i64, shape: [n, m]}
  sum_split:         {dtype: i64, shape: [n, m], split: n}
  sum_split_bounded: {dtype: i64, shape: [n, m], split: m}
  sum_root:          {dtype: i64, shape: [n, m], root: last}
  most:              {dtype: i64, shape: [n, m]}
  most_split:        {dtype: i64, shape: [n, m], split: m}
  x_whole:           {dtype: i64, shape: [n, m]}
  x_whole_bounded:   {dtype: i64, shape: [n, m]}
  x_turned:          {dtype: i64, shape: [n, m], split: m}
  x_turned_bounded:  {dtype: i64, shape: [n, m], split: m}
  x_root:            {dtype: i64, shape: [n, m], root: last}
  held_whole:        {dtype: i64, shape: [n, m]}
  held_split:        {dtype: i64, shape: [n, m], split: n}
  scalar_whole:      {dtype: i64, shape: []}
  prefix:            {dtype: i64, shape: [n, m], split: n}
  rolled:            {dtype: i64, shape: [n, m], split: n}
  near:              {dtype: i64, shape: [n, m, taps], split: n}
steps:
  sum:               {all_reduce: terms}
  sum_bounded:       {all_reduce: terms, max_bytes: bound}
  sum_split:         {reduce_scatter: terms, split: n}
  sum_split_bounded: {reduce_scatter: terms, split: m, max_bytes: bound}
  sum_root:          {reduce: terms, root: last}
  most:              {all_reduce: rivals}
  most_split:        {reduce_scatter: rivals, split: m}
  x_whole:           {all_gather: x}
  x_whole_bounded:   {all_gather: x, max_bytes: bound}
  x_turned:          {all_to_all: x, split: m}
  x_turned_bounded:  {all_to_all: x, split: m, max_bytes: bound}
  x_root:            {gather: x, root: last}
  held_whole:        {broadcast: held}
  held_split:        {scatter: held, split: n}
  scalar_whole:      {broadcast: scalar}
  prefix:            {scan: x, along: n}
  rolled:            {shift: x, along: n, by: 2, wrap: true}
  near:              {window: x, along: n, into: taps}
`

// wideCase is everyCollective's inputs at some sizes.
type wideCase struct {
	ranks, n, m int64
	blocks      string
}

// wide gives odd values of either sign above 2^55, so that no float64 holds one. Sums of 64 still fit.
func wide(tensor string, index int64) int64 {
	mixed := (uint64(index)*256 + uint64(tensor[0])) * 0x9e3779b97f4a7c15
	return int64(1<<55|mixed>>9|1) * (1 - int64(mixed>>8&1)*2)
}

func (c wideCase) writeInputs(t *testing.T) string {
	header := map[string]entry{}
	var data []byte
	for name, shape := range map[string][]int64{
		"terms": {c.ranks, c.n, c.m}, "rivals": {c.ranks, c.n, c.m}, "x": {c.n, c.m}, "held": {c.n, c.m}, "scalar": {},
	} {
		start, length := int64(len(data)), int64(1)
		for _, extent := range shape {
			length *= extent
		}
		for i := range length {
			data = le.AppendUint64(data, uint64(wide(name, i)))
		}
		header[name] = entry{"I64", shape, [2]int64{start, int64(len(data))}}
	}
	return writeEntries(t, header, data)
}

// want has the values of the outputs, by the first word of their names.
func (c wideCase) want() map[string][]int64 {
	want := map[string][]int64{"scalar": {wide("scalar", 0)}}
	add := func(name string, value int64) { want[name] = append(want[name], value) }
	for i := range c.n * c.m {
		row, column := i/c.m, i%c.m
		x := func(row int64) int64 {
			if row < 0 || row >= c.n {
				return 0
			}
			return wide("x", row*c.m+column)
		}
		sum, most, prefix := int64(0), wide("rivals", i), int64(0)
		for rank := range c.ranks {
			sum, most = sum+wide("terms", rank*c.n*c.m+i), max(most, wide("rivals", rank*c.n*c.m+i))
		}
		for earlier := range row + 1 {
			prefix += x(earlier)
		}
		add("sum", sum)
		add("most", most)
		add("x", x(row))
		add("held", wide("held", i))
		add("prefix", prefix)
		add("rolled", x((row+2*c.n-2)%c.n))
		want["near"] = append(want["near"], x(row-1), x(row), x(row+1))
	}
	return want
}

// flags run the case, and verify compares the file that they write.
func (c wideCase) flags(t *testing.T) (flags []string, verify func()) {
	outputs := filepath.Join(t.TempDir(), "outputs.safetensors")
	flags = []string{"--inputs", c.writeInputs(t), "--outputs", outputs}
	for blocks := range strings.FieldsSeq(c.blocks) {
		flags = append(flags, "--blocks", blocks)
	}
	return flags, func() {
		header, data := readEntries(t, outputs)
		delete(header, "__metadata__")
		require.Len(t, header, 18)
		want := c.want()
		for name, e := range header {
			var got []int64
			for element := range slices.Chunk(data[e.Offsets[0]:e.Offsets[1]], 8) {
				got = append(got, int64(le.Uint64(element)))
			}
			family, _, _ := strings.Cut(name, "_")
			assert.Equal(t, "I64", e.DType, name)
			assert.Equal(t, want[family], got, "%s in %+v", name, c)
		}
	}
}

func TestWideIntegersSurviveEveryCollective(t *testing.T) {
	t.Parallel()
	binary := harness(t, writeRecipe(t, everyCollective), build.Request{})
	for _, c := range []wideCase{
		{ranks: 1, n: 3, m: 2},
		{ranks: 4, n: 8, m: 4},
		{ranks: 3, n: 7, m: 5},
		{ranks: 5, n: 3, m: 2},
		{ranks: 2, n: 0, m: 3},
		{ranks: 4, n: 12, m: 5, blocks: "n=0,4,4,4 m=5,0,0,0"},
		{ranks: 4, n: 8, m: 8, blocks: "n=2,1,5,0 m=2,0,3,3"}, // the first block is as long as an even one
		{ranks: 3, n: 9, m: 1, blocks: "n=0,9,0 m=0,0,1"},
	} {
		flags, verify := c.flags(t)
		got := passes(t, binary, flags...)
		assert.Contains(t, got.stdout, fmt.Sprintf("n=%d m=%d ", c.n, c.m))
		assert.Contains(t, got.stdout, "ranks="+strconv.FormatInt(c.ranks, 10))
		verify()
	}
}
