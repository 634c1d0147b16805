package gpu

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
)

func TestAFeatureOnOneSideOnlyIsRefused(t *testing.T) {
	tested := `{{if uses "` + strings.Join(ofGo, `"}}{{end}}{{if uses "`) + `"}}{{end}}`
	check := func(text string) error { return checkFeatures(fstest.MapFS{"a/b.tmpl": {Data: []byte(text)}}) }
	assert.NoError(t, check(tested+`{{use "own" "packs"}}{{if uses "own"}}{{end}}`))
	assert.ErrorContains(t, check(tested+`{{if uses "pakcs"}}{{end}}`), "\"pakcs\" has a `uses` but no `use`")
	assert.ErrorContains(t, check(tested+`{{use "packs" "row reductoin"}}`), "\"row reductoin\" has a `use` but no `uses`")
	assert.ErrorContains(t, check(""), `"marks"`)
}
