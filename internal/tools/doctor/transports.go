package doctor

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cclgen/cclgen/internal/base/launch"
	"github.com/cclgen/cclgen/internal/build/toolchain"
)

const glooVariable = "CCLGEN_GLOO_PREFIX"

var glooFiles = []string{"libgloo.a", "libgloo.dylib", "libgloo.so"}

func (d Doctor) transportProbes() []probe {
	probes := []probe{
		{launcherGroup, "Open MPI lib", d.mpiLibrary(launch.OpenMPI)},
		{launcherGroup, "MPICH lib", d.mpiLibrary(launch.MPICH)},
		{launcherGroup, "Gloo", d.gloo},
	}
	if path := os.Getenv(launch.MPIVariable); path != "" {
		probes = append(probes, probe{launcherGroup, "chosen MPI", func(context.Context) Item {
			item := Item{Status: OK, Path: path, Detail: launch.MPIVariable + " names it, so no other is loaded"}
			if info, err := os.Stat(path); strings.Contains(path, "/") && (err != nil || info.IsDir()) {
				return item.broken("%s names no file; set it to the path of the launcher's libmpi", launch.MPIVariable)
			}
			return item
		}})
	}
	return probes
}

func (d Doctor) mpiLibrary(family *launch.MPIFamily) func(context.Context) Item {
	return func(context.Context) Item {
		prefixes := []string{"", os.Getenv("OPAL_PREFIX"), os.Getenv("I_MPI_ROOT"), os.Getenv("CRAY_MPICH_DIR")}
		if mpirun, err := exec.LookPath("mpirun"); err == nil {
			prefixes[0] = filepath.Dir(filepath.Dir(mpirun))
		}
		folders := slices.Concat(libraryFolders(prefixes), filepath.SplitList(os.Getenv("LD_LIBRARY_PATH")), libraryFolders(d.Prefixes))
		if path := findFile(folders, family.Files()); path != "" {
			return Item{Status: OK, Path: path}
		}
		return missing(fmt.Errorf("not found; install it for --launcher mpi (apt: %s), or add its folder to LD_LIBRARY_PATH", family.Debian))
	}
}

// gloo needs the headers too, since a harness compiles against the Gloo that it finds.
func (d Doctor) gloo(context.Context) Item {
	prefixes := d.Prefixes
	if prefix := os.Getenv(glooVariable); prefix != "" {
		prefixes = []string{prefix}
	}
	for _, prefix := range prefixes {
		_, err := os.Stat(filepath.Join(prefix, "include/gloo/transport/tcp/device.h"))
		if path := findFile(libraryFolders([]string{prefix}), glooFiles); err == nil && path != "" {
			return Item{Status: OK, Path: path}
		}
	}
	return missing(fmt.Errorf("not under %s; install it for --launcher env on the cpu backend (apt: libgloo-dev), or set %s",
		strings.Join(prefixes, " or "), glooVariable))
}

func libraryFolders(prefixes []string) (folders []string) {
	for _, prefix := range prefixes {
		if prefix != "" {
			folders = append(append(folders, toolchain.LibraryDirs(prefix)...), filepath.Join(prefix, "lib/release"))
		}
	}
	return folders
}

func findFile(folders, names []string) string {
	for _, folder := range folders {
		entries, _ := os.ReadDir(folder) // most of them do not exist
		for _, entry := range entries {
			if slices.Contains(names, entry.Name()) {
				return filepath.Join(folder, entry.Name())
			}
		}
	}
	return ""
}
