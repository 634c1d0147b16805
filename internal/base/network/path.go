package network

import (
	"fmt"
	"slices"
	"strings"
)

const (
	socket     = "Socket"
	unknown    = "unknown"
	hostsShown = 3
)

// Path is the network that a job used.
type Path struct {
	Name     string   `json:"name"`               // or "unknown", or "mixed" if Uses has several
	Provider string   `json:"provider,omitempty"` // of libfabric
	Nodes    int      `json:"nodes"`              // 0 if the logs do not say
	Apart    bool     `json:"apart,omitempty"`    // several nodes, and no communicator that needs the network between them
	Uses     []Use    `json:"uses"`
	Fault    string   `json:"fault,omitempty"`  // a likely fault of the environment
	Plugin   []string `json:"plugin,omitempty"` // with a fault, what the library said of its plugin
}

// Use is one network and the hosts that chose it.
type Use struct {
	Name     string   `json:"name"`
	Provider string   `json:"provider,omitempty"`
	Hosts    []string `json:"hosts"`
}

func (u Use) String() string { return strings.TrimSuffix(u.Name+"/"+u.Provider, "/") }

// Conclude sums up logs. One that names no network counts as a use of an unknown one.
func Conclude(logs ...Log) *Path {
	path := &Path{Name: unknown, Uses: []Use{}}
	var complaints, choices []string
	hosts, local := map[string]bool{}, true
	for _, log := range logs {
		path.Nodes, local = max(path.Nodes, log.Nodes), local && log.Nodes == 1 && log.Unsized <= 0
		processes := log.processes()
		var names, providers []string
		for _, p := range processes {
			hosts[p.Host] = true
			complaints, providers = including(complaints, p.Plugin), including(providers, p.Provider)
			for _, name := range p.networks() {
				names = including(names, name)
			}
		}
		for _, p := range processes {
			if p.Provider == "" && len(providers) == 1 { // an excerpt, or a launcher that folds repeated lines
				p.Provider = providers[0]
			}
			var choice []string
			for _, name := range p.networks() {
				choice = including(choice, path.add(uncut(name, names), p))
			}
			choices = including(choices, strings.Join(choice, "\n"))
		}
		if len(names) == 0 {
			path.add(unknown, &Process{})
		}
	}
	delete(hosts, "")
	path.Nodes = max(path.Nodes, len(hosts))
	path.Apart = local && path.Nodes > 1
	slices.SortFunc(path.Uses, func(a, b Use) int { return strings.Compare(a.String(), b.String()) })
	if len(path.Uses) == 1 {
		path.Name, path.Provider = path.Uses[0].Name, path.Uses[0].Provider
	} else if len(path.Uses) > 1 {
		path.Name = "mixed"
	}
	// Healthy InfiniBand runs complain of the plugin too, so that is no fault by itself.
	if path.Fault = path.diagnose(len(choices) > 1); path.Fault != "" {
		path.Plugin = complaints
	}
	return path
}

// add notes that a process used a network, and returns the network's canonical name.
func (p *Path) add(name string, process *Process) string {
	if strings.HasPrefix(name, hpcxPlugin) && process.Transport != "" && canonical(process.Transport) != hpcxVerbs {
		name = process.Transport
	}
	use := Use{Name: name, Hosts: []string{}}
	// The plugin may select a provider and then fail, or lose to another network.
	if hasProvider(name) {
		use.Provider = process.Provider
	}
	at := slices.IndexFunc(p.Uses, func(u Use) bool { return canonical(u.Name) == canonical(name) && u.Provider == use.Provider })
	if at < 0 {
		at, p.Uses = len(p.Uses), append(p.Uses, use)
	}
	p.Uses[at].Hosts = including(p.Uses[at].Hosts, process.Host)
	return canonical(name)
}

func (p *Path) diagnose(ranksDiffer bool) string {
	var names, providers []string
	for _, use := range p.Uses {
		names, providers = including(names, canonical(use.Name)), including(providers, strings.ToLower(use.Provider))
	}
	crosses := p.Nodes > 1 && !p.Apart
	switch {
	case crosses && slices.Contains(names, canonical(socket)):
		return "traffic between nodes goes over TCP sockets. On Slingshot or EFA, the network plugin did not load: " +
			"put libnccl-net.so (librccl-net.so for RCCL) and libfabric on LD_LIBRARY_PATH on every node. " +
			"On InfiniBand, check ibv_devinfo, NCCL_IB_DISABLE and NCCL_NET"
	case crosses && slices.ContainsFunc(providers, overTCP):
		return "traffic between nodes goes over TCP, through libfabric's tcp or sockets provider. On Slingshot or EFA, " +
			"check that fi_info lists cxi or efa on every node, and check FI_PROVIDER"
	case ranksDiffer:
		return "the ranks chose different networks; give every node the same plugin and NCCL_* variables"
	case len(providers) > 1:
		return "the ranks chose different libfabric providers; give every node the same libfabric and FI_* variables"
	}
	return ""
}

// overTCP also knows a layered provider, such as tcp;ofi_rxm.
func overTCP(provider string) bool {
	core, _, _ := strings.Cut(provider, ";")
	return core == "tcp" || core == "sockets"
}

// Known reports whether any log names a network.
func (p *Path) Known() bool { return p.Name != unknown }

// Expect returns an error unless every use is the network wanted, written NAME or NAME/PROVIDER.
// A network that was wanted is no fault, but libfabric's name alone does not excuse its provider.
func (p *Path) Expect(wanted string) error {
	name, provider, _ := strings.Cut(wanted, "/")
	provider = strings.TrimSpace(provider)
	if !p.Known() {
		return fmt.Errorf("--expect-network %q: the log names no network", wanted)
	}
	for _, use := range p.Uses {
		if !satisfies(use.Name, name) || provider != "" && !strings.EqualFold(use.Provider, provider) {
			return fmt.Errorf("--expect-network %q: the network is %s", wanted, p.Summary())
		}
	}
	if provider != "" || canonical(name) == canonical(socket) {
		p.Fault, p.Plugin = "", nil // a site may have nothing but TCP
	}
	return nil
}

// Summary names the network in one line.
func (p *Path) Summary() string {
	if len(p.Uses) < 2 {
		return Use{Name: p.Name, Provider: p.Provider}.String()
	}
	var uses []string
	for _, use := range p.Uses {
		text := use.String()
		if len(use.Hosts) > 0 {
			text += " on " + strings.Join(use.Hosts[:min(len(use.Hosts), hostsShown)], ", ")
		}
		if more := len(use.Hosts) - hostsShown; more > 0 {
			text += fmt.Sprintf(" and %d more", more)
		}
		uses = append(uses, text)
	}
	return "mixed (" + strings.Join(uses, "; ") + ")"
}

// Text renders the path as whole lines, each behind indent.
func (p *Path) Text(indent string) string {
	text := indent + "network: " + p.Summary()
	if p.Nodes == 1 {
		text += ", on one node"
	} else if p.Apart {
		text += fmt.Sprintf(", on %d nodes, but no communicator needs it between them", p.Nodes)
	} else if p.Nodes > 1 {
		text += fmt.Sprintf(", across %d nodes", p.Nodes)
	}
	if p.Fault != "" {
		text += "\n" + indent + "likely environment fault: " + p.Fault
	}
	for _, complaint := range p.Plugin {
		text += "\n" + indent + "the log says: " + complaint
	}
	return text + "\n"
}

// including adds a member, unless it is empty, to a sorted set.
func including(set []string, member string) []string {
	at, found := slices.BinarySearch(set, member)
	if found || member == "" {
		return set
	}
	return slices.Insert(set, at, member)
}
