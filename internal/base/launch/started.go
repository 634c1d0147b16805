package launch

import (
	"os"
	"slices"
	"strconv"
)

// RankOf reports whether a launcher started this process, and as which rank. Faulty variables count as a
// launch, so that they are reported.
func RankOf(getenv func(string) string) (rank int, launched bool) {
	if p, found, _ := started(getenv); found {
		return p.Rank, true
	}
	// Only a launcher sets these, so the process is one of several even though its rank is missing.
	for _, name := range []string{"OMPI_COMM_WORLD_SIZE", "MV2_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"} {
		if size, _ := strconv.Atoi(getenv(name)); size > 1 {
			return 0, true
		}
	}
	return 0, false
}

// started is Detect, less the two worlds of one that nobody asked for: a Slurm step of one task, which is how a
// shell gets onto a node, and the RANK and WORLD_SIZE of a container.
func started(getenv func(string) string) (p Placement, found bool, err error) {
	if getenv("WORLD_SIZE") == "1" && getenv("RANK") == "0" && !byTorchrun(getenv) {
		getenv = without(getenv, torchVariables...)
	}
	p, found, err = Detect(getenv)
	return p, found && (err != nil || p.Launcher != "srun" || p.Size > 1), err
}

// Leave is for a process that starts harnesses, which must not take themselves for a launcher's. If it is a launcher's
// only process, Leave unsets that launcher's variables. If it is one of several, Leave returns the launcher's name.
func Leave() (oneOfSeveral string) {
	for {
		p, found, err := started(os.Getenv)
		switch {
		case !found:
			return ""
		case err != nil || p.Size > 1:
			return p.Launcher
		}
		l := p.launcher()
		for _, name := range slices.Concat(l.size, l.job, []string{l.rank, l.localRank, l.localSize}) {
			_ = os.Unsetenv(name) // it cannot fail on Unix
		}
	}
}
