package gloo

import (
	"fmt"
	"net"
	"net/netip"
	"os"
	"slices"
	"strings"
)

const (
	interfaceVariable = "GLOO_SOCKET_IFNAME"
	chooseInterface   = "set " + interfaceVariable + " to an interface that all ranks can reach"
)

// host is what a rank tells the others of its network.
type host struct {
	Name      string
	Stack     string // equal where ranks share a loopback interface
	Interface string // the user's choice, if any
	Addresses []netip.Prefix
}

func describeHost() (host, error) {
	name, _ := os.Hostname()
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	namespace, _ := os.Readlink("/proc/self/ns/net")
	// PyTorch takes a list. One interface is enough here.
	chosen, _, _ := strings.Cut(os.Getenv(interfaceVariable), ",")
	h := host{Name: name, Stack: name + string(boot) + namespace, Interface: chosen}
	interfaces, err := net.Interfaces()
	if err != nil {
		return h, fmt.Errorf("the network interfaces cannot be listed: %w", err)
	}
	var usable []string
	for _, candidate := range interfaces {
		addresses := addressesOf(candidate)
		if len(addresses) > 0 {
			usable = append(usable, candidate.Name)
		}
		if chosen == "" || chosen == candidate.Name {
			h.Addresses = append(h.Addresses, addresses...)
		}
	}
	if chosen != "" && len(h.Addresses) == 0 {
		return h, fmt.Errorf("%s is %q, but %s has no such interface that is up and has an address; choose from: %s",
			interfaceVariable, chosen, name, strings.Join(usable, ", "))
	}
	return h, nil
}

func addressesOf(candidate net.Interface) (prefixes []netip.Prefix) {
	if candidate.Flags&net.FlagUp == 0 {
		return nil
	}
	addresses, _ := candidate.Addrs()
	for _, address := range addresses {
		// A link-local IPv6 address means nothing without its interface.
		prefix, err := netip.ParsePrefix(address.String())
		if err == nil && (prefix.Addr().Is4() || !prefix.Addr().IsLinkLocalUnicast()) {
			prefixes = append(prefixes, prefix)
		}
	}
	return prefixes
}

// chooseAddress gives all ranks one IP version, as Gloo needs.
func chooseAddress(hosts []host, rank int) (netip.Addr, error) {
	var stacks []host
	seen := map[[2]string]bool{}
	for _, h := range hosts {
		if key := [2]string{h.Stack, h.Interface}; !seen[key] {
			seen[key] = true
			stacks = append(stacks, h)
		}
	}
	lacking := func(bits int) int {
		return slices.IndexFunc(stacks, func(h host) bool { return !h.best(stacks, bits).IsValid() })
	}
	for _, bits := range []int{32, 128} {
		if lacking(bits) < 0 {
			return hosts[rank].best(stacks, bits), nil
		}
	}
	stuck := stacks[lacking(32)]
	where := stuck.Name
	if stuck.Interface != "" {
		where = "interface " + stuck.Interface + " of " + where
	}
	return netip.Addr{}, fmt.Errorf("%s has no address that the ranks on other hosts can reach; %s", where, chooseInterface)
}

// best is loopback if all ranks share it, and else the address with the most other hosts in its subnet. One
// that another host has too, such as a container bridge's, leads nowhere.
func (h host) best(hosts []host, bits int) (best netip.Addr) {
	bestScore := -1
	for _, mine := range h.Addresses {
		score, usable := 0, mine.Addr().BitLen() == bits
		if mine.Addr().IsLoopback() {
			score = 1
		}
		for _, other := range hosts {
			if other.Stack == h.Stack {
				continue
			}
			usable = usable && !mine.Addr().IsLoopback() &&
				!slices.ContainsFunc(other.Addresses, func(p netip.Prefix) bool { return p.Addr() == mine.Addr() })
			if slices.ContainsFunc(other.Addresses, func(p netip.Prefix) bool { return mine.Contains(p.Addr()) }) {
				score++
			}
		}
		if usable && score > bestScore {
			best, bestScore = mine.Addr(), score
		}
	}
	return best
}
