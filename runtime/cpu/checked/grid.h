// A running kernel. Its blocks run one after another, and the threads of a block are fibers.
#pragma once

#include <deque>
#include <optional>
#include <set>
#include <unordered_map>

#include "../fiber.h"
#include "../lanes.h"
#include "footprint.h"

namespace cclgen_check {

using cclgen_device::Fiber;
using cclgen_device::Index;
using cclgen_device::stack_headroom;
using cclgen_device::Stacks;

// The return addresses of the instrumented functions that a thread is in, outermost first.
struct Calls {
  static constexpr unsigned capacity = 32;
  unsigned depth;
  uintptr_t returns[capacity];

  // pc, then its instrumented callers.
  std::vector<uintptr_t> stack_from(uintptr_t pc) const;
};

struct Thread : cclgen_device::Lane {
  uint32_t number;  // within the block
  Index index;
  char* stack;
  Fiber fiber;
  uintptr_t pc;  // where it waits
  Calls calls;
};

struct Launch {
  const cclgen_check_kernel& kernel;
  const Place& place;
  uint64_t seed;
  bool small_stacks;
};

// A run that reports nothing, and gets other values where it reads leftovers.
struct Trial {
  Filler filler;
  uintptr_t only_pc;  // the one read that does, or 0 for all
  uint64_t most_turns = 0;
};

std::string name_of(Use use);
std::string name_of(Use use, size_t bytes);

class Grid {
 public:
  struct LeftoverRead {
    uintptr_t pc;
    Origin origin;
  };

  Grid(const Launch& launch, std::optional<Trial> trial);
  std::vector<Touch> run();

  // After the run.
  void undo() const;
  const std::vector<LeftoverRead>& leftover_reads() const { return leftover_reads_; }
  bool has_faulted() const { return !faulty_pcs_.empty(); }
  bool outgrew_stacks() const { return outgrew_stacks_; }
  uint64_t turns() const { return turns_; }
  const std::string& trial_fault() const { return trial_fault_; }  // as in "has a race"

  // The rest is for the running thread. After what returns false, leave must follow.
  Thread& thread() { return *thread_; }
  size_t stack_bytes() const { return stack_bytes_; }
  bool access(uintptr_t address, size_t bytes, Use use, uintptr_t pc);
  int barrier(bool vote, cclgen_cpu_site site, uintptr_t pc);
  void meet_warp(cclgen_cpu_exchange* exchange, cclgen_cpu_site site, uintptr_t pc);
  void note_absent_source(cclgen_cpu_exchange* exchange, uintptr_t pc);
  void fence();
  bool use_block_scope(uintptr_t address, uintptr_t pc);
  void use_dynamic_shared(uintptr_t start, size_t capacity, size_t bytes);
  void use_shared_variable(uintptr_t start, size_t bytes);
  bool shuffle(uint64_t* value, uint64_t mask, int lane_mask, int width, cclgen_cpu_site site, uintptr_t pc);
  bool fault(const char* rule, const std::string& message, const std::string& action, uintptr_t pc,
             cclgen_cpu_site site = {});
  bool overflow_stack(uintptr_t pc);
  [[noreturn]] void leave();

 private:
  struct Span {
    uintptr_t start = 0, bytes = 0;
    bool holds(uintptr_t address, size_t n) const {
      return address - start < bytes && n <= bytes - (address - start);
    }
  };
  struct SharedUse {
    uint64_t epoch;
    uint32_t thread;
    Use use;
    uintptr_t pc;
  };
  struct SharedByte {
    uint64_t block_epoch;  // of the last block that used it
    bool written;          // by that block
    SharedUse writer, readers[2];
  };
  // What the launch has read that may be the effect of a finding.
  enum class Doubt { none, data, index };

  // grid.cpp
  static void thread_main();
  bool run_block();
  bool run_warp(Thread* lanes, unsigned count);
  void resume(Thread& thread);
  bool pass_barrier();
  void wait(Thread::State state, cclgen_cpu_site site, uintptr_t pc);
  Place place_of(const Thread& thread, const std::string& action, uintptr_t pc) const;
  Place waiting_place(const Thread& thread) const;

  // shuffle.cpp
  bool hand_written() const { return dynamic_shared_.start != 0; }
  bool pass_shuffle(Thread* lanes, unsigned count);
  void order_lanes(unsigned first_thread, uint64_t group, uint64_t after);

  // access.cpp
  void find_segments();
  bool is_variable(uintptr_t address, size_t bytes) const;
  Footprint* footprint_of(uintptr_t address, size_t bytes);
  bool access_no_block(uintptr_t address, size_t bytes, Use use, uintptr_t pc);
  bool access_outside_arena(uintptr_t address, size_t bytes, Use use, uintptr_t pc);
  void read_leftovers(Footprint& footprint, uintptr_t address, size_t bytes, Use use, uintptr_t pc);
  bool report_race(Footprint& footprint, uintptr_t address, size_t bytes, Use use, uintptr_t pc, Rival rival);

  // shared.cpp
  bool access_dynamic_shared(uintptr_t address, size_t bytes, Use use, uintptr_t pc);
  bool access_static_shared(uintptr_t address, size_t bytes, Use use, uintptr_t pc);
  bool access_shared(uintptr_t address, size_t bytes, Use use, uintptr_t pc);
  SharedByte& shared_byte(uintptr_t address);
  bool report_shared_race(const SharedUse& earlier, const SharedUse& now, uintptr_t address, size_t bytes);

  // grid_faults.cpp
  void doubt(uintptr_t address, size_t bytes);  // a value that a finding may have spoiled
  bool is_doubtful() const { return doubt_ == Doubt::index; }
  bool has_turns_left();
  bool is_new_fault(uintptr_t pc);
  bool end_trial(const std::string& effect);
  // Ends the run. A wild address may come of any spoiled data.
  bool stop(const char* rule, const std::string& message, std::vector<Place> places, bool wild = false);
  // For an access out of bounds that can do no harm.
  bool stray(const std::string& message, std::vector<Place> places);
  bool fills(uintptr_t pc) const { return trial_ && (trial_->only_pc == 0 || trial_->only_pc == pc); }
  bool is_new_leftover_read(uintptr_t pc) const;
  void note_leftover_read(const Origin& origin, const std::string& action, uintptr_t pc);

  const cclgen_check_kernel& kernel_;
  const Place& launch_;
  const std::optional<Trial> trial_;
  const size_t stack_bytes_;
  uint64_t random_;
  unsigned block_threads_;
  Thread* threads_ = nullptr;
  Thread* thread_ = nullptr;
  Stacks* stacks_ = nullptr;
  Fiber scheduler_;
  Moment now_;
  bool stopped_ = false, outgrew_stacks_ = false;

  uint64_t turns_ = 0, turns_since_fault_ = 0;
  unsigned accesses_left_ = 0;  // in the running thread's turn
  std::deque<Footprint> footprints_;
  Footprint* recent_[128] = {};  // by a hash of the pc
  std::vector<Span> constants_;
  std::vector<uint64_t> warp_clocks_;
  uint64_t last_fence_ = 0;
  std::unordered_map<uintptr_t, Stamp> block_scoped_;  // the last update of each address that was atomic in a block

  static constexpr size_t shared_page_bytes = 256;
  Span shared_, dynamic_shared_;
  size_t dynamic_bytes_ = 0;                              // the launch's part of dynamic_shared_
  std::unordered_map<uintptr_t, size_t> variable_bytes_;  // by their addresses
  std::unordered_map<uintptr_t, std::unique_ptr<SharedByte[]>> shared_pages_;
  uintptr_t shared_page_number_ = 0;  // the last one used
  SharedByte* shared_page_ = nullptr;

  Doubt doubt_ = Doubt::none;
  std::set<uintptr_t> faulty_pcs_;
  std::vector<LeftoverRead> leftover_reads_;
  std::string trial_fault_;
};

// The grid whose kernel code this system thread is in. It is null within the device's own code, which
// the linker may have given instrumented copies of library templates.
extern __thread Grid* running;

}  // namespace cclgen_check
