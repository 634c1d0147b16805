package gpu

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cclgen/cclgen/internal/toolchain"
)

func TestKernelsMovePacksWith128BitAccesses(t *testing.T) {
	host, err := toolchain.FindHost()
	require.NoError(t, err)
	cuda, err := toolchain.FindGPU(toolchain.CUDA, false)
	var cuobjdump string
	if err == nil {
		cuobjdump, err = exec.LookPath(filepath.Join(filepath.Dir(cuda.Compiler), "cuobjdump"))
	}
	if err != nil && os.Getenv("CI") == "" {
		t.Skip(err)
	}
	require.NoError(t, err)

	archive, _, err := cuda.Archive(t.Context(), host, "sm_90", "k.cu", []byte(source(t, "recipes/groupnorm", CUDA)))
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "k.a")
	require.NoError(t, os.WriteFile(path, archive, 0o644))
	dump := exec.Command(cuobjdump, "--dump-sass", path)
	dump.Env = append(os.Environ(), "NVDISASM_PATH="+filepath.Dir(cuobjdump))
	sass, err := dump.Output()
	require.NoError(t, err)

	kernel := func(name string) string {
		_, rest, found := strings.Cut(string(sass), name)
		require.True(t, found, name)
		body, _, _ := strings.Cut(rest, "Function :")
		return body
	}
	assert.Contains(t, kernel("kernel_normed_moments"), "LDG.E.128")
	assert.Contains(t, kernel("kernel_out"), "LDG.E.128")
	assert.Contains(t, kernel("kernel_out"), "STG.E.128")
}
