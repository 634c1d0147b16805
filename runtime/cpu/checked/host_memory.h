// Follows leftovers through host code, which cannot be run again as a kernel can. A read that is at once
// followed by a write of its size moves them, as memcpy does. Any other read of them is a finding.
#pragma once

#include "memory.h"

namespace cclgen_check {

// Whether the calling thread must tell note_host_use of its accesses to pageable memory too.
extern __thread bool host_holds_leftovers;

// A range that the calling host thread is about to use. owner is null for pageable memory.
struct HostRange {
  const Allocation* owner;
  uintptr_t address;
  size_t bytes;

  Gaps gaps() const;
  // contents are the bytes that it has, or is about to get.
  void assign(const Gaps& gaps = {}, const void* contents = nullptr) const;
};

void note_host_use(const HostRange& range, bool write, uintptr_t pc);
void note_host_copy(const HostRange& to, const HostRange& from, uintptr_t pc);

// As the thread leaves a kernel.
void end_host_uses();

}  // namespace cclgen_check
