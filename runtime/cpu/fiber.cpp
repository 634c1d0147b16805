//go:build linux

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

void Fiber::prepare(char* stack, void (*entry)()) {
  void** const end = reinterpret_cast<void**>(stack + stack_bytes);
  end[-1] = nullptr;  // entry's return address, which ends a backtrace
  end[-2] = reinterpret_cast<void*>(entry);
  top_ = end - 8;  // below six saved registers
}

void Fiber::switch_to(Fiber& next) { cclgen_fiber_switch(&top_, next.top_); }

#else

void Fiber::prepare(char* stack, void (*entry)()) {
  getcontext(&context_);
  context_.uc_stack.ss_sp = stack;
  context_.uc_stack.ss_size = stack_bytes;
  context_.uc_link = nullptr;
  makecontext(&context_, entry, 0);
}

void Fiber::switch_to(Fiber& next) { swapcontext(&context_, &next.context_); }

#endif

Stacks::Stacks(size_t count) : free_(count) {}

Stacks::~Stacks() {
  if (area_) munmap(area_, free_.size() * stack_bytes);
}

// There are no guard pages, since many ranks would run out of mappings. Each call checks its depth.
bool Stacks::reset() {
  if (!area_) {
    const size_t bytes = free_.size() * stack_bytes;
    void* area =
        mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (area == MAP_FAILED) return false;
    madvise(area, bytes, MADV_NOHUGEPAGE);
    area_ = static_cast<char*>(area);
  }
  for (left_ = 0; left_ < free_.size(); ++left_) free_[left_] = area_ + left_ * stack_bytes;
  return true;
}

}  // namespace cclgen_device
