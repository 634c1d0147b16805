package network

import (
	"regexp"
	"strings"
)

const (
	verbs      = "ib"
	hpcxVerbs  = "ibext"
	libfabric  = "libfabric"
	hpcxPlugin = "NCCL RDMA Plugin"
)

var pluginVersion = regexp.MustCompile(`[ _]v\d+$`)

// canonical makes one name of those that a plugin has had, in its releases and with those of the library.
func canonical(name string) string {
	switch name = pluginVersion.ReplaceAllString(strings.ToLower(strings.TrimSpace(name)), ""); name {
	case "aws libfabric":
		return libfabric
	case strings.ToLower(hpcxPlugin):
		return hpcxVerbs
	}
	return name
}

// satisfies takes IB for InfiniBand or RoCE, whether the library drives them itself or HPC-X's plugin does.
func satisfies(name, wanted string) bool {
	name, wanted = canonical(name), canonical(wanted)
	return name == wanted || name == hpcxVerbs && wanted == verbs
}

func hasProvider(name string) bool {
	name = strings.ToLower(name)
	return strings.Contains(name, libfabric) || strings.Contains(name, "ofi")
}

// uncut gives the whole of a name whose line was cut short, if it is among the job's names.
func uncut(name string, names []string) string {
	if canonical(name) != verbs { // a whole name, and also the start of others
		for _, other := range names {
			if other != name && strings.HasPrefix(other, name) {
				return other
			}
		}
	}
	return name
}
