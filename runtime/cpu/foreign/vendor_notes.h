// What the headers remember about handles, beside the device. Each rank has its own copy of a kernel's
// library, and so of these lists.
#pragma once

#include "../cclgen_vendor.h"
#include "vendor_types.h"

namespace cclgen_vendor {

// Returns an error that the headers found, and keeps it for GetLastError.
inline Error fail(Error error) { return Error(cclgen_cpu_keep_error(error)); }
inline Error invalid_value() { return fail(CCLGEN_VENDOR(ErrorInvalidValue)); }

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
