// Package rdma counts this process's RDMA objects, from the listings of iproute2's rdma command.
package rdma

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Kind is a kind of object.
type Kind struct {
	Name   string // a plural
	word   string // of `rdma resource show`
	number string // the key that tells one from another on a device
}

// Kinds lists what is counted.
var Kinds = [...]Kind{
	{"queue pairs", "qp", "lqpn"}, {"completion queues", "cq", "cqn"}, {"memory regions", "mr", "mrn"}, {"protection domains", "pd", "pdn"},
}

// Counts follows Kinds.
type Counts [len(Kinds)]int

const patience = 20 * time.Second

// Counter counts again and again. The zero value is ready.
//
// The kernel gives an object the id of the thread that made it, and none once that thread has ended. NCCL makes
// its objects on threads that end with their communicator, so a leaked one is known only from an earlier count.
type Counter struct {
	seen map[string]bool
}

// Count gives the objects of this process alone. Its error says why they cannot be counted.
func (c *Counter) Count(ctx context.Context) (counts Counts, err error) {
	program, err := find()
	if err != nil {
		return counts, err
	}
	threads, err := os.ReadDir("/proc/self/task")
	if err != nil {
		return counts, fmt.Errorf("the process's threads cannot be listed: %w", err)
	}
	ours := map[string]bool{}
	for i, kind := range Kinds {
		listing, err := list(ctx, program, kind)
		if err != nil {
			return Counts{}, err
		}
		for _, line := range strings.Split(listing, "\n") {
			if strings.TrimSpace(line) == "" || line[0] == ' ' || line[0] == '\t' { // a driver's details
				continue
			}
			object, owner, ok := parse(line, kind)
			if !ok {
				return Counts{}, fmt.Errorf("`rdma resource show %s` printed %q, which names no device", kind.word, strings.TrimSpace(line))
			}
			if slices.ContainsFunc(threads, func(thread os.DirEntry) bool { return thread.Name() == owner }) || owner == "" && c.seen[object] {
				counts[i]++
				ours[object] = object != ""
			}
		}
	}
	c.seen = ours
	return counts, nil
}

// find looks for a device first, by libibverbs' rule, since most machines have the command and no use for it.
func find() (string, error) {
	if devices, _ := os.ReadDir(filepath.Join(cmp.Or(os.Getenv("SYSFS_PATH"), "/sys"), "class", "infiniband")); len(devices) == 0 {
		return "", errors.New("this machine has no RDMA device")
	}
	for _, name := range append([]string{"rdma"}, offPath...) {
		if program, err := exec.LookPath(name); err == nil {
			return program, nil
		}
	}
	return "", errors.New("there is no rdma command; install iproute2, or put its rdma on PATH")
}

// offPath is where distributions keep the command, outside most users' PATH.
var offPath = []string{"/usr/sbin/rdma", "/sbin/rdma"}

// list takes the text, which has changed less between releases than the JSON. The command's own filter by pid
// would hide the objects whose thread has ended.
func list(ctx context.Context, program string, kind Kind) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var stderr bytes.Buffer
	command := exec.CommandContext(ctx, program, "resource", "show", kind.word)
	command.Stderr, command.WaitDelay = &stderr, time.Second
	listing, err := command.Output()
	if err != nil {
		said, _, _ := strings.Cut(strings.TrimSpace(stderr.String()), "\n")
		return "", fmt.Errorf("`rdma resource show %s` failed: %s", kind.word, cmp.Or(said, cmp.Or(ctx.Err(), err).Error()))
	}
	return string(listing), nil
}

// parse reads "dev mlx5_0 cqn 4 cqe 255 ... pid 77 comm name". A queue pair has "link mlx5_0/1" for its device.
// The object is empty if an old kernel gives no number, and the owner if it is neither the kernel nor a thread in sight.
func parse(line string, kind Kind) (object, owner string, ok bool) {
	line, _, named := strings.Cut(line, " comm ") // a name may hold any word
	words := strings.Fields(line)
	value := func(key string) string {
		if at := slices.Index(words, key); at >= 0 && at+1 < len(words) {
			return words[at+1]
		}
		return ""
	}
	device, _, _ := strings.Cut(cmp.Or(value("dev"), value("link")), "/")
	if number := value(kind.number); number != "" {
		object = device + " " + kind.number + " " + number
	}
	if owner = value("pid"); owner == "0" { // an old kernel's word for none
		return object, "", device != ""
	} else if owner == "" && named {
		owner = "kernel"
	}
	return object, owner, device != ""
}
