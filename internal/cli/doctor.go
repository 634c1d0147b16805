package cli

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/cclgen/cclgen/internal/base/exit"
	"github.com/cclgen/cclgen/internal/base/progress"
	"github.com/cclgen/cclgen/internal/build/toolchain"
	"github.com/cclgen/cclgen/internal/options"
	"github.com/cclgen/cclgen/internal/tools/doctor"
)

const probeLimit = 20 * time.Second

func doctorCommand() *Command {
	return &Command{
		Name:     "doctor",
		Summary:  "show the compilers, libraries, GPUs and launchers found, and how to get what is missing",
		Examples: []string{"CUDA_HOME=/usr/local/cuda-13 cclgen doctor", "cclgen doctor --log slurm-1234.out --expect-network 'AWS Libfabric/cxi'"},
		Topics: []Topic{{Text: `It looks where a build does. An item is ok, missing or broken: too old, failing, or silent for 20 seconds. Nothing is compiled for a GPU, so a driver that is too old shows only in a run.
It exits 3 if the cpu backend does not work, or with --log if the network is unknown, unexpected or a likely fault.
The JSON object has two lists:
- items, each with group, name, status and, where known, version, path and detail
- backends, each with name; build, build_matmul and run, which are true or false; and needs, the items that it lacks`}},
		Page: "clusters.md",
		Flags: append(options.Flags{
			{Name: "log", Value: "FILE", Usage: "instead, say which network a job's NCCL or RCCL log shows; more files may follow", Repeat: true},
		}, options.Run.Only("expect-network", "json")...),
		run: examine,
	}
}

func examine(c *call) error {
	if c.Has("log") || c.Has("expect-network") {
		return examineLogs(c)
	}
	if err := c.noOperands(); err != nil {
		return err
	}
	ctx, stop := exit.UntilSignal()
	defer stop()
	line := progress.Start(c.Stderr, "waiting for the tools to answer")
	found := doctor.Doctor{Limit: probeLimit, AMDTopology: toolchain.AMDTopology, Prefixes: []string{"/usr/local", "/usr"}}.Examine(ctx)
	line.Stop()
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err := c.print(found, found.Text()); err != nil || found.CPUWorks() {
		return err
	}
	return exit.Reported(exit.Environment)
}

func examineLogs(c *call) error {
	flags, err := options.Parse(c.Args(options.Run))
	if err != nil {
		return err
	}
	if !c.Has("log") {
		return errors.New("--expect-network needs a log to read; add --log FILE")
	}
	found, err := doctor.ReadLogs(slices.Concat(c.Texts("log"), c.Operands), flags.ExpectNetwork) // a shell's glob gives operands
	if err != nil {
		return err
	}
	for _, name := range found.Silent {
		c.Notice("%s has no NCCL INFO or NCCL WARN line, so it says nothing of the network", name)
	}
	err = c.print(found, found.Network.Text(""))
	if found.Error != "" {
		c.Notice("%s", found.Error)
	}
	if found.Error != "" || found.Network.Fault != "" {
		return exit.Reported(exit.Environment)
	}
	return err
}
