//go:build ignore

#include "fiber.h"

#include <sys/mman.h>

#ifdef __x86_64__
// swapcontext makes a system call, which would cost more than most kernel threads do. This jumps
// where it could return, because the processor would mispredict that return and those after it.
extern "C" void cclgen_fiber_switch(void** save, void* next);
asm(R"(
  .pushsection .text
  .globl cclgen_fiber_switch
  .hidden cclgen_fiber_switch
  .type cclgen_fiber_switch, @function
cclgen_fiber_switch:
  push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15
  mov %rsp, (%rdi)
  mov %rsi, %rsp
  pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp
  pop %rax
  jmp *%rax
  .size cclgen_fiber_switch, . - cclgen_fiber_switch
  .popsection
)");
#endif

namespace cclgen_device {

#ifdef __x86_64__

void Fiber::prepare(char* stack, size_t bytes, void (*entry)()) {
  void** const end = reinterpret_cast<void**>(stack + bytes);
  end[-1] = nullptr;  // entry's return address, which ends a backtrace
  end[-2] = reinterpret_cast<void*>(entry);
  top_ = end - 8;  // below six saved registers
}

void Fiber::switch_to(Fiber& next) { cclgen_fiber_switch(&top_, next.top_); }

#else

void Fiber::prepare(char* stack, size_t bytes, void (*entry)()) {
  getcontext(&context_);
  context_.uc_stack.ss_sp = stack;
  context_.uc_stack.ss_size = bytes;
  context_.uc_link = nullptr;
  makecontext(&context_, entry, 0);
}

void Fiber::switch_to(Fiber& next) { swapcontext(&context_, &next.context_); }

#endif

Stacks::~Stacks() {
  for (char* area : areas_) munmap(area, area_bytes());
}

void Stacks::reset() {
  free_.clear();
  for (char* area : areas_) hand_out(area);
}

void Stacks::hand_out(char* area) {
  for (size_t i = 0; i < per_area; ++i) free_.push_back(area + stack_bytes + i * bytes);
}

// There are no guard pages, since many ranks would run out of mappings. Each call checks its depth.
bool Stacks::grow() {
  void* const area =
      mmap(nullptr, area_bytes(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (area == MAP_FAILED) return false;
  madvise(area, area_bytes(), MADV_NOHUGEPAGE);
  hand_out(areas_.emplace_back(static_cast<char*>(area)));
  return true;
}

}  // namespace cclgen_device
