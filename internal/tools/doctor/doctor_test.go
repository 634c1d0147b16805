package doctor

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// machine is a folder of fake tools and libraries, and the only place where any are found.
type machine struct {
	*testing.T
	root string
}

func bareMachine(t *testing.T) machine {
	m := machine{t, filepath.Join(t.TempDir(), "my tools")}
	for _, variable := range strings.Fields("CUDA_HOME NCCL_HOME CUBLAS_HOME ROCM_PATH RCCL_HOME HIPBLAS_HOME " +
		"OPAL_PREFIX I_MPI_ROOT CRAY_MPICH_DIR LD_LIBRARY_PATH CCLGEN_GLOO_PREFIX") {
		t.Setenv(variable, m.root)
	}
	t.Setenv("PATH", filepath.Join(m.root, "bin"))
	t.Setenv("CC", "")
	t.Setenv("CCLGEN_MPI_LIBRARY", "")
	t.Setenv("CXX", "")
	t.Setenv(gemmVariable, "")
	t.Setenv("CCLGEN_CACHE", filepath.Join(m.root, "new", "cache"))
	return m
}

func fullMachine(t *testing.T) machine {
	m := bareMachine(t)
	for name, answer := range map[string]string{
		"go":         "go version go1.22.3 linux/amd64",
		"gcc":        "gcc (Ubuntu 11.4.0-1ubuntu1~22.04) 11.4.0",
		"clang++":    "Debian clang version 14.0.6\nTarget: x86_64-pc-linux-gnu",
		"ar":         "GNU ar (GNU Binutils) 2.42",
		"nvcc":       "Copyright (c) 2005-2024 NVIDIA\nCuda compilation tools, release 12.4, V12.4.131",
		"hipcc":      "clang version 18.0.0\nHIP version: 6.2.41133-dd7f95766",
		"nvidia-smi": "NVIDIA H100, 9.0, 81559 MiB, 550.54.15\nNVIDIA H100, 9.0, 81559 MiB, 550.54.15",
		"mpirun":     "HYDRA build details:\n    Version:     4.0.2",
		"srun":       "slurm 23.02.7",
		"torchrun":   "",
	} {
		m.tool(name, "echo '"+answer+"'")
	}
	for name, text := range map[string]string{
		"include/cuda_runtime_api.h": "#define CUDART_VERSION  12040",
		"include/nccl.h":             "#define NCCL_MAJOR 2\n#define NCCL_MINOR 21\n#define NCCL_PATCH 5",
		"kfd/0/properties":           "gfx_target_version 0\n",
		"kfd/1/properties":           "gfx_target_version 90402\n",
	} {
		m.write(name, text)
	}
	for _, name := range strings.Fields(`include/cuda_runtime.h include/cublas_v2.h include/hip/hip_runtime.h
		include/rccl/rccl.h include/hipblas/hipblas.h lib/libcudart.so lib/libnccl.so.2 lib/libcublas.so.12.4.5
		lib/libamdhip64.so.6 lib/librccl.so.1.0 lib/libhipblas.so
		lib/libmpi.so.40 lib/release/libmpi.so.12 lib/libgloo.so include/gloo/transport/tcp/device.h
		lib/python3.12/site-packages/torch-2.5.1.dist-info/METADATA`) {
		m.write(name, "")
	}
	return m
}

func (m machine) write(name, text string) {
	path := filepath.Join(m.root, name)
	require.NoError(m, os.MkdirAll(filepath.Dir(path), 0o777))
	require.NoError(m, os.WriteFile(path, []byte(text), 0o777))
}

func (m machine) tool(name, script string) { m.write("bin/"+name, "#!/bin/sh\n"+script+"\n") }

// examine also returns the items by group and name.
func (m machine) examine(limit time.Duration) (Report, map[string]Item) {
	report := Doctor{Limit: limit, AMDTopology: filepath.Join(m.root, "kfd")}.Examine(m.Context())
	items := map[string]Item{}
	for _, item := range report.Items {
		items[item.Group+" "+item.Name] = item
	}
	return report, items
}

func TestEverythingIsFoundWithItsVersion(t *testing.T) {
	m := fullMachine(t)
	report, items := m.examine(time.Minute)
	for name, version := range map[string]string{
		"host Go": "1.22.3", "host C compiler": "11.4.0", "host C++ compiler": "14.0.6", "cuda ar": "2.42",
		"cuda nvcc": "12.4.131", "cuda CUDA runtime": "12.4", "cuda NCCL": "2.21.5", "cuda cuBLAS": "12.4.5",
		"cuda GPUs": "driver 550.54.15", "hip hipcc": "6.2.41133", "hip HIP runtime": "6", "hip RCCL": "1.0", "hip hipBLAS": "",
		"launchers mpirun": "4.0.2", "launchers srun": "23.02.7", "launchers torchrun": "2.5.1",
		"launchers Open MPI lib": "", "launchers MPICH lib": "", "launchers Gloo": "",
	} {
		assert.Equal(t, OK, items[name].Status, name)
		assert.Equal(t, version, items[name].Version, name)
		assert.FileExists(t, items[name].Path, name)
	}
	assert.Equal(t, "2 x NVIDIA H100 (sm_90, 81559 MiB)", items["cuda GPUs"].Detail)
	assert.Equal(t, "1 x gfx942", items["hip GPUs"].Detail)
	assert.Equal(t, "MPICH", items["launchers mpirun"].Detail)
	assert.True(t, report.CPUWorks())
	assert.Equal(t, 3, strings.Count(report.Text(), "can build and run\n"))
	assert.NoDirExists(t, filepath.Join(m.root, "new"))

	m.tool("mpirun", "echo 'mpirun (Open MPI) 4.1.4'")
	_, items = m.examine(time.Minute)
	assert.Equal(t, "4.1.4 Open MPI", items["launchers mpirun"].Version+" "+items["launchers mpirun"].Detail)
}

func TestEverythingMissingHasAFix(t *testing.T) {
	report, _ := bareMachine(t).examine(time.Minute)
	for _, item := range report.Items {
		// A runtime has no variable of its own, so the system's may be found.
		if item.Name != "processor" && item.Name != "cpu GEMM" && item.Name != "build cache" && !strings.HasSuffix(item.Name, "runtime") {
			assert.Equal(t, Missing, item.Status, item.Name)
			assert.Regexp(t, `; (install|set|running needs|it comes with) `, item.Detail)
		}
	}
	assert.False(t, report.CPUWorks())
	assert.Equal(t, 3, strings.Count(report.Text(), "cannot build; needs Go, C compiler, C++ compiler"))
}

func TestABackendCanBuildWithNoGPUOrBLAS(t *testing.T) {
	m := fullMachine(t)
	m.tool("nvidia-smi", "echo 'Driver/library version mismatch'; exit 18")
	require.NoError(t, os.Remove(filepath.Join(m.root, "lib/libhipblas.so")))
	report, items := m.examine(time.Minute)
	assert.Contains(t, items["cuda GPUs"].Detail, "version mismatch")
	assert.Equal(t, []Backend{
		{Name: "cpu", Build: true, BuildMatmul: true, Run: true, Needs: []string{}},
		{Name: "cuda", Build: true, BuildMatmul: true, Needs: []string{"GPUs"}},
		{Name: "hip", Build: true, Run: true, Needs: []string{"hipBLAS"}},
	}, report.Backends)
}

func TestAnUnfitHostIsBroken(t *testing.T) {
	m := fullMachine(t)
	m.tool("go", "echo go version go1.9.7 linux/amd64")
	m.tool("clang++", `[ "$1" = --version ] || { echo "optional: No such file"; exit 1; }`)
	m.write("new", "a file where the cache's folder would be")
	report, items := m.examine(time.Minute)
	for name, cause := range map[string]string{"Go": "too old", "C++ compiler": "optional: No such", "build cache": "set CCLGEN_CACHE"} {
		assert.Equal(t, Broken, items["host "+name].Status, name)
		assert.Contains(t, items["host "+name].Detail, cause)
	}
	assert.False(t, report.CPUWorks())
}

func TestAToolThatHangsIsGivenUp(t *testing.T) {
	sleep, err := exec.LookPath("sleep")
	require.NoError(t, err)
	m := bareMachine(t)
	m.tool("nvidia-smi", sleep+" 3600")
	_, items := m.examine(50 * time.Millisecond)
	assert.Equal(t, Broken, items["cuda GPUs"].Status)
	assert.Contains(t, items["cuda GPUs"].Detail, "no answer within 50ms")
}
