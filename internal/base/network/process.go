package network

import (
	"cmp"
	"slices"
	"strings"
)

// Process is what one process logged.
type Process struct {
	Host, PID string
	Lines     int
	Networks  []string // that its communicators chose
	Channels  []string // the networks of its channels, for a log that lacks the choice
	Provider  string   // of libfabric
	Transport string   // that HPC-X's plugin chose
	Plugin    string   // its last complaint about the network plugin
}

func (p *Process) networks() []string {
	if len(p.Networks) > 0 {
		return p.Networks
	}
	return p.Channels
}

// processes undoes what other output did to the hosts' names. A message that lands in an unfinished line has that
// line's end glued to its host, and one that a launcher cut in two has lost the start of it.
func (l *Log) processes() []*Process {
	var found []*Process
	var named []string // the hosts that name a network
	byPID := map[string][]*Process{}
	var all []*Process
	for _, logged := range l.Processes {
		all = append(all, logged)
	}
	slices.SortFunc(all, byCredit)
	for _, logged := range all {
		p := *logged
		if at := slices.IndexFunc(byPID[p.PID], p.isGarbled); at >= 0 {
			byPID[p.PID][at].absorb(&p)
			continue
		}
		if _, known := slices.BinarySearch(named, p.Host); len(p.networks()) > 0 {
			named = including(named, p.Host)
		} else if !known && slices.ContainsFunc(named, func(host string) bool { return strings.HasSuffix(p.Host, host) }) {
			p.Host = ""
		}
		found, byPID[p.PID] = append(found, &p), append(byPID[p.PID], &p)
	}
	return found
}

// byCredit puts first the spelling of a host that is likeliest to be right.
func byCredit(a, b *Process) int {
	return cmp.Or(min(len(b.Networks), 1)-min(len(a.Networks), 1), min(len(b.Channels), 1)-min(len(a.Channels), 1),
		b.Lines-a.Lines, len(a.Host)-len(b.Host), strings.Compare(a.Host, b.Host), strings.Compare(a.PID, b.PID))
}

// isGarbled compares two of one process id. Containers on hosts such as worker and gpu-worker may share one.
func (p *Process) isGarbled(original *Process) bool {
	extra, related := strings.CutSuffix(p.Host, original.Host)
	if !related {
		extra, related = strings.CutSuffix(original.Host, p.Host)
	}
	return related && (len(p.networks()) == 0 || !strings.HasSuffix(extra, "-"))
}

func (p *Process) absorb(other *Process) {
	p.Networks, p.Channels = slices.Concat(p.Networks, other.Networks), slices.Concat(p.Channels, other.Channels)
	p.Provider, p.Transport = cmp.Or(p.Provider, other.Provider), cmp.Or(p.Transport, other.Transport)
	p.Plugin = cmp.Or(p.Plugin, other.Plugin)
}
