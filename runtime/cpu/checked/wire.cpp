//go:build ignore

// Carries messages between processes. A thread for each peer receives, and one more waits for the sends.
//
// It ends in two rounds. A rank says that it has finished, but goes on reporting and judging stalls, since
// the others may be waiting for it in vain. Once all have finished, each says goodbye, which is the last
// that its peers receive. So nothing is left on the wire for the next world.
#include <condition_variable>
#include <deque>
#include <thread>

#include "encoding.h"

namespace cclgen_check {
namespace {

using namespace std::chrono_literals;
using cclgen_device::Wire;

// A frame is a header, followed by that many bytes unless it is one of these.
constexpr uint64_t finished = UINT64_MAX, goodbye = UINT64_MAX - 1;
constexpr int tag = 0;

struct Frame {
  uint64_t header = 0;
  std::vector<char> body;
  Wire::Request requests[2] = {};
};

class OverWire final : public Transport {
 public:
  explicit OverWire(Wire& wire) : wire_(wire), inbox_(in_process_transport(1)) {
    threads_.emplace_back(&OverWire::await_sends, this);
    for (int peer = 0; peer < wire.ranks; ++peer) {
      if (peer != wire.rank) threads_.emplace_back(&OverWire::listen, this, peer);
    }
  }

  ~OverWire() override {
    if (!threads_.empty()) close();
  }

  void send(int to, Message message) override {
    if (to == wire_.rank) return inbox_->send(0, std::move(message));
    std::vector<char> body = encode(std::move(message));
    const uint64_t bytes = body.size();
    post(to, bytes, std::move(body));
  }

  std::vector<Message> receive(int, std::chrono::milliseconds patience) override {
    return inbox_->receive(0, patience);
  }

  void wake(int) override { inbox_->wake(0); }

  void await_others() override {
    if (halted()) return;
    tell_all(finished);
    std::unique_lock lock(mutex_);
    const auto all_have = [&] { return finished_peers_ == wire_.ranks - 1; };
    while (!all_have() && !halted()) changed_.wait_for(lock, 25ms);
    all_finished_ = all_have();
  }

  void close() override {
    if (all_finished_) {
      tell_all(goodbye);
    } else {
      wire_.abort();
    }
    {
      std::lock_guard lock(mutex_);
      closing_ = true;
    }
    changed_.notify_all();
    for (std::thread& thread : threads_) thread.join();
    threads_.clear();
  }

 private:
  void tell_all(uint64_t header) {
    for (int peer = 0; peer < wire_.ranks; ++peer) {
      if (peer != wire_.rank) post(peer, header, {});
    }
  }

  void post(int to, uint64_t header, std::vector<char> body) {
    auto frame = std::make_unique<Frame>(Frame{header, std::move(body)});
    std::lock_guard lock(mutex_);
    frame->requests[0] = wire_.send(to, tag, &frame->header, sizeof frame->header);
    if (!frame->body.empty())
      frame->requests[1] = wire_.send(to, tag, frame->body.data(), frame->body.size());
    outbox_.push_back(std::move(frame));
    changed_.notify_all();
  }

  // The peer may still touch the frame, so it is kept.
  static void give_up(std::unique_ptr<Frame> frame) {
    static_cast<void>(frame.release());
    halt();
  }

  void await_sends() {
    for (;;) {
      std::unique_lock lock(mutex_);
      changed_.wait(lock, [&] { return closing_ || !outbox_.empty(); });
      if (outbox_.empty()) return;
      std::unique_ptr<Frame> frame = std::move(outbox_.front());
      outbox_.pop_front();
      lock.unlock();
      bool sent = true;
      for (const Wire::Request request : frame->requests) sent &= wire_.wait(request);
      if (!sent) give_up(std::move(frame));
    }
  }

  void listen(int peer) {
    const auto read = [&](void* to, size_t bytes) { return wire_.wait(wire_.recv(peer, tag, to, bytes)); };
    auto frame = std::make_unique<Frame>();
    while (read(&frame->header, sizeof frame->header)) {
      if (frame->header == goodbye) return;
      if (frame->header == finished) {
        std::lock_guard lock(mutex_);
        ++finished_peers_;
        changed_.notify_all();
        continue;
      }
      frame->body.resize(frame->header);
      if (!read(frame->body.data(), frame->body.size())) break;
      std::optional<Message> message = decode(frame->body);
      if (!message || message->from != peer) {
        wire_.abort(format("rank %d sent a message that the checked device cannot read", peer).c_str());
        break;
      }
      inbox_->send(0, std::move(*message));
    }
    give_up(std::move(frame));
  }

  Wire& wire_;
  const std::unique_ptr<Transport> inbox_;
  std::vector<std::thread> threads_;
  bool all_finished_ = false;

  std::mutex mutex_;  // guards the rest, and keeps a frame's two parts together
  std::condition_variable changed_;
  std::deque<std::unique_ptr<Frame>> outbox_;
  int finished_peers_ = 0;
  bool closing_ = false;
};

}  // namespace

std::unique_ptr<Transport> wire_transport(Wire& wire) { return std::make_unique<OverWire>(wire); }

}  // namespace cclgen_check
