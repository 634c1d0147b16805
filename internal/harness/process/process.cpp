#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include <initializer_list>

namespace {

int results = -1;
volatile sig_atomic_t verdict;

// Libraries print banners and warnings on descriptor 1, so that becomes stderr, and results get a copy of it.
void divert_stdout() {
  if (results >= 0) return;
  results = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3);
  if (results < 0) {
    results = STDOUT_FILENO;
  } else {
    dup2(STDERR_FILENO, STDOUT_FILENO);
  }
}

#ifdef __GLIBC__
// This runs before the constructors of shared libraries, which may print too.
[[gnu::used, gnu::section(".preinit_array")]] void (*const at_start)() = divert_stdout;
#endif

}  // namespace

extern "C" int cclgen_process_stdout(void) {
  divert_stdout();
  return results;
}

// The verdict has been printed. It stands if a handler crashes, or a stuck rank on what a handler has destroyed.
extern "C" void cclgen_process_exit(int code) {
  verdict = code;
  struct sigaction action = {};
  action.sa_handler = [](int) {
    const char notice[] = "cclgen: a crash cut the exit handlers short; the verdict stands\n";
    [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, notice, sizeof notice - 1);
    _exit(verdict);
  };
  action.sa_flags = SA_ONSTACK;
  for (const int number : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT}) sigaction(number, &action, nullptr);
  exit(code);
}
