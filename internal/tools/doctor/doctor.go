// Package doctor reports what this machine has of the things that cclgen uses, and what follows for
// each backend.
package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/cclgen/cclgen/internal/build/toolchain"
)

// Status is how an Item was found.
type Status string

// The statuses. A Broken item is there, but too old, failing or silent.
const (
	OK      Status = "ok"
	Missing Status = "missing"
	Broken  Status = "broken"
)

// Item is a tool, a library, a device or a folder.
type Item struct {
	Group   string `json:"group"`
	Name    string `json:"name"`
	Status  Status `json:"status"`
	Version string `json:"version,omitempty"`
	Path    string `json:"path,omitempty"`
	Detail  string `json:"detail,omitempty"` // unless the status is OK, the cause and the fix
}

// Backend says what can be done on one backend.
type Backend struct {
	Name        toolchain.Backend `json:"name"`
	Build       bool              `json:"build"`
	BuildMatmul bool              `json:"build_matmul"` // recipes with a matmul also need the vendor's BLAS
	Run         bool              `json:"run"`
	Needs       []string          `json:"needs"` // the names of its items that are not OK
}

// Report is all that was found. The cpu backend comes first.
type Report struct {
	Items    []Item    `json:"items"`
	Backends []Backend `json:"backends"`
}

// Doctor examines a machine.
type Doctor struct {
	Limit       time.Duration // of each program that it runs
	AMDTopology string        // the kernel driver's folder of nodes
	Prefixes    []string      // where the system keeps MPI, Gloo and oneDNN

	extraEnv []string // for one probe
}

const (
	hostGroup     = "host"
	launcherGroup = "launchers"
	gpuItem       = "GPUs"
	gemmItem      = "cpu GEMM"
)

var blasItem = map[toolchain.Backend]string{toolchain.CUDA: "cuBLAS", toolchain.HIP: "hipBLAS"}

// probe looks for one item.
type probe struct {
	group, name string
	look        func(context.Context) Item
}

// Examine runs all probes at once, so that it takes as long as the slowest.
func (d Doctor) Examine(ctx context.Context) Report {
	probes := slices.Concat(d.hostProbes(), d.gpuProbes(), d.launcherProbes(), d.transportProbes())
	report := Report{Items: make([]Item, len(probes))}
	var running sync.WaitGroup
	for i, p := range probes {
		running.Add(1)
		go func() {
			defer running.Done()
			item := p.look(ctx)
			item.Group, item.Name = p.group, p.name
			report.Items[i] = item
		}()
	}
	running.Wait()
	for _, name := range []toolchain.Backend{toolchain.CPU, toolchain.CUDA, toolchain.HIP} {
		report.Backends = append(report.Backends, conclude(name, report.Items))
	}
	return report
}

func conclude(name toolchain.Backend, items []Item) Backend {
	b := Backend{Name: name, Needs: []string{}}
	for _, item := range items {
		if item.Status != OK && (item.Group == hostGroup || item.Group == string(name)) &&
			(item.Name != gemmItem || name == toolchain.CPU) {
			b.Needs = append(b.Needs, item.Name)
		}
	}
	b.Build = !slices.ContainsFunc(b.Needs, func(need string) bool { return need != gpuItem && need != blasItem[name] })
	b.BuildMatmul = b.Build && !slices.Contains(b.Needs, blasItem[name])
	b.Run = b.Build && !slices.Contains(b.Needs, gpuItem)
	return b
}

// CPUWorks reports whether recipes can be built and run on the cpu backend.
func (r Report) CPUWorks() bool { return r.Backends[0].Run }

// Text renders the report for a person.
func (r Report) Text() string {
	var text strings.Builder
	group := ""
	for _, item := range r.Items {
		if item.Group != group {
			group = item.Group
			text.WriteString("\n" + groupTitle(group) + "\n")
		}
		facts := slices.DeleteFunc([]string{item.Version, item.Path, item.Detail}, func(s string) bool { return s == "" })
		fmt.Fprintf(&text, "  %-8s %-13s %s\n", item.Status, item.Name, strings.Join(facts, "  "))
	}
	text.WriteString("\nbackends\n")
	for _, b := range r.Backends {
		fmt.Fprintf(&text, "  %-8s %s\n", b.Name, b.summary())
	}
	return text.String()[1:]
}

func groupTitle(group string) string {
	if group == launcherGroup {
		return group + " (optional: without them, all ranks run in one process)"
	}
	return group
}

func (b Backend) summary() string {
	summary := "cannot build"
	if b.Run {
		summary = "can build and run"
	} else if b.Build {
		summary = "can build, but not run"
	}
	if b.Build && !b.BuildMatmul {
		summary += ", recipes with no matmul"
	}
	if len(b.Needs) > 0 {
		summary += "; needs " + strings.Join(b.Needs, ", ")
	}
	return summary
}
