package doctor

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestTheGEMMFollowsTheVariableAndTheProcessor(t *testing.T) {
	for _, c := range []struct {
		wanted, library string
		hasBF16         bool
		status          Status
		version, detail string
	}{
		{"auto", "libdnnl.so.2", false, OK, "builtin", ""},
		{"auto", "libdnnl.so.2", true, OK, "oneDNN", "bf16 products"},
		{"auto", "", true, OK, "builtin", "libdnnl2"},
		{"builtin", "libdnnl.so.2", true, OK, "builtin", "CCLGEN_GEMM"},
		{"onednn", "libdnnl.so.2", false, OK, "oneDNN", "CCLGEN_GEMM"},
		{"onednn", "", true, Broken, "oneDNN", "install it"},
		{"mkl", "", false, Broken, "", "auto, builtin or onednn"},
	} {
		item := chooseGEMM(c.wanted, c.library, c.hasBF16)
		assert.Equal(t, []any{c.status, c.version}, []any{item.Status, item.Version}, c)
		assert.Contains(t, item.Detail, c.detail, c)
	}

	m := fullMachine(t)
	m.write("libdnnl.so.3", "")
	t.Setenv(gemmVariable, "onednn")
	_, items := m.examine(time.Minute)
	assert.FileExists(t, items["host cpu GEMM"].Path)
}
