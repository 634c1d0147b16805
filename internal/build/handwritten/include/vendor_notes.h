// What the headers remember about handles, beside the device. Each rank has its own copy of a kernel's
// library, and so of these lists.
#pragma once

#include "cclgen_vendor.h"
#include "vendor_types.h"

// The judge defines it, and ends the run with no blame on the kernel.
extern "C" __attribute__((weak)) void cclgen_judge_unsupported(const char* what, const char* file, int line);

#define CCLGEN_CALL(name) CCLGEN_BY_VENDOR("cuda", "hip") #name

namespace cclgen_vendor {

// Returns an error that the headers found, and keeps it for GetLastError.
inline Error fail(Error error) { return Error(cclgen_cpu_keep_error(error)); }
inline Error invalid_value() { return fail(CCLGEN_VENDOR(ErrorInvalidValue)); }

// For an argument that the vendor refuses, and that no kernel passes on purpose.
inline Error refuse(const char* call, const char* message, Site site,
                    Error error = CCLGEN_VENDOR(ErrorInvalidValue)) {
  cclgen_cpu_refuse("invalid-call", message, call, site);
  return fail(error);
}

constexpr const char* unknown_flags = "the flags are not ones that this call takes";

// For an argument that the vendor accepts, and that may change a result.
[[noreturn]] inline void unsupported(const char* what, cclgen_cpu_site site) {
  if (cclgen_judge_unsupported) cclgen_judge_unsupported(what, site.file, site.line);
  __builtin_trap();
}

inline bool is_device(int device) { return device >= 0 && device < CCLGEN_CPU_MAX_DEVICES; }

template <class T, class Value>
Error answer(T* into, Value value) {
  if (!into) return invalid_value();
  *into = value;
  return CCLGEN_VENDOR(Success);
}

// A plain list, since <map> would slow every build and a kernel has few handles.
template <class Note>
class Notes {
 public:
  void add(const void* handle, Note note) { first_ = new Entry{handle, note, first_}; }

  template <class Matches>
  Note* find_if(Matches matches) {
    for (Entry* entry = first_; entry; entry = entry->next) {
      if (matches(entry->handle, entry->note)) return &entry->note;
    }
    return nullptr;
  }

  Note* find(const void* handle) {
    return find_if([=](const void* other, const Note&) { return other == handle; });
  }

  bool remove(const void* handle) {
    Entry** link = &first_;
    while (*link && (*link)->handle != handle) link = &(*link)->next;
    Entry* const found = *link;
    if (!found) return false;
    *link = found->next;
    delete found;
    return true;
  }

 private:
  struct Entry {
    const void* handle;
    Note note;
    Entry* next;
  };
  Entry* first_ = nullptr;
};

}  // namespace cclgen_vendor
