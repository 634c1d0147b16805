package e2e

import (
	"slices"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestALostRankEndsTheOthers(t *testing.T) {
	t.Parallel()
	moe := quickMoE(t)
	for name, c := range map[string]struct {
		signal syscall.Signal
		code   int
		want   string
	}{
		"killed":     {syscall.SIGKILL, 1, "HANG moe on the cpu backend, 3 ranks: rank 2 was lost: "},
		"stopped":    {syscall.SIGSTOP, 1, "rank 2 was lost: it was silent"},
		"terminated": {syscall.SIGTERM, 143, "rank 2 was stopped by a signal"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			flags, dir, await := endless(t)
			ranks := inAFolder(t, 3).startAll(t, slices.Concat(moe, flags)...)
			await()
			require.NoError(t, ranks[2].command.Process.Signal(c.signal))
			assert.Contains(t, endTogether(t, c.code, ranks[:2]...).String(), c.want)
			assert.Empty(t, filesIn(t, dir))
		})
	}
}

func TestTheOthersSpeakIfRankZeroIsLost(t *testing.T) {
	t.Parallel()
	flags, _, await := endless(t)
	ranks := inAFolder(t, 2).startAll(t, slices.Concat(quickMoE(t), flags)...)
	await()
	require.NoError(t, ranks[0].command.Process.Kill())
	got := ranks[1].wait(t)
	assert.Equal(t, []any{1, ""}, []any{got.code, got.stdout})
	assert.Contains(t, got.stderr, "[rank 1] HANG moe on the cpu backend: rank 0 was lost: ")
}

func TestARankThatNeverStartsIsNamed(t *testing.T) {
	t.Parallel()
	line, job := append(quickMoE(t), "--timeout", "3s"), inAFolder(t, 3)
	first, second := job.start(t, 0, line...), job.start(t, 1, line...)
	got := first.wait(t)
	assert.Equal(t, []int{3, 3}, []int{got.code, second.wait(t).code})
	assert.Regexp(t, `ranks? (1.*)?2`, got.stderr)
}

func TestALaunchersJobEndsWithItsRank(t *testing.T) {
	t.Parallel()
	moe := quickMoE(t)
	for _, l := range sweep([]launcher{openMPI}, []launcher{openMPI, mpich, torchrun}) {
		for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGSTOP} {
			t.Run(l.name+" "+signal.String(), func(t *testing.T) {
				t.Parallel()
				flags, _, await := endless(t)
				job := l.start(t, 2, slices.Concat(moe, flags)...)
				await()
				victims := job.family(l.rankVariable + "=1")
				require.Len(t, victims, 1)
				require.NoError(t, syscall.Kill(victims[0], signal))
				got := job.wait(t)
				assert.Positive(t, got.code, got)
				assert.NotContains(t, got.stdout, "PASS")
				if signal == syscall.SIGSTOP { // of a death, the launcher itself tells
					assert.Contains(t, got.stdout, "rank 1 was lost: it was silent")
				}
			})
		}
	}
}

func TestARankThatNeverCallsMPIEndsTheOthers(t *testing.T) {
	t.Parallel()
	script := `if [ "$OMPI_COMM_WORLD_RANK" = 1 ]; then exec sleep 600; fi; exec "$@" --timeout 2s`
	got := openMPI.start(t, 2, append([]string{"sh", "-c", script, "sh"}, quickMoE(t)...)...).wait(t)
	assert.Equal(t, 3, got.code, got)
	assert.Contains(t, got.stderr, "MPI did not connect the ranks within 2s")
}
