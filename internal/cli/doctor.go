package cli

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/cclgen/cclgen/internal/base/progress"
	"github.com/cclgen/cclgen/internal/build/toolchain"
	"github.com/cclgen/cclgen/internal/options"
	"github.com/cclgen/cclgen/internal/tools/doctor"
)

const probeLimit = 20 * time.Second

func doctorCommand() *cli.Command {
	return &cli.Command{
		Name:      "doctor",
		Usage:     "show the compilers, libraries, GPUs and launchers found, and how to get what is missing",
		UsageText: "cclgen doctor [--log FILE... [--expect-network NAME[/PROVIDER]]] [--json]",
		Description: "Exits 0 if the cpu backend works, and 3 if not. With --log, it exits 3 if the network is unknown, " +
			"unexpected or a likely fault. Example:\n\n" +
			"   CUDA_HOME=/usr/local/cuda-13 cclgen doctor\n" +
			"   cclgen doctor --log slurm-1234.out --expect-network 'AWS Libfabric/cxi'",
		Flags: []cli.Flag{
			newFlag(options.Flag{Name: "log", Value: "FILE", Usage: "instead, say which network a job's NCCL or RCCL log shows", Repeat: true}),
			newFlag(options.Flag{Name: "expect-network", Value: "NAME[/PROVIDER]", Usage: "exit 3 unless the log shows this network"}),
			newFlag(options.Flag{Name: "json", Usage: "print one JSON object"}),
		},
		Action: examine,
	}
}

func examine(c *cli.Context) (err error) {
	if c.String("log") != "" || c.String("expect-network") != "" {
		return examineLogs(c)
	}
	if err := noArguments(c); err != nil {
		return err
	}
	ctx, stop := untilSignal(c.Context)
	defer stop()
	line := progress.Start(c.App.ErrWriter, "waiting for the tools to answer")
	found := doctor.Doctor{Limit: probeLimit, AMDTopology: toolchain.AMDTopology, Prefixes: []string{"/usr/local", "/usr"}}.Examine(ctx)
	line.Stop()
	if signal := interruption(0); errors.As(context.Cause(ctx), &signal) {
		return failure{signal, signal.exitCode()}
	}
	if c.Bool("json") {
		err = json.NewEncoder(c.App.Writer).Encode(found)
	} else {
		_, err = io.WriteString(c.App.Writer, found.Text())
	}
	if err == nil && !found.CPUWorks() {
		return reportedExit(exitEnvironment)
	}
	return err
}
