//go:build ignore

#include "transport.h"

#include <condition_variable>
#include <mutex>
#include <utility>

namespace cclgen_check {
namespace {

class InProcess final : public Transport {
 public:
  explicit InProcess(int ranks) : inboxes_(ranks) {}

  void send(int to, Message message) override {
    std::lock_guard lock(inboxes_[to].mutex);
    inboxes_[to].messages.push_back(std::move(message));
    inboxes_[to].ring();
  }

  std::vector<Message> receive(int rank, std::chrono::milliseconds patience) override {
    Inbox& inbox = inboxes_[rank];
    std::unique_lock lock(inbox.mutex);
    inbox.bell.wait_for(lock, patience, [&] { return inbox.rung; });
    inbox.rung = false;
    return std::exchange(inbox.messages, {});
  }

  void wake(int rank) override {
    std::lock_guard lock(inboxes_[rank].mutex);
    inboxes_[rank].ring();
  }

 private:
  struct Inbox {
    std::mutex mutex;
    std::condition_variable bell;
    bool rung = false;
    std::vector<Message> messages;

    void ring() {
      rung = true;
      bell.notify_one();
    }
  };

  std::vector<Inbox> inboxes_;
};

}  // namespace

std::unique_ptr<Transport> in_process_transport(int ranks) { return std::make_unique<InProcess>(ranks); }

}  // namespace cclgen_check
