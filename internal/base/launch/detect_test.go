package launch

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

const container = " RANK=0 LOCAL_RANK=0 WORLD_SIZE=1 "

// environment reads "NAME=value NAME=value"; the last of a name counts.
func environment(variables string) func(string) string {
	values := map[string]string{}
	for _, variable := range strings.Fields(variables) {
		name, value, _ := strings.Cut(variable, "=")
		values[name] = value
	}
	return func(name string) string { return values[name] }
}

func TestDetect(t *testing.T) {
	const (
		batch = " SLURM_PROCID=0 SLURM_LOCALID=0 SLURM_NTASKS=8 "
		step  = batch + "SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS=6 "
		ompi  = " OMPI_COMM_WORLD_RANK=2 OMPI_COMM_WORLD_LOCAL_RANK=0 OMPI_COMM_WORLD_SIZE=3 "
		pals  = " PALS_RANKID=3 PALS_LOCAL_RANKID=1 PMI_RANK=3 "
		pmi   = " PMI_RANK=3 PMI_SIZE=4 "
		torch = " TORCHELASTIC_RUN_ID=none "
	)
	for variables, want := range map[string]Placement{
		"":                                  {},
		"WORLD_SIZE=4":                      {},
		"LOCAL_RANK=0 WORLD_SIZE=1":         {},
		"RANK=1":                            {},
		"SLURM_NTASKS=4":                    {},
		batch:                               {},
		step + "SLURM_STEP_ID=4294967290":   {},
		step:                                {"srun", false, 0, 6, 0},
		batch + "SLURM_PROCID=5":            {"srun", false, 5, 8, 0},
		step + pmi + "SLURM_PROCID=3":       {"srun", false, 3, 6, 0},
		step + ompi:                         {"Open MPI", true, 2, 3, 0},
		ompi + "WORLD_SIZE=9":               {"Open MPI", true, 2, 3, 0},
		step + pmi + "MPI_LOCALRANKID=1":    {"MPICH", true, 3, 4, 1},
		pals + "PMI_SIZE=4":                 {"PALS", true, 3, 4, 1},
		pals + "WORLD_SIZE=5":               {"PALS", true, 3, 5, 1},
		step + pals + "CCLGEN_WORLD_SIZE=7": {"PALS", true, 3, 7, 1},

		step + ompi + container:                   {"Open MPI", true, 2, 3, 0},
		step + container:                          {"srun", false, 0, 6, 0},
		step + container + torch:                  {"srun", false, 0, 6, 0},
		ompi + "RANK=1 WORLD_SIZE=8":              {"Open MPI", true, 2, 3, 0},
		pals + container + "PMI_SIZE=4":           {"PALS", true, 3, 4, 1},
		pals + "RANK=3 LOCAL_RANK=1 WORLD_SIZE=5": {"PALS", true, 3, 5, 1},

		step + "SLURM_STEP_NUM_TASKS=1 RANK=3 LOCAL_RANK=1 WORLD_SIZE=4":                {"torchrun", false, 3, 4, 1},
		step + ompi + torch + "RANK=3 LOCAL_RANK=1 WORLD_SIZE=4":                        {"torchrun", false, 3, 4, 1},
		pmi + "MV2_COMM_WORLD_RANK=3 MV2_COMM_WORLD_LOCAL_RANK=2 MV2_COMM_WORLD_SIZE=4": {"MVAPICH", true, 3, 4, 2},
	} {
		got, found, err := Detect(environment(variables))
		assert.Equal(t, []any{want, want != Placement{}, nil}, []any{got, found, err}, variables)
	}
}

func TestRANKCountsOnlyIfItWasSetInsideTheLaunchersTask(t *testing.T) {
	const (
		task = " SLURM_STEP_ID=0 SLURM_PROCID=0 SLURM_LOCALID=0 SLURM_STEP_NUM_TASKS=2 "
		rank = " RANK=0 LOCAL_RANK=0 WORLD_SIZE=8 "
	)
	for name, c := range map[string]struct {
		ancestors []string
		want      string
	}{
		"started directly":        {[]string{""}, "srun"},
		"through a wrapper":       {[]string{task + rank, ""}, "srun"},
		"from a batch script":     {[]string{"SLURM_PROCID=0"}, "srun"},
		"by a script in the task": {[]string{task, ""}, "torchrun"},
		"which is in a container": {[]string{task + rank, task + container, container}, "torchrun"},
	} {
		got, _, err := detect(environment(task+rank), func() (all []func(string) string) {
			for _, variables := range c.ancestors {
				all = append(all, environment(variables))
			}
			return all
		})
		assert.NoError(t, err, name)
		assert.Equal(t, c.want, got.Launcher, name)
	}
}

func TestAContainersWorldOfOneIsNoLaunch(t *testing.T) {
	for variables, want := range map[string]bool{
		container:                              false,
		"RANK=0 WORLD_SIZE=1":                  false,
		"RANK=1 WORLD_SIZE=1":                  true,
		container + "TORCHELASTIC_RUN_ID=none": true,
		container + "OMPI_COMM_WORLD_SIZE=2":   true,

		container + "SLURM_STEP_ID=0 SLURM_PROCID=0 SLURM_LOCALID=0 SLURM_STEP_NUM_TASKS=1": false,
		container + "SLURM_STEP_ID=0 SLURM_PROCID=0 SLURM_LOCALID=0 SLURM_STEP_NUM_TASKS=2": true,
	} {
		_, got := RankOf(environment(variables))
		assert.Equal(t, want, got, variables)
	}
}

func TestLeave(t *testing.T) {
	const ompi = " OMPI_COMM_WORLD_RANK=0 OMPI_COMM_WORLD_LOCAL_RANK=0 OMPI_COMM_WORLD_SIZE="
	for variables, want := range map[string]string{
		container: "", ompi + "1": "", container + "TORCHELASTIC_RUN_ID=none" + ompi + "1": "", container + ompi + "2": "Open MPI",
	} {
		t.Run(variables, func(t *testing.T) {
			for _, variable := range strings.Fields(variables) {
				name, value, _ := strings.Cut(variable, "=")
				t.Setenv(name, value)
			}
			assert.Equal(t, want, Leave())
			_, launched := RankOf(os.Getenv)
			assert.Equal(t, want != "", launched)
		})
	}
}

func TestDetectNamesTheBadVariable(t *testing.T) {
	const good = "RANK=1 LOCAL_RANK=0 WORLD_SIZE=2 "
	for variables, want := range map[string]string{
		good + "RANK=one":                   `RANK="one"`,
		good + "RANK=-1":                    `RANK="-1"`,
		good + "RANK=2":                     "RANK=2 must be below WORLD_SIZE=2",
		good + "LOCAL_RANK=2":               "LOCAL_RANK=2 must be below",
		good + "LOCAL_RANK=":                "LOCAL_RANK is not set",
		good + "WORLD_SIZE=":                "WORLD_SIZE is not set",
		good + "WORLD_SIZE=0":               `WORLD_SIZE="0"`,
		good + "WORLD_SIZE=9999999999":      `WORLD_SIZE="9999999999"`,
		"LOCAL_RANK=1 WORLD_SIZE=4":         "RANK is not set",
		"RANK=0 WORLD_SIZE=4":               "to run alone, unset RANK",
		"PMI_RANK=0 PMI_SIZE=2":             "MPI_LOCALRANKID is not set",
		"PALS_RANKID=0 PALS_LOCAL_RANKID=0": "CCLGEN_WORLD_SIZE",

		container + "PALS_RANKID=0 PALS_LOCAL_RANKID=0": "CCLGEN_WORLD_SIZE",
	} {
		_, _, err := Detect(environment(variables))
		assert.ErrorContains(t, err, want)
	}
}

func TestRequire(t *testing.T) {
	for variables, want := range map[string]string{
		"":                          "start this with torchrun",
		"RANK=0":                    "WORLD_SIZE is not set",
		"WORLD_SIZE=2":              "RANK is not",
		"WORLD_SIZE=2 LOCAL_RANK=0": "RANK is not set",
	} {
		_, err := Require(environment(variables))
		assert.ErrorContains(t, err, want)
	}
}
