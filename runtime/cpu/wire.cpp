//go:build ignore

#include "wire.h"

#include <new>

#include "cclgen_cpu.h"

namespace cclgen_device {
namespace {

std::atomic<Wire*> attached{nullptr};
std::atomic<bool> any_aborted{false};

}  // namespace

Wire::Request Wire::send(int peer, int tag, const void* data, size_t bytes) {
  Request request = nullptr;
  return !down_ && succeeded(calls_.send(calls_.self, peer, tag, data, bytes, &request)) ? request : nullptr;
}

Wire::Request Wire::recv(int peer, int tag, void* data, size_t bytes) {
  Request request = nullptr;
  return !down_ && succeeded(calls_.recv(calls_.self, peer, tag, data, bytes, &request)) ? request : nullptr;
}

bool Wire::wait(Request request) { return request ? succeeded(calls_.wait(calls_.self, request)) : !down_; }

bool Wire::succeeded(int status) {
  if (status != 0 && !down_) abort(calls_.cause(calls_.self));
  return status == 0;
}

void Wire::abort(const char* cause) {
  std::lock_guard<std::mutex> lock(mutex_);
  if (down_) return;
  cause_ = cause ? cause : "";
  any_aborted = true;
  down_ = true;
  calls_.abort(calls_.self);
}

void Wire::detach() {
  std::lock_guard<std::mutex> lock(mutex_);
  down_ = true;
}

const char* Wire::cause() { return down_ ? cause_.c_str() : ""; }

Wire* attached_wire() { return attached; }

bool memory_may_be_in_use() { return any_aborted; }

}  // namespace cclgen_device

using namespace cclgen_device;

int cclgen_cpu_attach_wire(const cclgen_wire* wire) {
  if (!wire || wire->rank < 0 || wire->rank >= wire->ranks || wire->ranks > CCLGEN_CPU_MAX_DEVICES) {
    return CCLGEN_CPU_CCL_INVALID_ARGUMENT;
  }
  Wire* const made = new (std::nothrow) Wire(*wire);
  if (!made) return CCLGEN_CPU_CCL_SYSTEM_ERROR;
  if (Wire* none = nullptr; attached.compare_exchange_strong(none, made)) return CCLGEN_CPU_CCL_SUCCESS;
  delete made;
  return CCLGEN_CPU_CCL_INVALID_USAGE;
}

void cclgen_cpu_detach_wire(void) {
  if (Wire* const wire = attached.exchange(nullptr)) wire->detach();
}

const char* cclgen_cpu_wire_cause(void) {
  Wire* const wire = attached;
  return wire ? wire->cause() : "";
}
