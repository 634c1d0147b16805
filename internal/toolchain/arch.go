package toolchain

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/cpu"
)

var architectures = map[Backend]struct {
	pattern  *regexp.Regexp
	fallback string
	visible  func(context.Context) string
}{
	CUDA: {regexp.MustCompile(`^sm_[1-9][0-9]{1,2}[af]?$`), "sm_90", visibleNVIDIA},
	HIP:  {regexp.MustCompile(`^gfx[1-9][0-9]{1,2}[0-9a-f](:(sramecc|xnack)[+-])*$`), "gfx90a", visibleAMD},
}

// CheckArch refuses a name that is not one of the backend's architectures.
func CheckArch(backend Backend, arch string) error {
	known, isGPU := architectures[backend]
	switch {
	case !isGPU:
		return fmt.Errorf("--arch %s: the %s backend takes no architecture; add --backend cuda or --backend hip",
			arch, backend)
	case !known.pattern.MatchString(arch):
		return fmt.Errorf("--arch %q is not an architecture of the %s backend; give one such as %s",
			arch, backend, known.fallback)
	}
	return nil
}

// DefaultArch returns the architecture of this machine's first GPU, or else a common one.
func DefaultArch(ctx context.Context, backend Backend) string {
	known := architectures[backend]
	if arch := known.visible(ctx); known.pattern.MatchString(arch) {
		return arch
	}
	return known.fallback
}

func visibleNVIDIA(ctx context.Context) string {
	smi, ok := lookPath("nvidia-smi")
	if !ok {
		return ""
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second) // it hangs on a wedged driver
	defer cancel()
	args := []string{"--query-gpu=compute_cap", "--format=csv,noheader"}
	if first, _, _ := strings.Cut(os.Getenv("CUDA_VISIBLE_DEVICES"), ","); strings.HasPrefix(first, "GPU-") {
		args = append(args, "--id="+first)
	}
	output, _ := Command{smi}.Run(ctx, "", nil, args...) // no answer means no GPU
	capability, _, _ := strings.Cut(string(output), "\n")
	return "sm_" + strings.ReplaceAll(strings.TrimSpace(capability), ".", "")
}

// AMDTopology is where the kernel's driver describes AMD GPUs.
const AMDTopology = "/sys/class/kfd/kfd/topology/nodes"

func visibleAMD(context.Context) string { return cmp.Or(AMDArchs(AMDTopology)...) }

// AMDArchs returns the architecture of each GPU in a folder such as AMDTopology.
func AMDArchs(topology string) []string {
	var archs []string
	nodes, _ := os.ReadDir(topology) // missing without the driver
	for _, node := range nodes {
		// A node that is hidden from us is not ours to use.
		properties, _ := os.ReadFile(filepath.Join(topology, node.Name(), "properties"))
		if arch := amdArch(string(properties)); arch != "" {
			archs = append(archs, arch)
		}
	}
	return archs
}

var gfxVersion = regexp.MustCompile(`(?m)^gfx_target_version ([1-9][0-9]*)$`)

// amdArch reads a node of the kernel driver's topology, where gfx90a is 90010 and a CPU is 0.
func amdArch(properties string) string {
	match := gfxVersion.FindStringSubmatch(properties)
	if match == nil {
		return ""
	}
	version, _ := strconv.Atoi(match[1])
	return fmt.Sprintf("gfx%d%x%x", version/10000, version/100%100, version%100)
}

// CPULevel returns this processor's level as -march takes it, or "" for the compiler's default. A
// named level, unlike "native", keeps caches apart on machines that share a home directory.
func CPULevel() string {
	x := &cpu.X86
	v2 := x.HasCX16 && x.HasPOPCNT && x.HasSSE3 && x.HasSSSE3 && x.HasSSE41 && x.HasSSE42
	v3 := v2 && x.HasAVX2 && x.HasFMA && x.HasBMI1 && x.HasBMI2
	v4 := v3 && x.HasAVX512F && x.HasAVX512BW && x.HasAVX512CD && x.HasAVX512DQ && x.HasAVX512VL
	switch {
	case runtime.GOARCH != "amd64" || !v2:
		return ""
	case v4:
		return "x86-64-v4"
	case v3:
		return "x86-64-v3"
	}
	return "x86-64-v2"
}
