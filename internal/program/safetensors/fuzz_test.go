package safetensors

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// FuzzOpen requires that a file is refused by name, or that each of its tensors can be read whole.
func FuzzOpen(f *testing.F) {
	for _, header := range []string{
		`{}`,
		`{"a":{"dtype":"F32","shape":[2],"data_offsets":[0,8]},"b":{"dtype":"BF16","shape":[],"data_offsets":[8,10]}}  `,
		`{"__metadata__":{"format":"pt"},"a":{"dtype":"BOOL","shape":[1],"data_offsets":[0,1]}}`,
		`{"a":{"dtype":"U8","shape":[0,9223372036854775807],"data_offsets":[4,4]}}`,
		`{"a":{"dtype":"I64","shape":[4611686018427387904,4],"data_offsets":[0,0]}}`,
		`{"a":{"dtype":"I8","shape":[2,3],"data_offsets":[-1,5]}}`,
	} {
		f.Add(withHeader(header, 10), false)
		f.Add([]byte(header), true)
	}
	f.Add([]byte("PK\x03\x04\x00\x00\x08\x08{"), false)
	path := filepath.Join(f.TempDir(), "t.safetensors")
	f.Fuzz(func(t *testing.T, content []byte, onlyHeader bool) {
		if onlyHeader { // keeps the length right while the header changes
			content = withHeader(string(content), 10)
		}
		require.NoError(t, os.WriteFile(path, content, 0o600))
		file, err := Open(path)
		if err != nil {
			require.ErrorContains(t, err, path)
			return
		}
		defer func() { require.NoError(t, file.Close()) }()
		for _, name := range file.Names() {
			entry, err := file.Tensor(name)
			if err != nil {
				require.ErrorContains(t, err, "unsupported dtype")
				continue
			}
			size, err := byteSize(entry.DType, entry.Shape)
			require.NoError(t, err)
			require.Less(t, size, int64(len(content)))
			require.NoError(t, entry.Source.ReadAt(make([]byte, size), 0))
			require.Error(t, entry.Source.ReadAt(make([]byte, size+entry.DType.Bytes()), 0))
		}
	})
}
