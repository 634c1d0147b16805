// The ranks' mailboxes. Only these functions touch one.
#pragma once

#include <optional>

#include "rank.h"

namespace cclgen_judge {

// Posts a receive, or records a send that a message will then name.
MPI_Request enrol(Rank& rank, Request request);

void deliver(Message message, Rank& to);

// Waits for a request to finish, and forgets it. The result is empty if there is no such request.
std::optional<Request> collect(Rank& rank, MPI_Request handle);

// Ends a call of the kernel. It returns a send of an earlier call that has still not been waited for, if any.
std::optional<Call> note_return(Rank& rank);

}  // namespace cclgen_judge
