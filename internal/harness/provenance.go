package harness

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	cclgenrt "github.com/cclgen/cclgen/runtime"
	resultfile "github.com/cclgen/cclgen/runtime/result"
)

// toolVersion is set through the linker by the cclgen that builds this harness.
var toolVersion string

// machine is what one rank runs on.
type machine struct {
	Host, Device string
	Cores        int
	Libraries    map[string]string
	Settings     map[string]string
}

// provenance says what the job runs on. It is collective, and follows checkNetwork. The caller adds what
// the flags of a benchmark decide.
func (c *crew) provenance(ctx context.Context) (resultfile.Provenance, error) {
	info, err := c.rank.DeviceInfo()
	if err != nil {
		return resultfile.Provenance{}, err
	}
	host, _ := os.Hostname() // a machine may have no name
	info.Libraries["Go"] = runtime.Version()
	if c.peers != nil && c.peers.MPI() != "" {
		info.Libraries["MPI"] = c.peers.MPI()
	}
	machines, err := gather(ctx, c.rank, machine{
		Host: cmp.Or(c.node(c.rank.Index()), host), Device: cmp.Or(info.Name, "unknown"), Cores: runtime.NumCPU(),
		Libraries: info.Libraries, Settings: collectiveSettings(userEnvironment),
	})
	if err != nil {
		return resultfile.Provenance{}, err
	}
	checked, err := json.Marshal(c.manifest.Program)
	if err != nil {
		return resultfile.Provenance{}, err
	}
	p := describeMachines(machines)
	p.Tool, p.Started, p.RecipeHash = "cclgen "+builderVersion(), time.Now().UTC().Truncate(time.Microsecond), fmt.Sprintf("%.8x", sha256.Sum256(checked))
	p.Backend, p.Clock = cclgenrt.Backend(), cclgenrt.Clock()
	if c.peers != nil {
		p.Launcher, p.DataPath = c.peers.Launcher(), c.peers.DataPath()
	}
	if path := c.network.path.Load(); path != nil {
		p.Network = path.Summary()
	}
	return p, nil
}

// describeMachines lists each distinct value, so that a rank that differs from the others shows.
func describeMachines(machines []machine) resultfile.Provenance {
	p := resultfile.Provenance{Cores: machines[0].Cores}
	var devices []string
	for _, m := range machines {
		p.Hosts, devices = addDistinct(p.Hosts, m.Host), addDistinct(devices, m.Device)
	}
	p.Device = strings.Join(devices, " | ")
	p.Libraries = mergeValues(machines, func(m machine) map[string]string { return m.Libraries })
	p.Settings = mergeValues(machines, func(m machine) map[string]string { return m.Settings })
	return p
}

func mergeValues(machines []machine, pick func(machine) map[string]string) map[string]string {
	merged := map[string]string{}
	for _, m := range machines {
		for name := range pick(m) {
			merged[name] = ""
		}
	}
	for name := range merged {
		var values []string
		for _, m := range machines {
			values = addDistinct(values, cmp.Or(pick(m)[name], "unset"))
		}
		merged[name] = strings.Join(values, " | ")
	}
	return merged
}

func addDistinct(list []string, item string) []string {
	if item == "" || slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

// userEnvironment is read before the harness sets the library's variables, to get at its log.
var userEnvironment = os.Environ()

func collectiveSettings(environment []string) map[string]string {
	settings := map[string]string{}
	for _, entry := range environment {
		if name, value, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "NCCL_") || strings.HasPrefix(name, "RCCL_") {
			settings[name] = value
		}
	}
	return settings
}

func builderVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && toolVersion == "" {
		for _, module := range info.Deps {
			if strings.HasSuffix(module.Path, "/cclgen") && module.Replace == nil {
				return module.Version
			}
		}
	}
	return cmp.Or(toolVersion, "devel")
}
