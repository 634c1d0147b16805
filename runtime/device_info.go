package cclgenrt

// #cgo cuda LDFLAGS: -ldl
// #include "bridge.h"
import "C"

import (
	"context"
	"fmt"
	"os"

	"github.com/cclgen/cclgen/internal/program"
	"github.com/cclgen/cclgen/runtime/internal/processor"
)

// DeviceInfo says what a rank runs on.
type DeviceInfo struct {
	Name      string            // the GPU's, or on the cpu backend the processor's
	Libraries map[string]string // versions by name, the host's C++ compiler among them
}

// DeviceInfo describes the rank's device. It is not collective.
func (r *Rank) DeviceInfo() (DeviceInfo, error) {
	if err := r.hold(); err != nil {
		return DeviceInfo{}, err
	}
	defer r.life.RUnlock()
	var raw C.cclgen_rt_info
	if err := bridge(func(m *C.cclgen_error) C.int { return C.cclgen_rt_describe(r.device.c, &raw, m) }); err != nil {
		return DeviceInfo{}, r.fatal(err)
	}
	info := DeviceInfo{C.GoString(&raw.name[0]), vendorVersions(backend, int(raw.runtime), int(raw.driver), int(raw.ccl))}
	info.Libraries["C++ compiler"] = C.GoString(raw.compiler)
	addGEMMChoice(info.Libraries)
	if backend == "cpu" {
		info.Name = processor.Name(os.DirFS("/"))
	}
	return info, nil
}

// vendorVersions decodes the numbers that a backend's libraries give.
func vendorVersions(backend string, runtime, driver, ccl int) map[string]string {
	cuda := func(v int) string { return fmt.Sprintf("%d.%d", v/1000, v%1000/10) }
	hip := func(v int) string { return fmt.Sprintf("%d.%d.%d", v/10_000_000, v/100_000%100, v%100_000) }
	collectives := fmt.Sprintf("%d.%d.%d", ccl/10_000, ccl/100%100, ccl%100)
	switch backend {
	case "cuda":
		return map[string]string{"CUDA runtime": cuda(runtime), "CUDA driver": cuda(driver), "NCCL": collectives}
	case "hip":
		return map[string]string{"HIP runtime": hip(runtime), "HIP driver": hip(driver), "RCCL": collectives}
	}
	return map[string]string{}
}

// gpuFlushBytes is a constant because the vendors report only L2, and AMD puts up to 256 MiB of cache behind it.
const gpuFlushBytes = 512 << 20

// FlushCaches overwrites a buffer larger than the device's last cache, so that the next call finds its data
// in memory. It is not collective. The rank keeps the buffer until its world ends.
func (r *Rank) FlushCaches(ctx context.Context) error {
	if ctx.Err() != nil {
		return contextError(ctx)
	}
	if err := r.enter(); err != nil {
		return err
	}
	defer r.leave()
	if r.flush.length == 0 {
		bytes := int64(gpuFlushBytes)
		if backend == "cpu" {
			bytes = processor.LargestCache(os.DirFS("/")) * 3 / 2
		}
		address, err := r.device.alloc(bytes)
		if err != nil {
			return fmt.Errorf("cannot allocate the %d bytes that flush the caches: %w", bytes, err)
		}
		r.flush = span{dtype: program.U8, address: address, length: bytes}
		r.mutex.Lock()
		r.allocations[&deviceMemory{address: address}] = struct{}{}
		r.mutex.Unlock()
	}
	return r.fatal(bridge(func(m *C.cclgen_error) C.int {
		return C.cclgen_rt_overwrite(r.device.c, C.uintptr_t(r.flush.address), C.int64_t(r.flush.length), m)
	}))
}
