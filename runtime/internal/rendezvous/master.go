package rendezvous

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"strings"
	"syscall"
)

// master is the venue where rank 0 itself listens at MASTER_ADDR and MASTER_PORT.
type master struct {
	host, port, job string
	local           bool // all ranks can reach rank 0 over loopback
}

func newMaster(host, port, job string, local bool) (master, error) {
	const otherwise = ", or pass --rendezvous with a folder that all ranks share"
	if host == "" {
		return master{}, errors.New("MASTER_ADDR is not set; set it to the name or address of rank 0's machine" + otherwise)
	}
	if _, err := netip.ParseAddr(host); err != nil && strings.ContainsAny(host, ":/[], \t\n") {
		return master{}, fmt.Errorf("MASTER_ADDR=%q is not one host name or IP address; the port goes in MASTER_PORT", host)
	}
	if port == "" {
		return master{}, errors.New("MASTER_PORT is not set; set it to a free port on rank 0's machine" + otherwise)
	}
	if number, err := strconv.ParseUint(port, 10, 16); err != nil || number == 0 {
		return master{}, fmt.Errorf("MASTER_PORT=%q is not a port; set it to a number from 1 to 65535", port)
	}
	return master{host, port, job, local}, nil
}

func (m master) address() string { return net.JoinHostPort(m.host, m.port) }
func (m master) String() string  { return m.address() }

func (m master) invitations(context.Context) ([]invitation, error) {
	return []invitation{{Addresses: []string{m.address()}, Token: m.job}}, nil
}

func (m master) open(ctx context.Context) (*net.TCPListener, invitation, func(), error) {
	listener, err := m.listen(ctx)
	return listener, invitation{Token: m.job}, func() {}, err
}

func (m master) listen(ctx context.Context) (*net.TCPListener, error) {
	addresses, err := net.DefaultResolver.LookupIPAddr(ctx, m.host)
	if err != nil {
		return nil, fmt.Errorf("MASTER_ADDR=%q has no address; set it to the name or address of rank 0's machine: %w", m.host, err)
	}
	for _, address := range addresses {
		host := address.String()
		// Many systems map their own name to loopback, while other machines know it by an address
		// that cannot be told from here.
		if address.IP.IsLoopback() && !m.local {
			host = ""
		}
		var listener *net.TCPListener
		if listener, err = listen(host, m.port); err == nil {
			return listener, nil
		}
		if errors.Is(err, syscall.EADDRINUSE) {
			return nil, fmt.Errorf("MASTER_PORT=%s is in use on %s, by another program or another rank 0; choose a free port", m.port, m.host)
		}
	}
	if errors.Is(err, syscall.EADDRNOTAVAIL) {
		return nil, fmt.Errorf("MASTER_ADDR=%q is not an address of rank 0's machine; set it to one, or pass --rendezvous", m.host)
	}
	return nil, fmt.Errorf("rank 0 cannot listen at MASTER_ADDR and MASTER_PORT: %w", err)
}

func isLoopback(host string) bool {
	name, _, _ := strings.Cut(strings.ToLower(host), ".")
	return name == "localhost" || name == "localhost6" || name == "ip6-localhost" || net.ParseIP(host).IsLoopback()
}

func listen(host, port string) (*net.TCPListener, error) {
	listener, err := net.Listen("tcp", net.JoinHostPort(host, port))
	if err != nil {
		return nil, err
	}
	return listener.(*net.TCPListener), nil
}

const loopback = "127.0.0.1"

// invite listens at a port that the system picks, on host or, if that is empty, on every interface.
func invite(host string) (*net.TCPListener, invitation, error) {
	var token [16]byte
	if _, err := rand.Read(token[:]); err != nil {
		return nil, invitation{}, err
	}
	hosts := []string{host}
	if host == "" {
		addresses, err := net.InterfaceAddrs()
		if err != nil {
			return nil, invitation{}, fmt.Errorf("rank 0 cannot list its addresses: %w", err)
		}
		hosts = nil
		for _, address := range addresses {
			if network, ok := address.(*net.IPNet); ok && network.IP.IsGlobalUnicast() {
				hosts = append(hosts, network.IP.String())
			}
		}
		if len(hosts) == 0 {
			host, hosts = loopback, []string{loopback}
		}
	}
	listener, err := listen(host, "0")
	if err != nil {
		return nil, invitation{}, fmt.Errorf("rank 0 cannot listen for the other ranks: %w", err)
	}
	i := invitation{Token: hex.EncodeToString(token[:])}
	for _, host := range hosts {
		i.Addresses = append(i.Addresses, net.JoinHostPort(host, strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)))
	}
	return listener, i, nil
}
