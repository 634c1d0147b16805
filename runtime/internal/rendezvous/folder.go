package rendezvous

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"

	"github.com/cclgen/cclgen/internal/base/files"
)

const invitationSuffix = ".meet"

// sharedFolder is the venue where each rank 0 leaves a file under a new name, so none replaces
// another's. A file that a killed rank 0 left is harmless: no listener has its token.
type sharedFolder struct {
	path, prefix string
	local        bool
}

func openFolder(path, job string, local bool) (venue, error) {
	if err := os.MkdirAll(path, 0o777); err != nil {
		return nil, fmt.Errorf("--rendezvous needs a folder that all ranks share: %w", err)
	}
	return sharedFolder{path: path, prefix: "cclgen-" + job + "-", local: local}, nil
}

func (f sharedFolder) String() string { return "the folder " + f.path }

func (f sharedFolder) open(context.Context) (*net.TCPListener, invitation, func(), error) {
	host := ""
	if f.local {
		host = loopback
	}
	listener, own, err := invite(host)
	if err != nil {
		return nil, own, nil, err
	}
	path := filepath.Join(f.path, f.prefix+digest(own.Token)+invitationSuffix)
	if err := publish(path, own); err != nil {
		hangUp(listener)
		return nil, own, nil, fmt.Errorf("--rendezvous needs a folder that rank 0 can write to: %w", err)
	}
	return listener, own, func() { _ = os.Remove(path) }, nil
}

// publish makes the file appear whole, and readable by its owner only.
func publish(path string, i invitation) error {
	text, err := json.Marshal(i)
	if err != nil {
		return err
	}
	return files.Write(path, text, 0o600)
}

func (f sharedFolder) invitations(context.Context) ([]invitation, error) {
	entries, err := os.ReadDir(f.path)
	var all []invitation
	for _, entry := range entries {
		name := entry.Name()
		if !entry.Type().IsRegular() || !strings.HasPrefix(name, f.prefix) || !strings.HasSuffix(name, invitationSuffix) {
			continue
		}
		// Another user's file cannot be read, and any file can be withdrawn meanwhile.
		if i, err := readInvitation(filepath.Join(f.path, name)); err == nil {
			all = append(all, i)
		}
	}
	return all, err
}

func readInvitation(path string) (i invitation, err error) {
	file, err := os.Open(path)
	if err != nil {
		return i, err
	}
	defer hangUp(file)
	err = json.NewDecoder(io.LimitReader(file, maxNote)).Decode(&i)
	return i, err
}
