package harness

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	cclgenrt "github.com/cclgen/cclgen/runtime"
	resultfile "github.com/cclgen/cclgen/runtime/result"
)

// twoChunks is a call that multiplies and then sums, twice, with nothing overlapped.
func twoChunks(multiply, sum time.Duration) (call cclgenrt.Profile) {
	for range 2 {
		start, between := call.Total, call.Total+multiply*time.Microsecond
		call.Total = between + sum*time.Microsecond
		call.Spans = append(call.Spans, cclgenrt.Span{Step: "p", Start: start, End: between},
			cclgenrt.Span{Step: "out", Communicates: true, Start: between, End: call.Total})
	}
	return call
}

func TestAProfileTakesTheMedianOfTheSlowestRank(t *testing.T) {
	rank := func(multiply, sum, together time.Duration) profileRound {
		return profileRound{Alone: twoChunks(multiply, sum), Overlapped: twoChunks(multiply+1, sum+1), Together: together * time.Microsecond}
	}
	rounds := [][]profileRound{
		{rank(10, 5, 24), rank(8, 6, 25)},
		{rank(90, 70, 300), rank(9, 4, 20)},
		{rank(7, 3, 23), rank(11, 2, 26)},
	}
	steps := []resultfile.Step{{Name: "p", Stream: resultfile.Compute, US: 22}, {Name: "out", Stream: resultfile.Communication, US: 12}}
	timeline := []resultfile.Span{
		{Step: "p", Stream: resultfile.Compute, StartUS: 0, EndUS: 11},
		{Step: "out", Stream: resultfile.Communication, StartUS: 11, EndUS: 17},
		{Step: "p", Stream: resultfile.Compute, StartUS: 17, EndUS: 28},
		{Step: "out", Stream: resultfile.Communication, StartUS: 28, EndUS: 34},
	}
	assert.Equal(t, &resultfile.Profile{Steps: steps, ComputeUS: 22, CommunicationUS: 12, TogetherUS: 26, Timeline: timeline},
		summarizeProfile(rounds, false))

	oneAtATime := summarizeProfile(rounds, true)
	assert.Equal(t, &resultfile.Profile{Steps: steps, ComputeUS: 22, CommunicationUS: 12, TogetherUS: 34, Timeline: timeline}, oneAtATime)
	hidden, _ := oneAtATime.Hidden()
	assert.Zero(t, hidden)
}

func TestNeitherWaitsNorNoisePassForOverlapOnOneThread(t *testing.T) {
	waited := summarizeProfile([][]profileRound{{{Alone: twoChunks(10, 5), Overlapped: twoChunks(10, 40)}}}, true)
	assert.Equal(t, []float64{10, 20, 100}, []float64{waited.CommunicationUS, waited.ComputeUS, waited.TogetherUS})
	noisy := summarizeProfile([][]profileRound{{{Alone: twoChunks(30, 9), Overlapped: twoChunks(10, 5)}}}, true)
	assert.Equal(t, []float64{10, 20, 30}, []float64{noisy.CommunicationUS, noisy.ComputeUS, noisy.TogetherUS})
}

func TestProvenanceShowsARankThatDiffers(t *testing.T) {
	settings := collectiveSettings([]string{"NCCL_ALGO=Ring", "HOME=/root", "RCCL_X=a=b", "MY_NCCL_Y=1"})
	assert.Equal(t, resultfile.Provenance{
		Device: "A | B", Cores: 8, Hosts: []string{"one", "two"},
		Libraries: map[string]string{"NCCL": "2.27.3"},
		Settings:  map[string]string{"NCCL_ALGO": "Ring", "RCCL_X": "a=b | unset"},
	}, describeMachines([]machine{
		{"one", "A", 8, map[string]string{"NCCL": "2.27.3"}, settings},
		{"one", "A", 8, map[string]string{"NCCL": "2.27.3"}, settings},
		{"two", "B", 8, map[string]string{"NCCL": "2.27.3"}, map[string]string{"NCCL_ALGO": "Ring"}},
	}))
}
