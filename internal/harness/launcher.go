package harness

import (
	"context"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/cclgen/cclgen/internal/base/exit"
	"github.com/cclgen/cclgen/internal/base/launch"
	"github.com/cclgen/cclgen/internal/program"
	cclgenrt "github.com/cclgen/cclgen/runtime"
)

// A launcher ends a job at its first exit. If the ranks cannot meet, the others give rank 0 this long to say why.
const rankZeroFirst = 2 * time.Second

// runAsRank is main in one of a launcher's processes. A rank with a bad flag must still meet the others, to tell them.
func (j *job) runAsRank(ctx context.Context, m mode, stdout, stderr io.Writer) int {
	flags := j.options
	rank, _ := launch.RankOf(os.Getenv)
	if flags.Help {
		if rank != 0 {
			return exit.Pass
		}
		j.flagsErr = nil // the help needs no other flag
		return j.main(ctx, m, stdout, stderr)
	}
	var err error
	j.peers, err = cclgenrt.Join(ctx, cclgenrt.Launch{Launcher: flags.Launcher, Rendezvous: flags.Rendezvous, Timeout: flags.Timeout})
	if err != nil {
		err = skipForThreads(err, flags)
		if j.flagsErr != nil { // perhaps the very reason
			err = exitError{exit.BadInput, j.flagsErr}
		}
		return j.reportNoMeeting(ctx, rank, err, stdout, stderr)
	}
	if rank = j.peers.Rank(); rank != 0 {
		code, ok := j.peers.Finish(j.main(ctx, m, io.Discard, io.Discard))
		if ok {
			return code
		}
		if err = j.peers.Err(); err == nil {
			err = hangError("rank 0 was lost before it gave the verdict")
		}
		return j.speakFor(rank, err, stderr)
	}
	code := j.main(ctx, m, stdout, stderr)
	j.peers.Finish(code)
	return code
}

func (j *job) reportNoMeeting(ctx context.Context, rank int, err error, stdout, stderr io.Writer) int {
	if rank == 0 {
		return j.namedReport().print(err, j.options.JSON, stdout, stderr)
	}
	select {
	case <-time.After(rankZeroFirst):
	case <-ctx.Done():
		stderr = io.Discard
	}
	return j.speakFor(rank, err, stderr)
}

// speakFor gives the verdict on a rank that cannot leave it to rank 0. Only rank 0 writes to stdout.
func (j *job) speakFor(rank int, err error, stderr io.Writer) int {
	r := j.namedReport()
	code := r.judge(err)
	_, _ = fmt.Fprintf(stderr, "[rank %d] %s", rank, r.text())
	return code
}

func (j *job) namedReport() *report {
	r := newReport()
	if manifest, err := j.definition.Manifest(); err == nil {
		r.Recipe = manifest.Program.Name
	}
	return r
}

// writesFiles is false on the ranks that leave that to rank 0.
func (j *job) writesFiles() bool { return j.peers == nil || j.peers.Rank() == 0 }

// start runs body on this process's ranks.
func (j *job) start(ctx context.Context, body func(context.Context, *cclgenrt.Rank) error) error {
	if j.peers != nil {
		return j.peers.Start(ctx, body)
	}
	return cclgenrt.Start(ctx, j.binding.Ranks, body)
}

// node names the machine of a rank. In one process it has no name.
func (j *job) node(rank int) string {
	if j.peers == nil {
		return ""
	}
	return j.peers.Host(rank)
}

// firstFailure returns the failure that the processes have settled on, or else this one's own.
func (j *job) firstFailure(own error) error {
	if j.peers != nil && j.peers.Err() != nil {
		return j.peers.Err()
	}
	return own
}

// learnWorldSize holds --ranks and the input file to the launcher's count.
func (known knownSizes) learnWorldSize(peers *cclgenrt.Job) error {
	if peers == nil {
		return nil
	}
	if asked, given := known[program.Ranks]; given && asked.value != int64(peers.Size()) {
		return fmt.Errorf("--ranks is %d, but the launcher's world size is %d, and each process is one rank; "+
			"drop --ranks, or give the launcher that count", asked.value, peers.Size())
	}
	known[program.Ranks] = knownSize{int64(peers.Size()), "the launcher"}
	return nil
}

// describeLaunch notes how the ranks were started and connected.
func (r *report) describeLaunch(peers *cclgenrt.Job) {
	if peers != nil {
		r.Launcher, r.Nodes, r.DataPath = peers.Launcher(), peers.Nodes(), peers.DataPath()
	}
}

func (r *report) launchText() string {
	if r.Launcher == "" {
		return ""
	}
	text := fmt.Sprintf("  ranks: one in each process, on %s, with --launcher %s", count(r.Nodes, "node"), r.Launcher)
	if r.DataPath != "" {
		text += "; data through " + r.DataPath
	}
	return text + "\n"
}
