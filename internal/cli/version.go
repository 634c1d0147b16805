package cli

import (
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/urfave/cli/v2"
)

// version is set in a release, by -ldflags "-X github.com/cclgen/cclgen/internal/cli.version=v1.2.3".
var version string

func versionCommand() *cli.Command {
	return &cli.Command{
		Name:        "version",
		Usage:       "print cclgen's version",
		UsageText:   "cclgen version",
		Description: "Example:\n\n   cclgen version",
		Before:      noArguments,
		Action:      printVersion,
	}
}

func printVersion(c *cli.Context) error {
	_, err := fmt.Fprintf(c.App.Writer, "cclgen %s (%s %s/%s)\n", currentVersion(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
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
