package cclgen

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	markdownCode = regexp.MustCompile("(?s)```.*?```")
	markdownLink = regexp.MustCompile(`\]\(([^\s):]+)\)`) // a URL has a colon
	heading      = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInAnchor  = regexp.MustCompile(`[^\pL\pN _-]`)
	namedPage    = regexp.MustCompile(`\bdocs/[\w-]+\.md(#[\w-]+)?`)
)

// TestLinksLeadSomewhere follows each relative link in Markdown, and each page of docs/ that any file names.
func TestLinksLeadSomewhere(t *testing.T) {
	require.NoError(t, filepath.WalkDir(".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && path == ".git" && entry.IsDir() {
			return fs.SkipDir
		}
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		text, err := os.ReadFile(path)
		if filepath.Ext(path) == ".md" {
			for _, link := range markdownLink.FindAllSubmatch(markdownCode.ReplaceAll(text, nil), -1) {
				assertLeadsSomewhere(t, path, filepath.Dir(path), string(link[1]))
			}
		} else {
			for _, page := range namedPage.FindAll(text, -1) {
				assertLeadsSomewhere(t, path, ".", string(page))
			}
		}
		return err
	}))
}

func assertLeadsSomewhere(t *testing.T, from, dir, link string) {
	name, anchor, _ := strings.Cut(link, "#")
	target := from
	if name != "" {
		target = filepath.Join(dir, name)
	}
	if _, err := os.Stat(target); !assert.NoError(t, err, "%s links to %s", from, link) || anchor == "" {
		return
	}
	text, err := os.ReadFile(target)
	require.NoError(t, err)
	var anchors []string
	for _, title := range heading.FindAllSubmatch(markdownCode.ReplaceAll(text, nil), -1) {
		anchors = append(anchors, strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(string(title[1])), ""), " ", "-"))
	}
	assert.Contains(t, anchors, anchor, "%s links to %s", from, link)
}
