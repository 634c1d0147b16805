package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/cclgen/cclgen/internal/base/network"
	"github.com/cclgen/cclgen/internal/options"
	"github.com/cclgen/cclgen/internal/tools/ingest"
)

// examineLogs reads its files as the logs of one job.
func examineLogs(c *cli.Context) error {
	run, err := options.Parse(harnessArgs(c))
	if err != nil {
		return err
	}
	if c.String("log") == "" {
		return errors.New("--expect-network needs a log to read; add --log FILE")
	}
	var log network.Log
	var silent []string
	for _, name := range slices.Concat(givenValues(c, "log"), c.Args().Slice()) { // a shell's glob gives arguments
		before := log.Lines
		if err := readLog(&log, name); err != nil {
			return fmt.Errorf("--log %s: %w; give a file with a job's output", name, cmp.Or(errors.Unwrap(err), err))
		}
		if log.Lines == before {
			silent = append(silent, name)
			printLine(c.App.ErrWriter, "cclgen: %s has no NCCL INFO or NCCL WARN line, so it says nothing of the network", name)
		}
	}
	result := struct {
		Network *network.Path `json:"network"`
		Error   string        `json:"error,omitempty"`
		Silent  []string      `json:"without_nccl_lines,omitempty"`
	}{Network: network.Conclude(log), Silent: silent}
	if !result.Network.Known() {
		result.Error = "the log has no `Using network` line; run the job with NCCL_DEBUG=INFO and " +
			"NCCL_DEBUG_SUBSYS=INIT,NET, and give its output as plain text"
	} else if run.ExpectNetwork != "" {
		if err := result.Network.Expect(run.ExpectNetwork); err != nil {
			result.Error = err.Error()
		}
	}
	if run.JSON {
		err = json.NewEncoder(c.App.Writer).Encode(result)
	} else {
		_, err = io.WriteString(c.App.Writer, result.Network.Text(""))
	}
	if result.Error != "" {
		printLine(c.App.ErrWriter, "cclgen: %s", result.Error)
	}
	if result.Error != "" || result.Network.Fault != "" {
		return reportedExit(exitEnvironment)
	}
	return err
}

// readLog takes a pipe too, but no device, which might never end.
func readLog(log *network.Log, name string) error {
	if info, err := os.Stat(name); err == nil && info.Mode()&fs.ModeDevice != 0 {
		return errors.New("it is a device")
	}
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	return log.Read(ingest.AsUTF8(file))
}
