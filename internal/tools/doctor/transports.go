package doctor

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/cclgen/cclgen/internal/build/toolchain"
)

const (
	mpiVariable  = "CCLGEN_MPI_LIBRARY"
	glooVariable = "CCLGEN_GLOO_PREFIX"
)

// The names that a harness loads. Cray's and Intel's libraries have MPICH's interface.
var (
	openMPIFile = regexp.MustCompile(`^libmpi\.(so\.40|40\.dylib)$`)
	mpichFile   = regexp.MustCompile(`^libmpi(ch|_(cray|gnu(_\d+)?|nvidia|amd|intel))?\.(so\.12|12\.dylib)$`)
	glooFile    = regexp.MustCompile(`^libgloo\.(so|dylib|a)$`)
)

func (d Doctor) transportProbes() []probe {
	probes := []probe{
		{launcherGroup, "Open MPI lib", d.mpiLibrary(openMPIFile, "libopenmpi3")},
		{launcherGroup, "MPICH lib", d.mpiLibrary(mpichFile, "libmpich12")},
		{launcherGroup, "Gloo", d.gloo},
	}
	if path := os.Getenv(mpiVariable); path != "" {
		probes = append(probes, probe{launcherGroup, "chosen MPI", func(context.Context) Item {
			item := Item{Status: OK, Path: path, Detail: mpiVariable + " names it, so no other is loaded"}
			if info, err := os.Stat(path); strings.Contains(path, "/") && (err != nil || info.IsDir()) {
				return item.broken("%s names no file; set it to the path of the launcher's libmpi", mpiVariable)
			}
			return item
		}})
	}
	return probes
}

func (d Doctor) mpiLibrary(file *regexp.Regexp, debian string) func(context.Context) Item {
	return func(context.Context) Item {
		prefixes := []string{"", os.Getenv("OPAL_PREFIX"), os.Getenv("I_MPI_ROOT"), os.Getenv("CRAY_MPICH_DIR")}
		if mpirun, err := exec.LookPath("mpirun"); err == nil {
			prefixes[0] = filepath.Dir(filepath.Dir(mpirun))
		}
		folders := slices.Concat(libraryFolders(prefixes), filepath.SplitList(os.Getenv("LD_LIBRARY_PATH")), libraryFolders(d.Prefixes))
		if path := findFile(folders, file); path != "" {
			return Item{Status: OK, Path: path}
		}
		return missing(fmt.Errorf("not found; install it for --launcher mpi (apt: %s), or add its folder to LD_LIBRARY_PATH", debian))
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
		if path := findFile(libraryFolders([]string{prefix}), glooFile); err == nil && path != "" {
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

func findFile(folders []string, name *regexp.Regexp) string {
	for _, folder := range folders {
		entries, _ := os.ReadDir(folder) // most of them do not exist
		for _, entry := range entries {
			if name.MatchString(entry.Name()) {
				return filepath.Join(folder, entry.Name())
			}
		}
	}
	return ""
}
