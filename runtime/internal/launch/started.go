package launch

import "strconv"

// RankOf reports whether a launcher started this process, and as which rank. Faulty variables count as a
// launch, so that they are reported. A Slurm step of one task does not: it is how a shell or a single process
// gets onto a node.
func RankOf(getenv func(string) string) (rank int, launched bool) {
	if p, found, err := Detect(getenv); found {
		return p.Rank, err != nil || p.Launcher != "srun" || p.Size > 1
	}
	// Only a launcher sets these, so the process is one of several even though its rank is missing.
	for _, name := range []string{"OMPI_COMM_WORLD_SIZE", "MV2_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"} {
		if size, _ := strconv.Atoi(getenv(name)); size > 1 {
			return 0, true
		}
	}
	return 0, false
}
