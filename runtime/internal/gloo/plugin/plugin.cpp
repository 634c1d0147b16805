// A cclgen_wire over Gloo's TCP transport. It is compiled on first use, against the machine's own Gloo.
#include <gloo/transport/tcp/device.h>
#include <signal.h>

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include "cclgen_wire.h"

using Buffer = std::unique_ptr<gloo::transport::UnboundBuffer>;

struct cclgen_wire_request {
  Buffer buffer;
  int peer;
  bool sending;
  bool awaited = false;
};

namespace {

// Gloo has no wait without a limit, and one that runs out closes every connection.
constexpr std::chrono::hours forever{24 * 365 * 10};
constexpr std::chrono::milliseconds watch_period{200};
constexpr uint64_t unused_tag = CCLGEN_WIRE_TAGS;

// Gloo writes to its sockets without MSG_NOSIGNAL. Threads that start meanwhile inherit the mask.
class NoSigpipe {
 public:
  NoSigpipe() {
    sigemptyset(&pipe_);
    sigaddset(&pipe_, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &pipe_, &saved_);
  }
  ~NoSigpipe() {
    sigset_t pending;
    int number;
    if (sigpending(&pending) == 0 && sigismember(&pending, SIGPIPE)) sigwait(&pipe_, &number);
    pthread_sigmask(SIG_SETMASK, &saved_, nullptr);
  }

 private:
  sigset_t pipe_, saved_;
};

// Drops the place in Gloo's source that starts its messages.
std::string reason(const std::exception& error) {
  std::string text = error.what();
  size_t end = text.find("] ");
  return text[0] == '[' && end != text.npos ? text.substr(end + 2) : text;
}

class Wire {
 public:
  cclgen_wire table;
  std::vector<std::vector<char>> addresses;

  // Runs a step, and gives its result as the table's functions do.
  template <class Step>
  int attempt(int peer, Step step) {
    if (failed_) return 1;
    try {
      step();
    } catch (const std::exception& error) {
      fail(peer, reason(error));
      return 1;
    }
    return 0;
  }

  void listen(const char* address) {
    NoSigpipe guard;
    context_ = gloo::transport::tcp::CreateDevice(address)->createContext(table.rank, table.ranks);
    context_->setTimeout(std::chrono::minutes(1));  // of connecting, which the caller gives up on sooner
    addresses.resize(table.ranks);
    for (int peer = 0; peer < table.ranks; peer++) {
      if (peer != table.rank) addresses[peer] = context_->createPair(peer)->address().bytes();
    }
  }

  void connect(int peer, const std::vector<char>& address) {
    NoSigpipe guard;
    context_->getPair(peer)->connect(address);
  }

  void start() {
    NoSigpipe guard;
    sentries_.resize(table.ranks);
    for (int peer = 0; peer < table.ranks; peer++) {
      if (peer == table.rank) continue;
      sentries_[peer] = context_->createUnboundBuffer(nullptr, 0);
      sentries_[peer]->recv(peer, unused_tag);
    }
    watcher_ = std::thread([this] { watch(); });
  }

  int post(bool sending, int peer, int tag, void* data, size_t bytes, cclgen_wire_request** result) {
    return attempt(peer, [&] {
      NoSigpipe guard;
      auto* request = new cclgen_wire_request{context_->createUnboundBuffer(data, bytes), peer, sending};
      {
        std::lock_guard<std::mutex> lock(mutex_);
        requests_.insert(request);
      }
      sending ? request->buffer->send(peer, tag) : request->buffer->recv(peer, tag);
      *result = request;
    });
  }

  // A request that fails is kept until the end, because Gloo's thread may still look for it.
  int wait(cclgen_wire_request* request) {
    std::unique_lock<std::mutex> lock(mutex_);
    request->awaited = true;
    waiting_++;
    lock.unlock();
    bool done = false;
    attempt(request->peer, [&] {
      done = request->sending ? request->buffer->waitSend(forever) : request->buffer->waitRecv(forever);
    });
    lock.lock();
    if (done) requests_.erase(request);
    if (--waiting_ == 0 && failed_) changed_.notify_all();
    lock.unlock();
    if (done) delete request;
    return !done;
  }

  void fail(int peer, const std::string& text) {
    std::lock_guard<std::mutex> lock(mutex_);
    fail_locked(peer, text);
  }

  const char* cause() { return failed_ ? cause_.c_str() : ""; }

  // Returns whether the wire had failed.
  bool close() {
    bool had_failed = failed_;
    fail(-1, "the wire was closed");
    if (watcher_.joinable()) watcher_.join();
    std::unique_lock<std::mutex> lock(mutex_);
    changed_.wait(lock, [&] { return waiting_ == 0; });
    for (auto* request : requests_) request->buffer.reset();
    sentries_.clear();
    context_.reset();
    return had_failed || !requests_.empty();
  }

 private:
  void fail_locked(int peer, const std::string& text) {
    if (failed_) return;
    cause_ = peer < 0 ? text : "Gloo's connection to rank " + std::to_string(peer) + " failed: " + text;
    failed_ = true;
    for (auto* request : requests_) {
      request->sending ? request->buffer->abortWaitSend() : request->buffer->abortWaitRecv();
    }
    changed_.notify_all();
  }

  // When a connection breaks, Gloo wakes the transfers that have not begun, but not one that is half done.
  // So each peer has a sentry: a receive that never begins.
  void watch() {
    std::vector<std::string> losses(table.ranks);
    std::unique_lock<std::mutex> lock(mutex_);
    while (!changed_.wait_for(lock, watch_period, [&] { return failed_.load(); })) {
      for (auto* request : requests_) {
        if (!request->awaited) continue;
        std::string& loss = losses[request->peer];
        if (!loss.empty()) fail_locked(request->peer, loss);
      }
      for (int peer = 0; peer < table.ranks; peer++) {
        if (!sentries_[peer] || !losses[peer].empty()) continue;
        try {
          sentries_[peer]->abortWaitRecv();  // makes the wait a poll
          sentries_[peer]->waitRecv(forever);
        } catch (const std::exception& error) {
          losses[peer] = reason(error);
        }
      }
    }
  }

  std::shared_ptr<gloo::transport::Context> context_;
  std::vector<Buffer> sentries_;
  std::thread watcher_;
  std::atomic<bool> failed_{false};
  std::mutex mutex_;
  std::condition_variable changed_;
  std::set<cclgen_wire_request*> requests_;
  int waiting_ = 0;
  std::string cause_;
};

Wire& of(void* self) { return *static_cast<Wire*>(self); }

}  // namespace

extern "C" {

// Listens on an IP address. The wire may have failed already.
cclgen_wire* cclgen_gloo_new(int rank, int ranks, const char* address) {
  Wire* wire = new Wire;
  cclgen_wire& table = wire->table;
  table.self = wire;
  table.rank = rank;
  table.ranks = ranks;
  table.send = [](void* self, int peer, int tag, const void* data, size_t bytes,
                  cclgen_wire_request** request) {
    return of(self).post(true, peer, tag, const_cast<void*>(data), bytes, request);
  };
  table.recv = [](void* self, int peer, int tag, void* data, size_t bytes, cclgen_wire_request** request) {
    return of(self).post(false, peer, tag, data, bytes, request);
  };
  table.wait = [](void* self, cclgen_wire_request* request) { return of(self).wait(request); };
  table.abort = [](void* self) { of(self).fail(-1, "the transfers were aborted"); };
  table.cause = [](void* self) { return of(self).cause(); };
  wire->attempt(-1, [&] { wire->listen(address); });
  return &table;
}

// Gives what the peer must pass to cclgen_gloo_connect.
const char* cclgen_gloo_address(cclgen_wire* table, int peer, size_t* bytes) {
  const std::vector<char>& address = of(table->self).addresses[peer];
  *bytes = address.size();
  return address.data();
}

// Blocks until the peer connects too.
void cclgen_gloo_connect(cclgen_wire* table, int peer, const char* address, size_t bytes) {
  Wire& wire = of(table->self);
  wire.attempt(peer, [&] { wire.connect(peer, {address, address + bytes}); });
}

void cclgen_gloo_start(cclgen_wire* table) {
  Wire& wire = of(table->self);
  wire.attempt(-1, [&] { wire.start(); });
}

void cclgen_gloo_abort(cclgen_wire* table) { table->abort(table->self); }

const char* cclgen_gloo_cause(cclgen_wire* table) { return table->cause(table->self); }

// The shell of a failed wire stays, since a thread that it woke may yet ask for the cause.
void cclgen_gloo_delete(cclgen_wire* table) {
  Wire* wire = &of(table->self);
  if (!wire->close()) delete wire;
}
}
