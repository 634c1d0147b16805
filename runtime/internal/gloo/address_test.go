package gloo

import (
	"net/netip"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// The tests that run Gloo are those of the wire package.

func TestChooseAddress(t *testing.T) {
	on := func(name, addresses string) host {
		h := host{Name: name, Stack: name}
		for _, address := range strings.Fields(addresses) {
			h.Addresses = append(h.Addresses, netip.MustParsePrefix(address))
		}
		return h
	}
	for name, c := range map[string]struct{ other, mine, theirs, want string }{
		"one host":            {"a", "192.0.2.1/24 127.0.0.1/8", "192.0.2.1/24 127.0.0.1/8", "127.0.0.1"},
		"a shared subnet":     {"b", "127.0.0.1/8 198.51.100.1/24 192.0.2.1/24", "127.0.0.1/8 192.0.2.2/24", "192.0.2.1"},
		"a bridge on each":    {"b", "172.17.0.1/16 192.0.2.1/24", "172.17.0.1/16 198.51.100.2/24", "192.0.2.1"},
		"one lacks version 4": {"b", "192.0.2.1/24 2001:db8::1/64", "127.0.0.1/8 2001:db8::2/64", "2001:db8::1"},
		"only loopback": {"b", "192.0.2.1/24", "127.0.0.1/8",
			"b has no address that the ranks on other hosts can reach; " + chooseInterface},
	} {
		address, err := chooseAddress([]host{on("a", c.mine), on(c.other, c.theirs)}, 0)
		got := address.String()
		if err != nil {
			got = err.Error()
		}
		assert.Equal(t, c.want, got, name)
	}
}
