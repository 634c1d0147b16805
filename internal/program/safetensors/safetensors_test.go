package safetensors

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cclgen/cclgen/internal/program"
)

var specs = []Spec{{"bytes", program.U8, []int64{3}}, {"scalar", program.F32, nil}, {"empty", program.F64, []int64{0, 5}}}

func write(t *testing.T, path string) {
	w, err := Create(path, specs)
	require.NoError(t, err)
	require.NoError(t, w.WriteAt("bytes", 1, []byte{8, 9}))
	require.NoError(t, w.WriteAt("scalar", 0, []byte{1, 2, 3, 4}))
	require.Error(t, w.WriteAt("bytes", 2, []byte{8, 9}))
	require.Error(t, w.WriteAt("other", 0, nil))
	require.NoError(t, w.Commit())
	w.Discard()
}

func save(t *testing.T, content []byte) string {
	path := filepath.Join(t.TempDir(), "t.safetensors")
	require.NoError(t, os.WriteFile(path, content, 0o600))
	return path
}

func contents(t *testing.T, path string) []byte {
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return content
}

func withHeader(header string, dataBytes int) []byte {
	content := append(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header...)
	return append(content, make([]byte, dataBytes)...)
}

func TestRoundTrip(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new")
	write(t, path)
	f, err := Open(path)
	require.NoError(t, err)
	assert.Equal(t, []string{"bytes", "empty", "scalar"}, f.Names())
	for i, want := range [][]byte{{0, 8, 9}, {1, 2, 3, 4}, {}} {
		entry, err := f.Tensor(specs[i].Name)
		require.NoError(t, err)
		assert.Equal(t, specs[i].DType, entry.DType)
		assert.Equal(t, append([]int64{}, specs[i].Shape...), entry.Shape)
		got := make([]byte, len(want))
		require.NoError(t, entry.Source.ReadAt(got, 0))
		assert.Equal(t, want, got)
		assert.Error(t, entry.Source.ReadAt(got, 1))
	}
	_, err = f.Tensor("other")
	assert.ErrorContains(t, err, `has no tensor "other"`)

	entry, err := f.Tensor("bytes")
	require.NoError(t, err)
	require.NoError(t, os.Truncate(path, 8))
	assert.ErrorContains(t, entry.Source.ReadAt(make([]byte, 3), 0), "cut short")
	assert.NoError(t, f.Close())
}

func TestEveryTruncationIsRefused(t *testing.T) {
	path := save(t, nil)
	write(t, path)
	for size := len(contents(t, path)) - 1; size >= 0; size-- {
		require.NoError(t, os.Truncate(path, int64(size)))
		_, err := Open(path)
		require.ErrorContains(t, err, "cut short", size)
	}
}

func TestDamagedFiles(t *testing.T) {
	const a = `"a":{"dtype":"F32","shape":[2],"data_offsets":[0,8]}`
	one := func(shape, offsets string) []byte {
		return withHeader(`{"a":{"dtype":"F32","shape":`+shape+`,"data_offsets":`+offsets+`}}`, 8)
	}
	for want, content := range map[string][]byte{
		"the header claims":    binary.LittleEndian.AppendUint64(nil, 1<<63),
		"not a JSON object":    withHeader("null", 0),
		"damaged":              withHeader(`{`+a, 8),
		"text follows":         withHeader(`{} x`, 0),
		"appears twice":        withHeader(`{`+a+`,`+a+`}`, 8),
		"overlap":              withHeader(`{`+a+`,"b":{"dtype":"F32","shape":[],"data_offsets":[4,8]}}`, 8),
		"cut short":            one("[2]", "[9223372036854775799,9223372036854775807]"),
		"not a range":          one("[2]", "[-4,4]"),
		"two data_offsets":     one("[2]", "[0]"),
		"takes 12 bytes":       one("[3]", "[0,8]"),
		"negative extent":      one("[-1,-2]", "[0,8]"),
		"more than 2^63 bytes": one("[4611686018427387904,4]", "[0,0]"),
		`tensor "a"`:           one("[1e30]", "[0,8]"),

		"not a safetensors file, but a zip archive": []byte("PK\x03\x04\x00\x00\x08\x08\x00\x00archive/data.pkl"),
		"not a safetensors file, but a NumPy":       []byte("\x93NUMPY\x01\x00v\x00{'descr': '<f4'}"),
	} {
		path := save(t, content)
		_, err := Open(path)
		assert.ErrorContains(t, err, want)
		assert.ErrorContains(t, err, path)
	}
	_, err := Open(t.TempDir())
	assert.ErrorContains(t, err, "not a regular file")
}

func TestUnknownDTypeFailsOnlyItsTensor(t *testing.T) {
	f, err := Open(save(t, withHeader(`{"__metadata__":{"format":"pt"},
		"a":{"dtype":"BOOL","shape":[1],"data_offsets":[0,1]},"b":{"dtype":"U8","shape":[1],"data_offsets":[1,2]}}`, 2)))
	require.NoError(t, err)
	_, err = f.Tensor("a")
	assert.ErrorContains(t, err, `unsupported dtype "BOOL"`)
	_, err = f.Tensor("b")
	assert.NoError(t, err)
	assert.NoError(t, f.Close())
}

func TestDiscardLeavesTheOldFile(t *testing.T) {
	old := withHeader("{}", 0)
	path := save(t, old)
	w, err := Create(path, specs)
	require.NoError(t, err)
	w.Discard()
	assert.Equal(t, old, contents(t, path))
	entries, err := os.ReadDir(filepath.Dir(path))
	require.NoError(t, err)
	assert.Len(t, entries, 1)

	for _, bad := range []string{filepath.Dir(path), filepath.Join(path, "below"), "", save(t, []byte("cclgen: {name: mine}"))} {
		_, err = Create(bad, specs)
		assert.Error(t, err, bad)
	}
}
