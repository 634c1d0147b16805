package launch

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Unlike the other launchers' variables, these are also set by containers and job scripts, for all that runs in them.
var torchVariables = []string{"RANK", "LOCAL_RANK", "WORLD_SIZE"}

func byTorchrun(getenv func(string) string) bool { return getenv("TORCHELASTIC_RUN_ID") != "" }

// inherited reports whether RANK and WORLD_SIZE came from outside a launcher that started this process, so that
// all its processes have the same. Otherwise torchrun or a script has set them inside one of its tasks.
// ancestors gives their environments, the nearest first.
func inherited(outer launcher, getenv func(string) string, ancestors func() []func(string) string) bool {
	if size, _ := strconv.Atoi(getenv("WORLD_SIZE")); size <= 1 { // several processes are never a world of one each
		return true
	}
	if byTorchrun(getenv) {
		return false
	}
	task := getenv // the process that the launcher itself started
	for _, ancestor := range ancestors() {
		if !outer.claims(ancestor) || ancestor(outer.rank) != getenv(outer.rank) {
			break
		}
		task = ancestor
	}
	return !slices.ContainsFunc(torchVariables, func(name string) bool { return task(name) != getenv(name) })
}

// without hides variables.
func without(getenv func(string) string, names ...string) func(string) string {
	return func(name string) string {
		if slices.Contains(names, name) {
			return ""
		}
		return getenv(name)
	}
}

var parentLine = regexp.MustCompile(`(?m)^PPid:\s*([1-9]\d*)`)

// Ancestors returns the folders in /proc of this process's parent, of its parent, and so on.
func Ancestors() (folders []string) {
	for folder := "/proc/self"; ; {
		status, _ := os.ReadFile(filepath.Join(folder, "status")) // the list ends where it cannot be read
		parent := parentLine.FindSubmatch(status)
		if parent == nil {
			return folders
		}
		folder = filepath.Join("/proc", string(parent[1]))
		folders = append(folders, folder)
	}
}

// ancestorEnvironments gives the variables that each ancestor started with. Another user's process has none.
func ancestorEnvironments() (environments []func(string) string) {
	for _, folder := range Ancestors() {
		text, _ := os.ReadFile(filepath.Join(folder, "environ"))
		environments = append(environments, func(name string) string {
			_, rest, _ := strings.Cut("\x00"+string(text), "\x00"+name+"=")
			value, _, _ := strings.Cut(rest, "\x00")
			return value
		})
	}
	return environments
}
