package cclgenrt

/*
#include <signal.h>
#include <stddef.h>

static void cclgen_rt_repair_handlers(void) {
  for (int number = 1; number < NSIG; number++) {
    struct sigaction action;
    if (sigaction(number, NULL, &action) != 0 || (action.sa_flags & SA_ONSTACK)) continue;
    if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) continue;
    // If a library put in another handler just now, that one is put back, repaired too.
    for (struct sigaction expected = action, replaced;; expected = action, action = replaced) {
      action.sa_flags |= SA_ONSTACK;
      if (sigaction(number, &action, &replaced) != 0 || replaced.sa_handler == expected.sa_handler) break;
    }
  }
}
*/
import "C"

import "sync"

var repairing sync.Mutex

// repairSignalHandlers adds SA_ONSTACK to every handler that lacks it. Without it a handler runs on
// the small stack of whichever goroutine the signal meets, and Go dies. Go sees to the handlers that
// precede it, but NCCL loads its plugins later: when ranks connect or split, or in a first collective.
func repairSignalHandlers() {
	repairing.Lock()
	defer repairing.Unlock()
	C.cclgen_rt_repair_handlers()
}

// repairSignalHandlersOnce keeps those system calls out of steady calls.
func repairSignalHandlersOnce(done *bool) {
	if !*done {
		*done = true
		repairSignalHandlers()
	}
}
