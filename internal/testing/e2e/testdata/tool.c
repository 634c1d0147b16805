// Preloaded into a harness, this plays a profiler that prints as it loads and writes its trace at exit. With FAULT,
// its exit handler then crashes or never returns.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void end(void) {
  puts("trace written");
  const char* const fault = getenv("FAULT");
  if (fault != NULL && strcmp(fault, "crash") == 0) abort();
  while (fault != NULL) pause();
}

__attribute__((constructor)) static void begin(void) {
  puts("tool version 1");
  fflush(stdout);
  atexit(end);
}
