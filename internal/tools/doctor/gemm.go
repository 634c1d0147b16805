package doctor

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/cpu"
)

const gemmVariable = "CCLGEN_GEMM"

var oneDNNFiles = []string{"libdnnl.so.2", "libdnnl.so.3"}

// cpuGEMM foretells the choice of runtime/cpu/gemm_library.cpp.
func (d Doctor) cpuGEMM(context.Context) Item {
	folders := slices.Concat(filepath.SplitList(os.Getenv("LD_LIBRARY_PATH")), libraryFolders(d.Prefixes))
	return chooseGEMM(cmp.Or(os.Getenv(gemmVariable), "auto"), findFile(folders, oneDNNFiles), cpu.X86.HasAVX512BF16)
}

func chooseGEMM(wanted, library string, hasBF16 bool) Item {
	builtin, oneDNN := Item{Status: OK, Version: "builtin"}, Item{Status: OK, Version: "oneDNN", Path: library}
	switch {
	case wanted == "builtin":
		builtin.Detail = gemmVariable + " chooses it"
	case wanted == "onednn" && library == "":
		return oneDNN.broken("%s chooses it, but it is not found; install it (apt: libdnnl2), or add its folder to LD_LIBRARY_PATH", gemmVariable)
	case wanted == "onednn":
		oneDNN.Detail = gemmVariable + " chooses it"
		return oneDNN
	case wanted != "auto":
		return Item{}.broken("%s is %q; set it to auto, builtin or onednn", gemmVariable, wanted)
	case hasBF16 && library != "":
		oneDNN.Detail = "for large bf16 products, and builtin for the rest"
		return oneDNN
	case hasBF16:
		builtin.Detail = "oneDNN (apt: libdnnl2) would use this processor's bf16 instructions"
	}
	return builtin
}
