package report

import (
	"bytes"
	"context"
	"encoding/json"
	"html"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// seen is what testdata/inspect.html finds in a frame once it has loaded.
type seen struct {
	Title, Header, Provenance string
	Tags, Resources           []string
	Clipped                   []string // labels that leave their chart
	Backends                  []string // of each chart
	Kinds                     []string
	SidewaysScroll            int
	Background                string
}

func dumpDOM(t *testing.T, url string) []byte {
	chromium, err := exec.LookPath("chromium")
	if err != nil && os.Getenv("CI") == "" {
		t.Skip("chromium is not on PATH")
	}
	require.NoError(t, err)
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
		"--user-data-dir=" + t.TempDir(), "--dump-dom",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	command := exec.CommandContext(ctx, chromium, append(args, url)...)
	var stderr bytes.Buffer
	command.Stderr, command.WaitDelay = &stderr, 10*time.Second
	dom, err := command.Output()
	require.NoError(t, err, stderr.String())
	return dom
}

func TestInABrowser(t *testing.T) {
	page, err := HTML(awkward())
	require.NoError(t, err)
	chart, err := SVG(awkward()[3:4])
	require.NoError(t, err)
	inspector, err := os.ReadFile("testdata/inspect.html")
	require.NoError(t, err)

	// The policy would hide a request or a script that the page should not have at all.
	policy := regexp.MustCompile(`<meta http-equiv="Content-Security-Policy".*`)
	require.True(t, policy.Match(page))
	files := map[string][]byte{"/inspect.html": inspector, "/page.html": policy.ReplaceAll(page, nil), "/chart.svg": chart}
	var strays sync.Map
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if files[r.URL.Path] == nil {
			strays.Store(r.URL.Path, true)
		}
		http.ServeContent(w, r, r.URL.Path, time.Time{}, bytes.NewReader(files[r.URL.Path]))
	}))
	defer server.Close()

	found := regexp.MustCompile(`(?s)<pre>(.+)</pre>`).FindSubmatch(dumpDOM(t, server.URL+"/inspect.html"))
	require.NotNil(t, found, "the inspector wrote nothing")
	var frames map[string]seen
	require.NoError(t, json.Unmarshal([]byte(html.UnescapeString(string(found[1]))), &frames))
	require.Len(t, frames, 3)

	strays.Range(func(path, _ any) bool { return assert.Fail(t, "the page made a request", path) })
	for name, frame := range frames {
		assert.Empty(t, frame.Resources, name)
		assert.Empty(t, frame.Clipped, name)
		assert.NotContains(t, frame.Tags, "script", name)
		assert.NotContains(t, frame.Tags, "img", name)
		assert.NotContains(t, frame.Tags, "parsererror", name)
		assert.NotEmpty(t, frame.Backends, name)
		assert.NotContains(t, frame.Backends, "", name)
	}
	for _, name := range []string{"desktop", "phone"} {
		frame := frames[name]
		assert.Zero(t, frame.SidewaysScroll, name)
		assert.Contains(t, frame.Title, "Benchmark of all_reduce, moe")
		assert.Contains(t, frame.Provenance, hostile)
		assert.Subset(t, frame.Kinds, []string{"curves", "points", "timeline", "overlap", "steps", "traffic"})
		for _, words := range []string{"cpu backend, not a GPU", "cuda backend", "FAILED: 1 of 28", "UNVERIFIED: 1 of 28", "INCOMPLETE", hostile[:40]} {
			assert.Contains(t, frame.Header, words, name)
		}
	}
	assert.Equal(t, "rgb(255, 255, 255)", frames["chart"].Background)
}
