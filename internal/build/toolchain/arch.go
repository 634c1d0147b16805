package toolchain

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/cpu"
)

var architectures = map[Backend]struct {
	pattern *regexp.Regexp
	example string
	current []string // the data-centre chips
	visible func(context.Context) []string
}{
	CUDA: {regexp.MustCompile(`^sm_[1-9][0-9]{1,2}[af]?$`), "sm_90", []string{"sm_80", "sm_90", "sm_100"}, visibleNVIDIA},
	HIP: {regexp.MustCompile(`^gfx[1-9][0-9]{1,2}[0-9a-f](:(sramecc|xnack)[+-])*$`), "gfx942",
		[]string{"gfx90a", "gfx942", "gfx950"}, visibleAMD},
}

// DataCentreArchs is what is built for where no GPU is visible.
func DataCentreArchs(backend Backend) []string { return architectures[backend].current }

// CheckArch refuses what is not one of the backend's architectures, or several with commas between.
func CheckArch(backend Backend, arch string) error {
	known, isGPU := architectures[backend]
	if !isGPU {
		return fmt.Errorf("--arch %s: the %s backend takes no architecture; add --backend cuda or --backend hip",
			arch, backend)
	}
	for one := range strings.SplitSeq(arch, ",") {
		if !known.pattern.MatchString(one) {
			return fmt.Errorf("--arch %q is not an architecture of the %s backend; give one such as %s, or several as in %s",
				one, backend, known.example, strings.Join(known.current, ","))
		}
	}
	return nil
}

func archFlags(backend Backend, arch string) (flags []string) {
	if backend == CUDA && !strings.Contains(arch, ",") {
		return []string{"-arch=" + arch}
	}
	for one := range strings.SplitSeq(arch, ",") {
		if backend == HIP {
			flags = append(flags, "--offload-arch="+one)
			continue
		}
		virtual := strings.Replace(one, "sm_", "compute_", 1) // from which the driver compiles for a newer GPU
		flags = append(flags, "-gencode=arch="+virtual+",code="+one, "-gencode=arch="+virtual+",code="+virtual)
	}
	return flags
}

// DefaultArch returns the architectures of this machine's GPUs, or else the current data-centre ones, less those that
// the compiler does not know. notice is for the user, unless the result is simply what the machine has.
func (g *GPU) DefaultArch(ctx context.Context) (arch, notice string) {
	chips := architectures[g.Backend]
	wanted := slices.DeleteFunc(chips.visible(ctx), func(arch string) bool { return !chips.pattern.MatchString(arch) })
	wanted = slices.Compact(slices.Sorted(slices.Values(wanted)))
	if len(wanted) == 1 {
		return wanted[0], ""
	}
	if len(wanted) == 0 {
		wanted, notice = chips.current, "no GPU is visible, so "
	}
	var known, unknown []string
	for _, arch := range wanted {
		if g.knows(ctx, arch) {
			known = append(known, arch)
		} else {
			unknown = append(unknown, arch)
		}
	}
	if len(known) == 0 { // the compiler will say what is wrong with it
		known, unknown = wanted, nil
	}
	arch = strings.Join(known, ",")
	notice += "the code is for " + arch
	if len(unknown) > 0 {
		notice += fmt.Sprintf(" (this %s does not know %s)", filepath.Base(g.Compiler), strings.Join(unknown, " or "))
	}
	return arch, notice + "; choose with --arch"
}

// OldestArch is the first of the data-centre chips, which every supported compiler knows.
func (g *GPU) OldestArch() string { return architectures[g.Backend].current[0] }

func (g *GPU) knows(ctx context.Context, arch string) bool {
	if g.Backend == CUDA {
		list, _ := Command{g.Compiler}.Run(ctx, "", nil, "--list-gpu-code") // one that fails knows none
		return slices.Contains(strings.Fields(string(list)), arch)
	}
	_, err := Command{g.Compiler}.Run(ctx, "", hipEnvironment, "--offload-arch="+arch, "-nogpuinc", "-E", "-x", "hip", os.DevNull)
	return err == nil
}

func visibleNVIDIA(ctx context.Context) (archs []string) {
	smi, ok := lookPath("nvidia-smi")
	if !ok {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second) // it hangs on a wedged driver
	defer cancel()
	output, _ := Command{smi}.Run(ctx, "", nil, "--query-gpu=compute_cap", "--format=csv,noheader") // no answer means no GPU
	for capability := range strings.FieldsSeq(string(output)) {
		archs = append(archs, "sm_"+strings.ReplaceAll(capability, ".", ""))
	}
	return archs
}

// AMDTopology is where the kernel's driver describes AMD GPUs.
const AMDTopology = "/sys/class/kfd/kfd/topology/nodes"

func visibleAMD(context.Context) []string { return AMDArchs(AMDTopology) }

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
