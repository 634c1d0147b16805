//go:build ignore

// Matches sends with receives, and proves that a wait cannot end. Whichever of the two comes second makes the
// match, so it never depends on what the other rank is doing by then.
#include "delivery.h"

#include <algorithm>
#include <chrono>
#include <mutex>
#include <thread>

#include "checker.h"

namespace cclgen_judge {
namespace {

// Guards each rank's mailbox. Never destroyed, because ranks may still run while the process exits.
std::mutex& mutex() {
  static auto& instance = *new std::mutex;
  return instance;
}

bool matches(const Request& request, const Message& message) {
  return !request.sends && !request.finished && message.communicator == request.communicator &&
         (request.source == MPI_ANY_SOURCE || request.source == message.source) &&
         (request.tag == MPI_ANY_TAG ? message.tag >= 0 : request.tag == message.tag);
}

void complete(Request& receive, Message message) {
  if (message.request != MPI_REQUEST_NULL)
    rank_at(message.world_rank).mailbox.requests.at(message.request).finished = true;
  receive.message = std::move(message);
  receive.finished = true;
}

void wake([[maybe_unused]] const Rank& from, Rank& to) {
  ++to.mailbox.changes;
  to.mailbox.changed.notify_one();
  CCLGEN_IF_CHECKED(cclgen_check_wake(from.index, to.index));
}

#ifdef CCLGEN_BACKEND_CHECKED

// The device proves a deadlock, also one that runs through its own waits.
void await_change(Rank& rank, uint64_t seen, const Request& request) {
  auto is_over = [&] { return rank.mailbox.changes != seen; };
  const auto test = [](void* closure) -> int { return (*static_cast<decltype(is_over)*>(closure))(); };
  if (!cclgen_check_wait(checker::place(rank.index, request.call), test, &is_over)) give_up();
}

#else

// Says what each rank does, if all that could end this one's wait also wait, or have returned. Else it is empty.
std::string deadlock(const Rank& waiting) {
  std::string text;
  std::vector<int> ranks{waiting.index};
  for (size_t i = 0; i < ranks.size(); ++i) {
    const Mailbox& mailbox = rank_at(ranks[i]).mailbox;
    text += "\n  rank " + std::to_string(ranks[i]);
    if (mailbox.calls_returned > waiting.mailbox.calls_returned) {
      text += " has returned";
      continue;
    }
    const Request* const request = mailbox.awaited;
    if (request == nullptr || request->finished) return "";
    text += ": " + request->call.what + " at " + place_of(request->call.site);
    for (const int partner : request->partners) {
      if (std::count(ranks.begin(), ranks.end(), partner) == 0) ranks.push_back(partner);
    }
  }
  return "no rank can end these waits; a send may wait for its receive at any size, so post the receive first, "
         "or use MPI_Sendrecv" +
         text;
}

void await_change(Rank& rank, uint64_t seen, const Request&) {
  using namespace std::chrono_literals;
  const auto is_over = [&] { return rank.mailbox.changes != seen; };
  // Waking a sleeper would add to the time of a kernel that exchanges its extents in every call.
  for (const auto end = std::chrono::steady_clock::now() + 200us; std::chrono::steady_clock::now() < end;) {
    if (is_over()) return;
    std::this_thread::yield();
  }
  std::string stuck;
  while (stuck.empty() && !rank.interrupted()) {
    std::unique_lock lock(mutex());
    if (rank.mailbox.changed.wait_for(lock, 20ms, is_over)) return;
    stuck = deadlock(rank);
  }
  stuck.empty() ? give_up() : hang(stuck);
}

#endif

}  // namespace

MPI_Request enrol(Rank& rank, Request request) {
  const auto handle = rank.new_handle<MPI_Request>();
  int sender = -1;
  {
    std::lock_guard lock(mutex());
    Mailbox& mailbox = rank.mailbox;
    request.made_after = mailbox.calls_returned;
    const auto found = std::find_if(mailbox.inbox.begin(), mailbox.inbox.end(),
                                    [&](const Message& message) { return matches(request, message); });
    if (found != mailbox.inbox.end()) {
      if (found->request != MPI_REQUEST_NULL) sender = found->world_rank;
      complete(request, std::move(*found));
      mailbox.inbox.erase(found);
    }
    mailbox.requests[handle] = std::move(request);
  }
  if (sender >= 0) wake(rank, rank_at(sender));
  return handle;
}

void deliver(Message message, Rank& to) {
  const Rank& from = rank_at(message.world_rank);
  {
    std::lock_guard lock(mutex());
    auto& requests = to.mailbox.requests;
    const auto found = std::find_if(requests.begin(), requests.end(),
                                    [&](const auto& entry) { return matches(entry.second, message); });
    if (found == requests.end()) return to.mailbox.inbox.push_back(std::move(message));
    complete(found->second, std::move(message));
  }
  wake(from, to);
}

std::optional<Request> collect(Rank& rank, MPI_Request handle) {
  Mailbox& mailbox = rank.mailbox;
  for (;;) {
    std::unique_lock lock(mutex());
    const uint64_t seen = mailbox.changes;
    const auto found = mailbox.requests.find(handle);
    if (found == mailbox.requests.end()) return std::nullopt;
    mailbox.awaited = found->second.finished ? nullptr : &found->second;
    if (mailbox.awaited == nullptr) return std::move(mailbox.requests.extract(found).mapped());
    lock.unlock();
    await_change(rank, seen, found->second);
  }
}

std::optional<Call> note_return(Rank& rank) {
  std::lock_guard lock(mutex());
  for (const auto& [handle, request] : rank.mailbox.requests) {
    if (request.sends && request.made_after < rank.mailbox.calls_returned) return request.call;
  }
  ++rank.mailbox.calls_returned;
  return std::nullopt;
}

}  // namespace cclgen_judge
