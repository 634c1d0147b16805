package result

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func version1(t *testing.T) (*File, string) {
	t.Helper()
	text, err := os.ReadFile("testdata/version1.json")
	require.NoError(t, err)
	f, err := Read(bytes.NewReader(text))
	require.NoError(t, err)
	return f, string(text)
}

func TestVersion1LosesNoField(t *testing.T) {
	f, text := version1(t)
	var written strings.Builder
	require.NoError(t, f.Write(&written))
	assert.JSONEq(t, text, written.String())
}

func TestFaultsAreNamed(t *testing.T) {
	_, text := version1(t)
	for _, c := range [][3]string{
		{`"cclgen_result": 1,`, `"cclgen_result": 2, "points": "other",`, "format 2 comes from a newer cclgen"},
		{`"cclgen_result": 1,`, ``, "not a cclgen result file"},
		{`"cclgen_result": 1`, `"cclgen_result": 0`, "below 1"},
		{`"cclgen_result": 1`, `"cclgen_result": "1"`, "line 2: cclgen_result cannot be a JSON string"},
		{`"recipe": "moe",`, `"recipe": moe,`, "line 3: invalid character"},
		{`"recipe": "moe",`, `"recipe": "moe", "collective": "x",`, `collective "x"`},
		{`"backend": "cpu",`, ``, "backend is missing"},
		{`"ranks": 2`, `"ranks": 0`, `point 1 ("tokens=128/chunks=1/ranks=2"): ranks`},
		{`chunks=4/`, `chunks=1/`, "the same name"},
		{`[120, 110, 190]`, `[]`, "samples_us is missing"},
		{`[120, 110, 190]`, `[-1]`, "no time"},
		{`[120, 110, 190]`, `[1e300]`, "no time"},
		{`"bytes": 32768`, `"bytes": -1`, "negative"},
		{`"FAIL"`, `"PASS"`, "7 elements are wrong"},
		{`"FAIL"`, `"fine"`, `verdict "fine"`},
		{`[92, 36]`, `[92]`, "square"},
		{`"end_us": 41`, `"end_us": 0`, "ends before"},
	} {
		_, err := Read(strings.NewReader(strings.Replace(text, c[0], c[1], 1)))
		assert.ErrorContains(t, err, c[2], c[1])
	}
}

func TestNoPartOfAFileIsRead(t *testing.T) {
	_, text := version1(t)
	for length := range len(strings.TrimSpace(text)) {
		_, err := Read(strings.NewReader(text[:length]))
		require.Error(t, err, length)
	}
	_, err := Read(strings.NewReader(text[:len(text)/2]))
	assert.ErrorContains(t, err, "cut off")
}

func TestSeveralResultsInOneFile(t *testing.T) {
	_, text := version1(t)
	files, err := ReadAll(strings.NewReader(text + text))
	require.NoError(t, err)
	assert.Len(t, files, 2)
	_, err = Read(strings.NewReader(text + text))
	assert.ErrorContains(t, err, "2 benchmarks")
	_, err = ReadAll(strings.NewReader(text + "[]"))
	assert.ErrorContains(t, err, "damaged")
}

func TestWriteFileReplacesOnlyResults(t *testing.T) {
	f, _ := version1(t)
	dir := t.TempDir()
	path, link := filepath.Join(dir, "new", "r.json"), filepath.Join(dir, "link.json")
	require.NoError(t, CheckDestination(path))
	assert.NoFileExists(t, path)
	require.NoError(t, f.WriteFile(path))
	require.NoError(t, os.Symlink(path, link))
	f.Recipe = "second"
	require.NoError(t, f.WriteFile(link))
	read, err := ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, f, read)
	left, err := os.ReadDir(filepath.Dir(path))
	require.NoError(t, err)
	assert.Len(t, left, 1)

	for _, content := range []string{"cclgen: 1\n", `{"name": "cclgen_result"}`} {
		require.NoError(t, os.WriteFile(path, []byte(content), 0o666))
		assert.ErrorContains(t, CheckDestination(path), "not a cclgen result")
		assert.Error(t, f.WriteFile(path))
		kept, err := os.ReadFile(path)
		require.NoError(t, err)
		assert.Equal(t, content, string(kept))
	}
	assert.ErrorContains(t, CheckDestination(dir), "folder")
	assert.Error(t, CheckDestination(filepath.Join(path, "below.json")))
}
