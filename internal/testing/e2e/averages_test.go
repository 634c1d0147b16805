package e2e

import (
	"math"
	"math/big"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/cclgen/cclgen/internal/build"
)

func TestAveragesNeitherOverflowNorWrap(t *testing.T) {
	t.Parallel()
	binary := harness(t, awkward("wide_averages"), build.Request{Check: true})
	for _, flags := range [][]string{{"--ranks", "3"}, on("4", "m=4 n=8")} {
		passes(t, binary, flags...)
	}

	trace := filepath.Join(t.TempDir(), "trace.json")
	passes(t, binary, "--ranks", "1", "--trace", trace)
	text := readFile(t, trace)
	assert.Contains(t, text, "by sum")
	assert.NotContains(t, text, "by avg", "a team of one asks the vendor for an average")

	// These expected values owe nothing to the oracle.
	for _, terms := range [][]int64{
		{math.MaxInt64, math.MaxInt64, math.MaxInt64 - 1}, {math.MinInt64, math.MinInt64, math.MinInt64},
		{math.MinInt64, math.MaxInt64, -1}, {-7, 0, 0}, {-1, -1},
	} {
		header, data := map[string]entry{}, []byte(nil)
		add := func(name, dtype string, shape []int64, element func(term int64) []byte) {
			start := len(data)
			for _, term := range terms[:shape[0]] {
				data = append(data, element(term)...)
			}
			header[name] = entry{dtype, shape, [2]int64{int64(start), int64(len(data))}}
		}
		long := func(term int64) []byte { return le.AppendUint64(nil, uint64(term)) }
		always := func(bits ...byte) func(int64) []byte { return func(int64) []byte { return bits } }
		large, vast := le.AppendUint32(nil, math.Float32bits(0x1.8p127)), le.AppendUint64(nil, math.Float64bits(0x1p1023))
		each := []int64{int64(len(terms)), 1, 1}
		add("large", "F32", each, always(large...))
		add("bytes", "I8", each, always(100))
		add("words", "U32", each, always(255, 255, 255, 255))
		add("longs", "I64", each, long)
		add("huge", "U64", each, long)
		add("line", "F32", []int64{1, 1}, always(large...))
		add("vast", "F64", []int64{1, 1}, always(vast...))
		path := filepath.Join(t.TempDir(), "out.safetensors")
		passes(t, binary, "--ranks", strconv.Itoa(len(terms)), "--inputs", writeEntries(t, header, data), "--outputs", path)

		signed, unsigned, count := new(big.Int), new(big.Int), big.NewInt(int64(len(terms)))
		for _, term := range terms {
			signed.Add(signed, big.NewInt(term))
			unsigned.Add(unsigned, new(big.Int).SetUint64(uint64(term)))
		}
		want := map[string][]byte{
			"bytes": {100}, "words": slices.Repeat([]byte{255}, 4), "line": large, "vast": vast,
			"longs": long(signed.Quo(signed, count).Int64()), "huge": le.AppendUint64(nil, unsigned.Quo(unsigned, count).Uint64()),
		}
		outputs, got := readEntries(t, path)
		delete(outputs, "__metadata__")
		for name, e := range outputs {
			element := got[e.Offsets[0]:e.Offsets[1]]
			if input, _, _ := strings.Cut(name, "_"); input == "large" {
				assert.InEpsilon(t, 0x1.8p127, math.Float32frombits(le.Uint32(element)), 1e-6, name)
			} else {
				assert.Equal(t, want[input], element, "%s of %v", name, terms)
			}
		}
	}
}
