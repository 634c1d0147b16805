package options

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestReadableSkipsOnlyWhatIsWrong(t *testing.T) {
	args := strings.Fields("--iters many --launcher env stray --typo=1 --json --seed --timeout 5 --ranks")
	assert.Equal(t, strings.Fields("--launcher env --json --timeout 5"), Readable(args))
}

func TestASlurmStepOfOneTaskIsNoLaunch(t *testing.T) {
	for tasks, want := range map[string]bool{"1": false, "2": true} {
		env := map[string]string{"SLURM_STEP_ID": "0", "SLURM_PROCID": "0", "SLURM_LOCALID": "0", "SLURM_STEP_NUM_TASKS": tasks}
		_, launched := LaunchedRank(func(name string) string { return env[name] })
		assert.Equal(t, want, launched)
	}
}
