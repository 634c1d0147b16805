package cli

import (
	"fmt"
	"io"
	"runtime"
	"runtime/debug"
)

// version is set in a release, by -ldflags "-X github.com/cclgen/cclgen/internal/cli.version=v1.2.3".
var version string

func versionCommand() *Command {
	return &Command{
		Name:     "version",
		Summary:  "print cclgen's version",
		Examples: []string{"cclgen version"},
		Topics:   []Topic{{Text: "A build from source gives its module version, or else devel and any commit that Go recorded."}},
		run: func(c *call) error {
			if err := c.noOperands(); err != nil {
				return err
			}
			return printVersion(c.Stdout)
		},
	}
}

func printVersion(w io.Writer) error {
	_, err := fmt.Fprintf(w, "cclgen %s (%s %s/%s)\n", currentVersion(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
	return err
}

func currentVersion() string {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		info = &debug.BuildInfo{}
	}
	return versionOf(version, info)
}

func versionOf(linked string, info *debug.BuildInfo) string {
	if linked != "" {
		return linked
	}
	if module := info.Main.Version; module != "" && module != "(devel)" {
		return module
	}
	revision, dirty := "", ""
	for _, setting := range info.Settings {
		if setting.Key == "vcs.revision" {
			revision = fmt.Sprintf("-%.12s", setting.Value)
		} else if setting.Key == "vcs.modified" && setting.Value == "true" {
			dirty = "+dirty"
		}
	}
	return "devel" + revision + dirty
}
