package doctor

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/cclgen/cclgen/internal/base/network"
	"github.com/cclgen/cclgen/internal/tools/ingest"
)

// LogReport is what a job's NCCL or RCCL logs say of its network.
type LogReport struct {
	Network *network.Path `json:"network"`
	Error   string        `json:"error,omitempty"` // the network is unknown, or not the expected one
	Silent  []string      `json:"without_nccl_lines,omitempty"`
}

// ReadLogs reads files as the logs of one job. expect is the value of --expect-network, or empty.
func ReadLogs(names []string, expect string) (report LogReport, err error) {
	var log network.Log
	for _, name := range names {
		before := log.Lines
		if err := readLog(&log, name); err != nil {
			return report, fmt.Errorf("--log %s: %w; give a file with a job's output", name, cmp.Or(errors.Unwrap(err), err))
		}
		if log.Lines == before {
			report.Silent = append(report.Silent, name)
		}
	}
	if report.Network = network.Conclude(log); !report.Network.Known() {
		report.Error = "the log has no `Using network` line; run the job with NCCL_DEBUG=INFO and " +
			"NCCL_DEBUG_SUBSYS=INIT,NET, and give its output as plain text"
	} else if expect != "" {
		if err := report.Network.Expect(expect); err != nil {
			report.Error = err.Error()
		}
	}
	return report, nil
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
