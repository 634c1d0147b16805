//go:build ignore

// The order in which blocks, warps and threads run, and the barriers between them.
#include "grid.h"

#include <numeric>

namespace cclgen_check {

__thread Grid* running;

namespace {

using cclgen_device::index_of;
using cclgen_device::max_threads;
using State = Thread::State;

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

// What a system thread keeps from one launch to the next.
struct Workspace {
  Stacks stacks{cclgen_device::stack_bytes}, small_stacks{cclgen_device::small_stack_bytes};
  std::unique_ptr<Thread[]> threads{new Thread[max_threads]};
};

}  // namespace

std::vector<uintptr_t> Calls::stack_from(uintptr_t pc) const {
  std::vector<uintptr_t> stack;
  if (pc) stack.push_back(pc);
  for (unsigned i = std::min(depth, capacity); i > 1; --i) stack.push_back(returns[i - 1]);
  return stack;
}

Grid::Grid(const Launch& launch, std::optional<Trial> trial)
    : kernel_(launch.kernel),
      launch_(launch.place),
      trial_(trial),
      stack_bytes_(launch.small_stacks ? cclgen_device::small_stack_bytes : cclgen_device::stack_bytes),
      random_(launch.seed),
      block_threads_(kernel_.shape.block[0] * kernel_.shape.block[1] * kernel_.shape.block[2]) {}

std::vector<Touch> Grid::run() {
  static thread_local Workspace workspace;
  stacks_ = stack_bytes_ == workspace.stacks.bytes ? &workspace.stacks : &workspace.small_stacks;
  stacks_->reset();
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

void Grid::undo() const {
  for (const Footprint& footprint : footprints_) footprint.undo();
}

bool Grid::run_block() {
  now_.block_epoch = now_.barrier_epoch = ++now_.epoch;
  now_.acquired = 0;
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
    if (halted() || !pass_shuffle(lanes, count)) return false;
  }
}

void Grid::resume(Thread& thread) {
  if (!has_turns_left()) {
    stopped_ = true;
    return;
  }
  if (thread.state == State::fresh) {
    thread.stack = stacks_->take();
    if (!thread.stack) {
      halt_at_limit("the memory for the stacks of a block");
      stopped_ = true;
      return;
    }
    thread.calls.depth = 0;
    thread.fiber.prepare(thread.stack, stack_bytes_, thread_main);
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

int Grid::barrier(bool vote, cclgen_cpu_site site, uintptr_t pc) {
  thread_->exchange.value = vote;
  wait(State::at_barrier, site, pc);
  return static_cast<int>(thread_->exchange.result);
}

bool Grid::pass_barrier() {
  cclgen_device::Barrier<Thread> barrier(threads_, block_threads_);
  if (barrier.diverges()) {
    return stop("divergent-barrier", barrier.describe(),
                {waiting_place(*barrier.first), waiting_place(*barrier.absent), launch_});
  }
  barrier.pass();
  now_.barrier_epoch = ++now_.epoch;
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

bool Grid::overflow_stack(uintptr_t pc) {
  outgrew_stacks_ = stack_bytes_ < cclgen_device::stack_bytes;
  return !outgrew_stacks_ &&
         fault("launch-limits",
               format("a thread has more than %zu KiB of local memory", (stack_bytes_ - stack_headroom) >> 10),
               "access", pc);
}

}  // namespace cclgen_check
