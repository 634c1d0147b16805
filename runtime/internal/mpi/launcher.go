package mpi

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"

	"github.com/cclgen/cclgen/internal/base/launch"
)

var openMPI, mpich = launch.OpenMPI, launch.MPICH

// launcher is known by its rank variable. Its families are those that can reach it, likeliest first.
type launcher struct {
	rank, size string
	families   []*launch.MPIFamily
}

// Slurm's variables and RANK come last, because the other launchers inherit them.
var launchers = []launcher{
	{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", []*launch.MPIFamily{openMPI}},
	{"PALS_RANKID", "PMI_SIZE", []*launch.MPIFamily{mpich, openMPI}},
	{"PMI_RANK", "PMI_SIZE", []*launch.MPIFamily{mpich}},
	{"PMI_ID", "PMI_SIZE", []*launch.MPIFamily{mpich}},
	{"PMIX_RANK", "SLURM_STEP_NUM_TASKS", []*launch.MPIFamily{openMPI, mpich}},
	{"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", nil},
	{"RANK", "WORLD_SIZE", nil},
}

func findLauncher(getenv func(string) string) launcher {
	for _, l := range launchers {
		if getenv(l.rank) != "" {
			return l
		}
	}
	return launcher{}
}

func (l launcher) errWithoutMPI() error {
	if l.rank == "SLURM_PROCID" {
		return errors.New("no PMI or PMIx variable is set in this Slurm job, so MPI cannot find the other ranks; " +
			"use srun --mpi=pmix for Open MPI, srun --mpi=pmi2 for MPICH, or --launcher env")
	}
	return errors.New("no MPI launcher started this process (none of OMPI_COMM_WORLD_RANK, PMI_RANK, PMIX_RANK " +
		"and PALS_RANKID is set); start it with mpirun, mpiexec or srun, or use --launcher env under torchrun")
}

// confirm catches a library that cannot talk to the launcher, and so makes each process a world of one.
func (l launcher) confirm(getenv func(string) string, library string, rank, size int) error {
	for _, pair := range []struct {
		variable string
		fromMPI  int
	}{{l.size, size}, {l.rank, rank}} {
		if given, err := strconv.Atoi(getenv(pair.variable)); err == nil && given != pair.fromMPI {
			return fmt.Errorf("%s says that this is rank %d of %d, but the launcher set %s=%d; "+
				"set %s to the library that belongs to the launcher, or use that library's own launcher",
				library, rank, size, pair.variable, given, launch.MPIVariable)
		}
	}
	return nil
}

// libraryFolders lists where the launcher's own library may be, when the loader does not know.
func libraryFolders(getenv func(string) string) (folders []string) {
	for _, prefix := range []string{
		launcherPrefix(), getenv("OPAL_PREFIX"), getenv("I_MPI_ROOT"), getenv("CRAY_MPICH_DIR"),
	} {
		if prefix != "" {
			for _, folder := range []string{"lib", "lib64", "lib/release"} {
				folders = append(folders, filepath.Join(prefix, folder))
			}
		}
	}
	return folders
}

var launcherProgram = regexp.MustCompile(`^(orte(run|d)|prte(run|d)?|mpirun|mpiexec|hydra_pmi_proxy)\b`)

// launcherPrefix returns where the nearest launcher among this process's ancestors is installed.
func launcherPrefix() string {
	for _, process := range launch.Ancestors() {
		program, _ := os.Readlink(filepath.Join(process, "exe"))
		if launcherProgram.MatchString(filepath.Base(program)) {
			return filepath.Dir(filepath.Dir(program))
		}
	}
	return ""
}
