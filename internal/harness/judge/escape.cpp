//go:build ignore

// Turns every way in which a kernel may end the process into a failure of its call.
#include <setjmp.h>
#include <signal.h>
#include <unistd.h>
#include <unwind.h>

#include <cstdio>
#include <cstring>
#include <exception>
#include <system_error>

#include "checker.h"
#include "judge.h"
#include "rank.h"

namespace cclgen_judge {
namespace {

cclgen_judge_failure failure;
std::atomic<bool> claimed{false}, recorded{false};
thread_local sigjmp_buf* way_out = nullptr;
struct sigaction earlier_actions[NSIG];

_Unwind_Reason_Code add_frame(_Unwind_Context* frame, void*) {
  int exact = 0;  // the address is the faulting instruction's, where a reader expects the one after it
  const uintptr_t address = _Unwind_GetIPInfo(frame, &exact);
  failure.stack[failure.frames++] = address + (exact != 0);
  return failure.frames == CCLGEN_JUDGE_FRAMES ? _URC_END_OF_STACK : _URC_NO_REASON;
}

// It may run in a signal handler. What follows a hang, a finding or another failure is only their effect.
void record(const char* message, int kind, bool with_stack) {
  const Rank* const rank = this_rank();
  if ((rank != nullptr && (rank->interrupted() || checker::has_finding())) || claimed.exchange(true)) return;
  if (const char* const fault = cclgen_cpu_first_kernel_fault())
    message = fault;  // which the kernel has noticed
  if (const char* const limit = cclgen_cpu_host_limit()) {
    message = limit;
    kind = CCLGEN_JUDGE_UNSUPPORTED;
    with_stack = false;
  }
  failure.rank = rank != nullptr ? rank->index : -1;
  failure.kind = kind;
  std::strncpy(failure.message, message, sizeof failure.message - 1);
  if (with_stack) _Unwind_Backtrace(add_frame, nullptr);
  recorded = true;
  checker::halt();
}

const char* describe_signal(int number) {
  switch (number) {
    case SIGABRT: return "the kernel called abort(), or failed an assertion";
    case SIGFPE: return "the kernel crashed on an integer division (SIGFPE)";
    case SIGILL: return "the kernel crashed on a trap or an illegal instruction (SIGILL)";
    default: return "the kernel crashed on a bad address";
  }
}

// Go gives each of its threads a signal stack.
bool is_go_thread() {
  stack_t stack;
  return sigaltstack(nullptr, &stack) == 0 && !(stack.ss_flags & SS_DISABLE);
}

// After a jump to a bad address, the unwinder would read that address too.
bool can_unwind([[maybe_unused]] const siginfo_t* info, [[maybe_unused]] void* context) {
#if defined(__linux__) && defined(__x86_64__)
  const auto at = static_cast<ucontext_t*>(context)->uc_mcontext.gregs[REG_RIP];
  return info->si_signo != SIGSEGV || at != reinterpret_cast<greg_t>(info->si_addr);
#else
  return true;
#endif
}

void on_crash(int number, siginfo_t* info, void* context) {
  if (is_go_thread() && way_out == nullptr)
    return earlier_actions[number].sa_sigaction(number, info, context);
  record(describe_signal(number), CCLGEN_JUDGE_FAULT, can_unwind(info, context));
  give_up();
}

}  // namespace

void catch_crashes() {
  struct sigaction action = {};
  action.sa_sigaction = on_crash;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  sigfillset(&action.sa_mask);  // as Go's handler expects
  for (const int number : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT})
    sigaction(number, &action, &earlier_actions[number]);
}

bool guarded(void (*body)(void*), void* argument) {
  sigjmp_buf here;
  if (sigsetjmp(here, 1) != 0) {
    way_out = nullptr;
    return false;
  }
  way_out = &here;
  try {
    body(argument);
    if (const char* const limit = cclgen_cpu_host_limit()) unsupported(limit);
  } catch (const std::bad_array_new_length&) {
    fail("the kernel asked new for an array of an impossible length");
  } catch (const std::bad_alloc&) {
    unsupported("this machine has no memory left for the kernel's host code; raise its limits (ulimit -d, "
                "ulimit -v), or use fewer ranks or smaller sizes");
  } catch (const std::system_error& thrown) {
    if (thrown.code() != std::errc::resource_unavailable_try_again)
      fail(std::string("the kernel threw an exception: ") + thrown.what());
    unsupported("this machine lets the kernel start no more threads; raise its limits (ulimit -u, ulimit -d, "
                "ulimit -v), or use fewer ranks");
  } catch (const std::exception& thrown) {
    fail(std::string("the kernel threw an exception: ") + thrown.what());
  } catch (...) {
    fail("the kernel threw an exception");
  }
  way_out = nullptr;
  return true;
}

// A thread with no call to leave sleeps until the harness, which polls for failures, has given its verdict.
void give_up() {
  if (way_out != nullptr) siglongjmp(*way_out, 1);
  for (;;) pause();
}

void fail(const std::string& message) {
  std::fflush(stdout);
  record(message.c_str(), CCLGEN_JUDGE_FAULT, false);
  give_up();
}

void hang(const std::string& message) {
  record(message.c_str(), CCLGEN_JUDGE_HANG, false);
  give_up();
}

void unsupported(const std::string& message) {
  record(message.c_str(), CCLGEN_JUDGE_UNSUPPORTED, false);
  give_up();
}

std::string place_of(const MpiSite& site) {
  const char* const slash = std::strrchr(site.file, '/');
  return std::string(slash != nullptr ? slash + 1 : site.file) + ":" + std::to_string(site.line);
}

}  // namespace cclgen_judge

using namespace cclgen_judge;

const cclgen_judge_failure* cclgen_judge_failed(void) { return recorded ? &failure : nullptr; }

// For the cpu backend's stand-ins, which meet an argument that they cannot model.
extern "C" void cclgen_judge_unsupported(const char* what, const char* file, int line) {
  unsupported(place_of({file, line}) + ": the cpu backend does not model " + what);
}

// A kernel's object is linked so that its calls of exit and the like come here.
extern "C" [[noreturn]] void __wrap_exit(int status) {
  std::fflush(stdout);
  record(("the kernel called exit(" + std::to_string(status) + ")").c_str(), CCLGEN_JUDGE_FAULT, true);
  give_up();
}

extern "C" [[noreturn]] void __wrap__exit(int status) { __wrap_exit(status); }
extern "C" [[noreturn]] void __wrap__Exit(int status) { __wrap_exit(status); }
extern "C" [[noreturn]] void __wrap_quick_exit(int status) { __wrap_exit(status); }

// Its exit handlers and static destructors are dropped: they would call MPI and the device on no rank's thread.
extern "C" int __wrap___cxa_atexit(void (*)(void*), void*, void*) { return 0; }
