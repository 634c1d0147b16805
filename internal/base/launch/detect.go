// Package launch finds this process's place in a launcher's job, from the launcher's variables.
package launch

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// MaxSize keeps a mistyped world size from exhausting memory.
const MaxSize = 1 << 20

// Placement is where a launcher put this process.
type Placement struct {
	Launcher string // "torchrun", "Open MPI", "MVAPICH", "MPICH", "PALS" or "srun"
	MPI      bool   // it is an MPI launcher

	Rank, Size, LocalRank int
}

// A launcher lists the variables that it sets.
type launcher struct {
	name            string
	mpi             bool
	rank, localRank string
	size            []string // the first that is set counts
	localSize       string
	job             []string // tell one job from another

	// started, if set, decides whether rank came from this launcher, since others set it too.
	started func(getenv func(string) string) bool
}

// torchrun is first, and Slurm is last, because launchers that run inside its jobs inherit its variables.
var launchers = []launcher{
	{name: "torchrun", rank: "RANK", localRank: "LOCAL_RANK", size: []string{"WORLD_SIZE"},
		localSize: "LOCAL_WORLD_SIZE", job: []string{"TORCHELASTIC_RUN_ID", "TORCHELASTIC_RESTART_COUNT"},
		started: func(getenv func(string) string) bool { return getenv("WORLD_SIZE") != "" }},
	{name: "Open MPI", mpi: true, rank: "OMPI_COMM_WORLD_RANK", localRank: "OMPI_COMM_WORLD_LOCAL_RANK",
		size: []string{"OMPI_COMM_WORLD_SIZE"}, localSize: "OMPI_COMM_WORLD_LOCAL_SIZE", job: []string{"PMIX_NAMESPACE"}},
	{name: "MVAPICH", mpi: true, rank: "MV2_COMM_WORLD_RANK", localRank: "MV2_COMM_WORLD_LOCAL_RANK",
		size: []string{"MV2_COMM_WORLD_SIZE"}, localSize: "MV2_COMM_WORLD_LOCAL_SIZE"},
	{name: "MPICH", mpi: true, rank: "PMI_RANK", localRank: "MPI_LOCALRANKID",
		size: []string{"PMI_SIZE"}, localSize: "MPI_LOCALNRANKS",
		started: func(getenv func(string) string) bool { return getenv("MPI_LOCALRANKID") != "" }},
	{name: "PALS", mpi: true, rank: "PALS_RANKID", localRank: "PALS_LOCAL_RANKID",
		size: []string{"CCLGEN_WORLD_SIZE", "PMI_SIZE", "WORLD_SIZE"}, localSize: "PALS_LOCAL_SIZE", job: []string{"PALS_APID"}},
	{name: "srun", rank: "SLURM_PROCID", localRank: "SLURM_LOCALID",
		size: []string{"SLURM_STEP_NUM_TASKS", "SLURM_NTASKS"}, job: []string{"SLURM_JOB_ID", "SLURM_STEP_ID"},
		started: inSlurmStep},
}

// inSlurmStep tells srun's tasks from a batch script or salloc's shell, which also have
// SLURM_PROCID=0 and SLURM_NTASKS but are one process.
func inSlurmStep(getenv func(string) string) bool {
	const firstSpecialStep = 0xfffffff0
	if step, err := strconv.ParseUint(getenv("SLURM_STEP_ID"), 10, 32); err == nil {
		return step < firstSpecialStep
	}
	return getenv("SLURM_STEP_NUM_TASKS") != "" || getenv("SLURM_PROCID") != "0"
}

func (l launcher) claims(getenv func(string) string) bool {
	return getenv(l.rank) != "" && (l.started == nil || l.started(getenv))
}

// Detect reads the variables of the launcher that started this process, if one did.
func Detect(getenv func(string) string) (p Placement, found bool, err error) {
	return detect(getenv, ancestorEnvironments)
}

func detect(getenv func(string) string, ancestors func() []func(string) string) (p Placement, found bool, err error) {
	torch, others := launchers[0], launchers[1:]
	if at := slices.IndexFunc(others, func(l launcher) bool { return l.claims(getenv) }); at >= 0 {
		outer, own := others[at], getenv
		if torch.claims(getenv) && getenv("WORLD_SIZE") == "1" { // which PALS would take for its own
			own = without(getenv, torchVariables...)
		}
		p, err = outer.read(own)
		isShell := outer.name == "srun" && p.Size == 1
		if !torch.claims(getenv) || !isShell && inherited(outer, getenv, ancestors) {
			return p, true, err
		}
	}
	if torch.claims(getenv) {
		p, err = torch.read(getenv)
		return p, true, err
	}
	// With two of a launcher's three variables, running alone would hide a broken job script.
	for _, l := range launchers {
		size, _ := strconv.Atoi(getenv(l.size[0]))
		hasRank, hasLocalRank := getenv(l.rank) != "", getenv(l.localRank) != ""
		if l.name != "srun" && (hasRank && (hasLocalRank || getenv(l.size[0]) != "") || hasLocalRank && size > 1) {
			p, err = l.read(getenv)
			return p, true, err
		}
	}
	return Placement{}, false, nil
}

// Require is Detect for a user who asked for a launcher: finding none is an error, which names
// the variable that is missing.
func Require(getenv func(string) string) (Placement, error) {
	if p, found, err := Detect(getenv); found {
		return p, err
	}
	for _, l := range launchers {
		if getenv(l.rank) != "" || getenv(l.localRank) != "" {
			return l.read(getenv)
		}
	}
	if getenv("WORLD_SIZE") != "" {
		return Placement{}, errors.New("WORLD_SIZE is set but RANK is not; set RANK and LOCAL_RANK for each process")
	}
	return Placement{}, errors.New("RANK is not set, nor is any other launcher's rank; " +
		"start this with torchrun, srun or mpirun, or set RANK, LOCAL_RANK and WORLD_SIZE")
}

func (l launcher) read(getenv func(string) string) (Placement, error) {
	p := Placement{Launcher: l.name, MPI: l.mpi}
	var sizeName string
	var err error
	if p.Size, sizeName, err = l.number(getenv, "the number of ranks", 1, l.size...); err != nil {
		return p, err
	}
	if p.Rank, _, err = l.number(getenv, "this process's rank", 0, l.rank); err != nil {
		return p, err
	}
	if p.Rank >= p.Size {
		return p, fmt.Errorf("%s=%d must be below %s=%d; ranks count from 0", l.rank, p.Rank, sizeName, p.Size)
	}
	if p.LocalRank, _, err = l.number(getenv, "this process's rank on its machine", 0, l.localRank); err != nil {
		return p, err
	}
	if p.LocalRank >= p.Size {
		return p, fmt.Errorf("%s=%d must be below %s=%d; ranks count from 0", l.localRank, p.LocalRank, sizeName, p.Size)
	}
	return p, nil
}

// number reads the first of names that is set.
func (l launcher) number(getenv func(string) string, meaning string, least int, names ...string) (int, string, error) {
	for _, name := range names {
		text := getenv(name)
		if text == "" {
			continue
		}
		value, err := strconv.Atoi(text)
		if err != nil || value < least || value > MaxSize {
			return 0, name, fmt.Errorf("%s=%q is not a whole number from %d to %d; set it to %s", name, text, least, MaxSize, meaning)
		}
		return value, name, nil
	}
	advice := "set it to " + meaning
	if l.name == "torchrun" { // a Kubernetes pod may have some of these with no launcher
		advice += ", or to run alone, unset RANK, LOCAL_RANK and WORLD_SIZE"
	}
	return 0, "", fmt.Errorf("%s is not set, though other variables of %s are; %s", strings.Join(names, " or "), l.name, advice)
}

func (p Placement) launcher() launcher {
	for _, l := range launchers {
		if l.name == p.Launcher {
			return l
		}
	}
	return launcher{}
}

// Job is the same on all ranks of a job, and differs between jobs as far as the variables tell.
func (p Placement) Job(getenv func(string) string) string {
	values := []string{getenv("CCLGEN_JOB_ID"), getenv("MASTER_PORT")}
	for _, name := range p.launcher().job {
		values = append(values, getenv(name))
	}
	return strings.Join(values, "\x00")
}

// OneMachine reports whether the launcher says that all ranks are on this machine.
func (p Placement) OneMachine(getenv func(string) string) bool {
	if p.Launcher == "srun" {
		return getenv("SLURM_STEP_NUM_NODES") == "1"
	}
	name := p.launcher().localSize
	return name != "" && getenv(name) == strconv.Itoa(p.Size)
}
