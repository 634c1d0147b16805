package gloo

import (
	"cmp"
	"context"
	"crypto/sha256"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"

	"github.com/cclgen/cclgen/internal/base/files"
	"github.com/cclgen/cclgen/runtime/abi"
)

//go:embed plugin/plugin.cpp
var source string

var wireHeader, _ = abi.Headers.ReadFile("cclgen_wire.h") // which is embedded

const (
	prefixVariable = "CCLGEN_GLOO_PREFIX"
	deviceHeader   = "gloo/transport/tcp/device.h"
	installGloo    = "install Gloo (Debian: libgloo-dev), name its folder in " + prefixVariable + ", or use --launcher mpi"
)

// loadPlugin builds the plugin unless the cache has one that loads.
func loadPlugin(ctx context.Context) (*plugin, error) {
	command, prefixes, err := compileCommand()
	if err != nil {
		return nil, err
	}
	cache, err := files.CacheDir()
	if err != nil {
		return nil, unusableCache(err)
	}
	dir := filepath.Join(cache, "gloo-"+key(command, prefixes))
	path := filepath.Join(dir, "plugin.so")
	if p, err := openPlugin(path); err == nil {
		_ = os.Chtimes(dir, time.Time{}, time.Now()) // keeps it from being trimmed
		return p, nil
	}
	unlock, err := lock(ctx, dir)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if p, err := openPlugin(path); err == nil {
		return p, nil
	}
	if err := compile(ctx, command, path); err != nil {
		return nil, err
	}
	p, err := openPlugin(path)
	if err != nil {
		return nil, fmt.Errorf("the Gloo plugin does not load: %w; add Gloo's folder to LD_LIBRARY_PATH, "+
			"or set CCLGEN_CACHE to a folder that allows programs", err)
	}
	return p, nil
}

func unusableCache(err error) error {
	return fmt.Errorf("the Gloo plugin cannot be cached: %w; set CCLGEN_CACHE to a writable folder", err)
}

// compileCommand lacks the names of the files. The prefixes are where Gloo may be.
func compileCommand() (command, prefixes []string, err error) {
	command = strings.Fields(cmp.Or(strings.TrimSpace(os.Getenv("CXX")), "c++"))
	command = append(command, "-std=c++17", "-O1", "-shared", "-fPIC", "-pthread")
	prefix := os.Getenv(prefixVariable)
	if prefix == "" {
		return command, []string{"/usr/local", "/usr"}, nil
	}
	if prefix, err = filepath.Abs(prefix); err == nil {
		_, err = os.Stat(filepath.Join(prefix, "include", deviceHeader))
	}
	if err != nil {
		return nil, nil, fmt.Errorf("%s names no Gloo: %w; set it to the folder that holds Gloo's include and lib",
			prefixVariable, err)
	}
	command = append(command, "-I"+filepath.Join(prefix, "include"))
	for _, name := range []string{"lib", "lib64"} {
		folder := filepath.Join(prefix, name)
		command = append(command, "-L"+folder, "-Xlinker", "-rpath", "-Xlinker", folder)
	}
	return command, []string{prefix}, nil
}

// key changes with Gloo's headers, since Gloo keeps no binary interface from one version to the next.
func key(command, prefixes []string) string {
	hash := sha256.New()
	fmt.Fprintf(hash, "%q", []any{source, wireHeader, command, runtime.GOOS, runtime.GOARCH,
		os.Getenv("CPATH"), os.Getenv("CPLUS_INCLUDE_PATH"), os.Getenv("LIBRARY_PATH")})
	for _, prefix := range prefixes {
		for _, pattern := range []string{"config.h", "transport/*.h", "transport/tcp/*.h"} {
			headers, _ := filepath.Glob(filepath.Join(prefix, "include/gloo", pattern))
			for _, header := range headers {
				text, _ := os.ReadFile(header)
				hash.Write(text)
			}
		}
	}
	return fmt.Sprintf("%x", hash.Sum(nil)[:16])
}

// lock makes ranks build once. Where the file system has no locks each builds, which is only slower.
func lock(ctx context.Context, dir string) (unlock func(), err error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, unusableCache(err)
	}
	file, err := os.OpenFile(filepath.Join(dir, "lock"), os.O_CREATE|os.O_RDWR, 0o666)
	if err != nil {
		return nil, unusableCache(err)
	}
	unlock = func() { _ = file.Close() }
	for errors.Is(syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK) {
		select {
		case <-ctx.Done():
			unlock()
			return nil, fmt.Errorf("another process is still building the Gloo plugin: %w", context.Cause(ctx))
		case <-time.After(50 * time.Millisecond):
		}
	}
	return unlock, nil
}

func compile(ctx context.Context, command []string, path string) error {
	work, err := os.MkdirTemp(filepath.Dir(path), ".work-")
	if err != nil {
		return unusableCache(err)
	}
	defer func() { _ = os.RemoveAll(work) }()
	input, output := filepath.Join(work, "plugin.cpp"), filepath.Join(work, "plugin.so")
	if err := errors.Join(os.WriteFile(input, []byte(source), 0o666),
		os.WriteFile(filepath.Join(work, "cclgen_wire.h"), wireHeader, 0o666)); err != nil {
		return unusableCache(err)
	}
	compiler := exec.CommandContext(ctx, command[0], append(command[1:], input, "-o", output, "-lgloo")...)
	compiler.Env = append(os.Environ(), "LC_ALL=C")
	compiler.WaitDelay = time.Second
	messages, err := compiler.CombinedOutput()
	switch {
	case ctx.Err() != nil:
		return fmt.Errorf("building the Gloo plugin was cut short: %w", context.Cause(ctx))
	case err == nil:
		return os.Rename(output, path)
	case compiler.ProcessState == nil:
		return fmt.Errorf("the Gloo plugin needs a C++ compiler on first use: %w; install g++, or set CXX", err)
	case lacksGloo(string(messages)):
		return errors.New("the cpu backend needs Gloo to reach other processes without MPI, and " + command[0] +
			" finds none; " + installGloo)
	}
	lines := strings.SplitAfter(strings.TrimSpace(string(messages)), "\n")
	return fmt.Errorf("%s cannot build the Gloo plugin (%w); %s\n%s",
		command[0], err, installGloo, strings.Join(lines[:min(len(lines), 12)], ""))
}

func lacksGloo(messages string) bool {
	return strings.Contains(messages, deviceHeader+": No such file") ||
		strings.Contains(messages, deviceHeader+"' file not found") || strings.Contains(messages, "cannot find -lgloo")
}
