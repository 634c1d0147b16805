package report

import (
	"io"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/cclgen/cclgen/internal/tools/ingest"
)

func TestAFoldersRunsAreNamedByTheirFiles(t *testing.T) {
	set := &ingest.Set{Runs: []ingest.Run{{Path: "old/moe.json"}, {Path: "old/zipf.json"}}, Unread: []ingest.Unread{{Path: "new/moe.json", Err: io.EOF}}}
	var names []string
	for _, input := range Inputs(set) {
		names = append(names, input.Source)
	}
	assert.Equal(t, []string{"old/moe.json", "zipf.json", "new/moe.json"}, names)
}

func TestRunsAreNamedByTheEndsOfTheirPaths(t *testing.T) {
	paths := []string{"/home/me/old/moe.json", "/home/me/new/moe.json", "./moe.json", "logs/vendor.log", "logs/vendor.log"}
	var names []string
	for _, path := range paths {
		names = append(names, distinctTail(path, paths))
	}
	assert.Equal(t, []string{"old/moe.json", "new/moe.json", "moe.json", "vendor.log", "vendor.log"}, names)
}
