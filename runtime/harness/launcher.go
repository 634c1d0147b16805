package harness

import (
	"fmt"
	"strconv"
)

// launchers lists the variables that hold a launcher's world size and this process's rank.
// SLURM_NTASKS is not among them, because a batch script that starts one process has it too.
var launchers = []struct{ name, size, rank string }{
	{"mpirun", "OMPI_COMM_WORLD_SIZE", ""},
	{"mpirun", "MV2_COMM_WORLD_SIZE", ""},
	{"srun", "SLURM_STEP_NUM_TASKS", ""},
	{"mpirun", "PMI_SIZE", ""},
	{"torchrun", "WORLD_SIZE", "RANK"}, // too common a name to count by itself
}

// refuseLauncher keeps a launcher's processes from each running alone and passing.
func refuseLauncher(getenv func(string) string) error {
	for _, launcher := range launchers {
		size, _ := strconv.Atoi(getenv(launcher.size))
		if size > 1 && (launcher.rank == "" || getenv(launcher.rank) != "") {
			return fmt.Errorf("this is one of %d processes started by %s (%s is set), but all ranks run in one "+
				"process, so each would run alone; start one process, with --ranks %d",
				size, launcher.name, launcher.size, size)
		}
	}
	return nil
}
