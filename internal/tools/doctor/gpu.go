package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/cclgen/cclgen/internal/build/toolchain"
)

const nvidiaFix = "running needs an NVIDIA GPU and its driver"

func (d Doctor) gpuProbes() (probes []probe) {
	for _, v := range []struct {
		backend                                     toolchain.Backend
		compiler, versionMark, runtime, collectives string
		gpus                                        func(context.Context) Item
	}{
		{toolchain.CUDA, "nvcc", ", release ", "CUDA runtime", "NCCL", onPath("nvidia-smi", nvidiaFix, d.nvidiaGPUs)},
		{toolchain.HIP, "hipcc", "HIP version", "HIP runtime", "RCCL", d.amdGPUs},
	} {
		group, found := string(v.backend), toolchain.SurveyGPU(v.backend)
		probes = append(probes, []probe{
			{group, v.compiler, func(ctx context.Context) Item {
				return d.program(ctx, found.Compiler, found.CompilerErr, v.versionMark, "--version")
			}},
			{group, "ar", onPath("ar", "install binutils", d.archiver)},
			{group, v.runtime, library(found.Runtime)},
			{group, v.collectives, library(found.Collectives)},
			{group, blasItem[v.backend], library(found.BLAS)},
			{group, gpuItem, v.gpus},
		}...)
	}
	return probes
}

func (d Doctor) archiver(ctx context.Context, command toolchain.Command) Item {
	return d.program(ctx, command, nil, "", "--version")
}

func library(sought toolchain.Sought) func(context.Context) Item {
	return func(context.Context) Item {
		if sought.Err != nil {
			return missing(sought.Err)
		}
		return Item{Status: OK, Version: sought.Version, Path: sought.File}
	}
}

func (d Doctor) nvidiaGPUs(ctx context.Context, command toolchain.Command) Item {
	item := Item{Status: OK, Path: command[0]}
	answer, err := d.ask(ctx, command, "--query-gpu=name,compute_cap,memory.total,driver_version", "--format=csv,noheader")
	if err != nil {
		return item.broken("%v; %s", err, nvidiaFix)
	}
	var gpus []string
	for line := range strings.Lines(answer) {
		if fields := strings.Split(strings.TrimSpace(line), ", "); len(fields) == 4 {
			gpus = append(gpus, fmt.Sprintf("%s (sm_%s, %s)", fields[0], strings.ReplaceAll(fields[1], ".", ""), fields[2]))
			item.Version = "driver " + fields[3]
		}
	}
	if len(gpus) == 0 {
		return missing(fmt.Errorf("nvidia-smi lists none; %s", nvidiaFix))
	}
	item.Detail = tally(gpus)
	return item
}

func (d Doctor) amdGPUs(context.Context) Item {
	archs := toolchain.AMDArchs(d.AMDTopology)
	if len(archs) == 0 {
		return missing(fmt.Errorf("%s lists none; running needs an AMD GPU and the amdgpu driver", d.AMDTopology))
	}
	return Item{Status: OK, Path: d.AMDTopology, Detail: tally(archs)}
}

// tally counts the GPUs of each kind.
func tally(gpus []string) string {
	counts := map[string]int{}
	for _, gpu := range gpus {
		counts[gpu]++
	}
	var kinds []string
	for _, gpu := range slices.Compact(slices.Sorted(slices.Values(gpus))) {
		kinds = append(kinds, fmt.Sprintf("%d x %s", counts[gpu], gpu))
	}
	return strings.Join(kinds, ", ")
}
