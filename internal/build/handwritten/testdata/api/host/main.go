// Host loads the shared object that its first argument names, and passes the second to its function run.
package main

/*
#cgo LDFLAGS: -rdynamic -ldl
#include <dlfcn.h>
#include <stdio.h>

static int load_and_run(const char* path, const char* scenario) {
  void* library = dlopen(path, RTLD_NOW);
  void (*run)(const char*) = library ? dlsym(library, "run") : NULL;
  if (!run) return fprintf(stderr, "%s\n", dlerror()), 1;
  run(scenario);
  return fflush(stdout);
}
*/
import "C"

import (
	"os"

	_ "github.com/cclgen/cclgen/runtime"
)

func main() {
	os.Exit(int(C.load_and_run(C.CString(os.Args[1]), C.CString(os.Args[2]))))
}
