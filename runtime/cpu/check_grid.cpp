//go:build cclgen_check

// The order in which blocks, warps and threads run, and the barriers between them.
#include "check_grid.h"

#include <cstring>
#include <numeric>

__thread cclgen_check::Index cclgen_check_thread_index, cclgen_check_block_index;
__thread cclgen_check::Index cclgen_check_block_extent, cclgen_check_grid_extent;

namespace cclgen_check {

__thread Grid* running;

namespace {

using State = Thread::State;

constexpr unsigned max_threads = 1024;
// Threads take turns, so that neighbours use a cache line while it is still there.
constexpr unsigned accesses_per_turn = 48;

uint64_t draw(uint64_t& state) {
  uint64_t x = state += 0x9e3779b97f4a7c15;
  x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
  x = (x ^ x >> 27) * 0x94d049bb133111eb;
  return x ^ x >> 31;
}

// Visits each number below a count once, from a random start and with a random stride.
class Order {
 public:
  Order(uint64_t count, uint64_t& random)
      : count_(count), at_(draw(random) % count), stride_(draw(random) % count) {
    while (std::gcd(stride_, count_) != 1) ++stride_;
  }

  uint64_t next() {
    at_ += stride_;
    if (at_ >= count_) at_ -= count_;
    return at_;
  }

 private:
  uint64_t count_, at_, stride_;
};

Index index_of(uint64_t number, const unsigned (&extent)[3]) {
  return {static_cast<unsigned>(number % extent[0]), static_cast<unsigned>(number / extent[0] % extent[1]),
          static_cast<unsigned>(number / extent[0] / extent[1])};
}

// What a system thread keeps from one launch to the next.
struct Workspace {
  Stacks stacks{max_threads};
  std::unique_ptr<Thread[]> threads{new Thread[max_threads]};
};

}  // namespace

std::vector<uintptr_t> Calls::stack_from(uintptr_t pc) const {
  std::vector<uintptr_t> stack;
  if (pc) stack.push_back(pc);
  for (unsigned i = std::min(depth, capacity); i > 1; --i) stack.push_back(returns[i - 1]);
  return stack;
}

Grid::Grid(const cclgen_check_kernel& kernel, const Place& launch, uint64_t seed)
    : kernel_(kernel),
      launch_(launch),
      random_(seed),
      block_threads_(kernel.shape.block[0] * kernel.shape.block[1] * kernel.shape.block[2]) {}

std::vector<Touch> Grid::run() {
  static thread_local Workspace workspace;
  if (!workspace.stacks.reset()) {
    report("launch-limits", "this machine has no address space left for the stacks of a block", {launch_});
    return {};
  }
  stacks_ = &workspace.stacks;
  threads_ = workspace.threads.get();
  find_segments();

  const cclgen_cpu_launch_shape& shape = kernel_.shape;
  cclgen_check_block_extent = {shape.block[0], shape.block[1], shape.block[2]};
  cclgen_check_grid_extent = {shape.grid[0], shape.grid[1], shape.grid[2]};
  for (unsigned number = 0; number < block_threads_; ++number) {
    threads_[number].number = number;
    threads_[number].index = index_of(number, shape.block);
  }
  const uint64_t blocks = uint64_t{shape.grid[0]} * shape.grid[1] * shape.grid[2];
  Order order(blocks, random_);
  for (uint64_t i = 0; i < blocks; ++i) {
    cclgen_check_block_index = index_of(order.next(), shape.grid);
    if (!run_block()) break;
  }

  std::vector<Touch> touches;
  for (const Footprint& footprint : footprints_) footprint.append_touches(touches);
  return touches;
}

bool Grid::run_block() {
  now_.block_epoch = ++now_.epoch;
  for (unsigned number = 0; number < block_threads_; ++number) threads_[number].state = State::fresh;
  const unsigned width = kernel_.warp_size, warps = (block_threads_ + width - 1) / width;
  while (!halted()) {
    Order order(warps, random_);
    for (unsigned i = 0; i < warps; ++i) {
      const unsigned first = order.next() * width;
      if (!run_warp(threads_ + first, std::min(width, block_threads_ - first))) return false;
    }
    const auto any = [&](State state) {
      return std::any_of(threads_, threads_ + block_threads_,
                         [=](const Thread& t) { return t.state == state; });
    };
    if (any(State::ready)) continue;
    if (!any(State::at_barrier)) return true;
    if (!pass_barrier()) return false;
  }
  return false;
}

// Runs until a lane has used up its turn, or each has exited or waits at a barrier.
bool Grid::run_warp(Thread* lanes, unsigned count) {
  Order order(count, random_);
  for (;;) {
    bool shuffling = false, interrupted = false;
    for (unsigned i = 0; i < count; ++i) {
      Thread& lane = lanes[order.next()];
      if (lane.state == State::fresh || lane.state == State::ready) resume(lane);
      if (stopped_) return false;
      shuffling |= lane.state == State::at_shuffle;
      interrupted |= lane.state == State::ready;
    }
    if (interrupted || !shuffling) return true;
    if (halted() || !pass_shuffles(lanes, count)) return false;
  }
}

void Grid::resume(Thread& thread) {
  if (thread.state == State::fresh) {
    thread.stack = stacks_->take();
    thread.calls.depth = 0;
    thread.fiber.prepare(thread.stack, thread_main);
  }
  thread_ = &thread;
  accesses_left_ = accesses_per_turn;
  now_.thread = thread.number;
  cclgen_check_thread_index = thread.index;
  running = this;
  scheduler_.switch_to(thread.fiber);
  running = nullptr;
  if (thread.state == State::exited) stacks_->give_back(thread.stack);
}

void Grid::thread_main() {
  Grid& grid = *running;
  grid.kernel_.thread(grid.kernel_.closure);
  grid.wait(State::exited, {}, 0);
}

void Grid::wait(State state, cclgen_cpu_site site, uintptr_t pc) {
  thread_->state = state;
  thread_->site = site;
  thread_->pc = pc;
  Grid* const before = running;
  thread_->fiber.switch_to(scheduler_);
  running = before;
}

void Grid::leave() {
  stopped_ = true;
  wait(State::exited, {}, 0);
  __builtin_unreachable();
}

void Grid::barrier(cclgen_cpu_site site, uintptr_t pc) { wait(State::at_barrier, site, pc); }

// Barriers are told apart by their source lines, since the compiler may copy one.
bool Grid::pass_barrier() {
  Thread* const end = threads_ + block_threads_;
  const Thread& first =
      *std::find_if(threads_, end, [](const Thread& t) { return t.state == State::at_barrier; });
  const auto with_first = [&](const Thread& thread) {
    return thread.state == State::at_barrier && thread.site.line == first.site.line &&
           (thread.site.file == first.site.file || std::strcmp(thread.site.file, first.site.file) == 0);
  };
  const Thread* const other = std::find_if_not(threads_, end, with_first);
  if (other != end) {
    report("divergent-barrier",
           format("only %td of a block's %u threads reach a __syncthreads; another %s",
                  std::count_if(threads_, end, with_first), block_threads_,
                  other->state == State::exited ? "has left the kernel" : "waits at a different one"),
           {waiting_place(first), waiting_place(*other), launch_});
    return false;
  }
  for (Thread* thread = threads_; thread != end; ++thread) thread->state = State::ready;
  ++now_.epoch;
  return true;
}

Place Grid::place_of(const Thread& thread, const std::string& action, uintptr_t pc) const {
  const Index& block = cclgen_check_block_index;
  Place place;
  place.rank = launch_.rank;
  place.step = launch_.step;
  place.what = format("%s by thread (%u, %u, %u) of block (%u, %u, %u)", action.c_str(), thread.index.x,
                      thread.index.y, thread.index.z, block.x, block.y, block.z);
  place.stack = thread.calls.stack_from(pc);
  return place;
}

Place Grid::waiting_place(const Thread& thread) const {
  if (thread.state == State::exited) {  // which has no line, so the launch stands for it
    Place place = launch_;
    place.what = place_of(thread, "exit from the kernel", 0).what;
    return place;
  }
  Place place = place_of(thread, thread.state == State::at_barrier ? "__syncthreads" : "shuffle", thread.pc);
  place.file = thread.site.file;
  place.line = thread.site.line;
  return place;
}

bool Grid::fault(const char* rule, const std::string& message, const std::string& action, uintptr_t pc) {
  report(rule, message, {place_of(*thread_, action, pc), launch_});
  return false;
}

std::vector<Touch> execute(const cclgen_check_kernel& kernel, const Place& launch, uint64_t seed) {
  if (!within_limits(kernel, launch)) return {};
  return Grid(kernel, launch, seed).run();
}

}  // namespace cclgen_check
