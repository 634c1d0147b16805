// The scenarios of rules.cpp. Most rules have a use that is legal next to one that is not.
#pragma once

#include <algorithm>
#include <atomic>

inline std::atomic<float*> memory_of_rank_0;

inline void chunks_over_two_buffers(Rank& r, bool wait_for_reader) {
  float* const buffers[] = {r.y, r.z};
  for (int chunk = 0; chunk < 3; ++chunk) {
    if (chunk == 2 && wait_for_reader) r.order(r.b, r.a);
    r.clear(buffers[chunk % 2], r.a);
    r.order(r.a, r.b);
    r.sum(buffers[chunk % 2], r.x + 4 * chunk, r.comm, r.b);
  }
}

// Each rank gathers 4 written elements and 4 that are not, and has some of its peer's as a result.
inline void gather_padded(Rank& r, size_t result_length) {
  cclgen_cpu_memset_async(r.y, 0, 4 * sizeof(float), r.a, HERE);
  cclgen_cpu_all_gather(r.y, r.z, 8, F32, r.comm, r.a, HERE);
  r.finish();
  cclgen_check_argument(r.rank, "z", r.z + 8 * r.peer(), result_length * sizeof(float), CCLGEN_CHECK_RESULT);
}

const Scenario kScenarios[] = {
    // Agreement.
    {"broadcast from different roots", "mismatch",
     [](Rank& r) { cclgen_cpu_broadcast(r.x, r.y, 4, F32, r.rank, r.comm, r.a, HERE); }},
    {"reduce to different roots", "mismatch",
     [](Rank& r) { cclgen_cpu_reduce(r.x, r.y, 4, F32, SUM, r.rank, r.comm, r.a, HERE); }},
    {"a root that is no rank", "invalid-call",
     [](Rank& r) { cclgen_cpu_broadcast(r.x, r.y, 4, F32, 2, r.comm, r.a, HERE); }},
    {"other ranks ignore the buffer that only the root uses", "none", [](Rank& r) {
       OK(cclgen_cpu_reduce(r.x, r.rank == 1 ? r.y : nullptr, 4, F32, SUM, 1, r.comm, r.a, HERE));
       OK(cclgen_cpu_broadcast(r.rank == 1 ? r.y : nullptr, r.z, 4, F32, 1, r.comm, r.a, HERE));
       CHECK(r.get(r.z + 3) == 106);
     }},

    // In place.
    {"all-reduce in place", "none", [](Rank& r) {
       r.sum(r.x, r.x, r.comm, r.a);
       CHECK(r.get(r.x + 1) == 102);
     }},
    {"all-reduce shifted", "in-place", [](Rank& r) { r.sum(r.x, r.x + 1, r.comm, r.a); }},
    {"reduce in place", "none", [](Rank& r) {
       OK(cclgen_cpu_reduce(r.x, r.x, 4, F32, SUM, 0, r.comm, r.a, HERE));
       CHECK(r.get(r.x + 1) == (r.rank == 0 ? 102 : 101));
     }},
    {"reduce shifted", "in-place", [](Rank& r) { cclgen_cpu_reduce(r.x, r.x + 1, 4, F32, SUM, 0, r.comm, r.a, HERE); }},
    {"broadcast in place", "none", [](Rank& r) {
       OK(cclgen_cpu_broadcast(r.x, r.x, 4, F32, 1, r.comm, r.a, HERE));
       CHECK(r.get(r.x + 2) == 102);
     }},
    {"broadcast shifted", "in-place", [](Rank& r) { cclgen_cpu_broadcast(r.x + 1, r.x, 4, F32, 1, r.comm, r.a, HERE); }},
    {"all-gather in place", "none", [](Rank& r) {
       OK(cclgen_cpu_all_gather(r.x + 4 * r.rank, r.x, 4, F32, r.comm, r.a, HERE));
       CHECK(r.get(r.x + 1) == 1 && r.get(r.x + 5) == 105);
     }},
    {"all-gather with send equal to recv", "in-place",
     [](Rank& r) { cclgen_cpu_all_gather(r.x, r.x, 4, F32, r.comm, r.a, HERE); }},
    {"reduce-scatter in place", "none", [](Rank& r) {
       OK(cclgen_cpu_reduce_scatter(r.x, r.x + 5 * r.rank, 5, F32, SUM, r.comm, r.a, HERE));
       CHECK(r.get(r.x + 5 * r.rank) == 300 + 15 * r.rank);
     }, 3},
    {"reduce-scatter with send equal to recv", "in-place",
     [](Rank& r) { cclgen_cpu_reduce_scatter(r.x, r.x, 5, F32, SUM, r.comm, r.a, HERE); }, 3},

    // Empty calls.
    {"an empty collective on one rank is discarded", "none", [](Rank& r) {
       if (r.rank == 0) r.sum(nullptr, nullptr, r.comm, r.a, 0);
       r.finish();
       r.sum(r.x, r.y, r.comm, r.a);
       CHECK(r.get(r.y) == 100);
     }},
    {"an empty send and its empty recv", "none",
     [](Rank& r) { r.rank == 0 ? r.send(nullptr, 0, 1) : r.recv(nullptr, 0, 0); }},
    {"an empty send alone", "unmatched-send", [](Rank& r) { if (r.rank == 0) r.send(r.x, 0, 1); }},
    {"an empty send takes the next recv", "mismatch", [](Rank& r) {
       if (r.rank == 1) return r.recv(r.y, 4, 0);
       r.send(r.x, 0, 1);
       r.send(r.x, 4, 1);
     }},

    // Groups, sends and receives.
    {"a send to itself in a group", "none", [](Rank& r) {
       { Group group; r.send(r.x + 2, 4, r.rank), r.recv(r.y, 4, r.rank); }
       { Group group; r.send(r.y, 4, r.rank), r.recv(r.y, 4, r.rank); }
       CHECK(r.get(r.y) == 100 * r.rank + 2);
     }},
    {"a send to itself outside a group", "group", [](Rank& r) { r.send(r.x, 4, r.rank), r.recv(r.y, 4, r.rank); }},
    {"an unmatched group end", "group", [](Rank&) { cclgen_cpu_group_end(HERE); }},
    {"only the outermost group end issues", "none", [](Rank& r) {
       {
         Group outer;
         { Group inner; r.send(r.x, 4, r.peer()); }
         r.recv(r.y, 4, r.peer());
       }
       CHECK(r.get(r.y) == 100 * r.peer());
     }},
    {"other work inside a group comes first", "none", [](Rank& r) {
       { Group group; r.sum(r.x, r.y, r.comm, r.a), r.clear(r.x, r.a); }
       CHECK(r.get(r.y + 1) == 0);
     }},
    {"messages to one peer keep their order", "none", [](Rank& r) {
       {
         Group group;
         r.send(r.x + 1, 1, r.peer()), r.send(r.x + 2, 2, r.peer());
         r.recv(r.y, 1, r.peer()), r.recv(r.z, 2, r.peer());
       }
       CHECK(r.get(r.y) == 100 * r.peer() + 1 && r.get(r.z) == 100 * r.peer() + 2);
     }},
    {"a grouped collective reads another's output", "group",
     [](Rank& r) { Group group; r.sum(r.x, r.y, r.comm, r.a), r.sum(r.y, r.z, r.comm, r.a); }},
    {"a grouped send forwards what the group receives", "group",
     [](Rank& r) { Group group; r.recv(r.y, 4, r.peer()), r.send(r.y, 4, r.peer()); }},
    {"a split in a group with communication", "group",
     [](Rank& r) { Group group; r.sum(r.x, r.y, r.comm, r.a), r.split(); }},
    {"a group on two streams waits for both and blocks both", "none", [](Rank& r) {
       r.clear(r.x, r.b);
       { Group group; r.sum(r.x, r.y, r.comm, r.a), r.sum(r.x, r.z, r.comm, r.b); }
       r.clear(r.y, r.b);
       CHECK(r.get(r.z + 1) == 0);
     }},
    {"a second thread joins a group", "threads", [](Rank& r) {
       Group group;
       r.sum(r.x, r.y, r.comm, r.a);
       std::thread([&] { cclgen_cpu_set_device(r.rank, HERE), r.sum(r.x, r.z, r.comm, r.a); }).join();
     }},

    // Communicators.
    {"two communicators in opposite orders", "communicator-order", [](Rank& r) {
       r.split();
       r.sum(r.x, r.y, r.rank == 0 ? r.comm : r.other, r.a);
       r.sum(r.x, r.z, r.rank == 0 ? r.other : r.comm, r.a);
     }},
    {"two communicators on unordered streams", "communicator-order",
     [](Rank& r) { r.split(), r.sum(r.x, r.y, r.comm, r.a), r.sum(r.x, r.z, r.other, r.b); }},
    {"two communicators on ordered streams", "none", [](Rank& r) {
       r.split(), r.sum(r.x, r.y, r.comm, r.a), r.order(r.a, r.b), r.sum(r.y, r.z, r.other, r.b);
       CHECK(r.get(r.z) == 200);
     }},
    {"one communicator on two streams", "none", [](Rank& r) {
       r.sum(r.x, r.y, r.comm, r.a), r.sum(r.x + 4, r.z, r.comm, r.rank == 0 ? r.b : r.a);
       CHECK(r.get(r.y) == 100 && r.get(r.z) == 108);
     }},
    {"a split with work pending", "split-pending", [](Rank& r) { r.sum(r.x, r.y, r.comm, r.a), r.split(); }},
    {"a destroyed communicator", "invalid-call", [](Rank& r) {
       r.split();
       cclgen_cpu_comm* const gone = r.other;
       r.other = nullptr;
       cclgen_cpu_comm_destroy(gone, HERE);
       r.sum(r.x, r.y, gone, r.a);
     }},
    {"two ranks on one device", "duplicate-device", [](Rank&) {}, 2, true, true},

    // Several host threads on a rank, and waits outside the device.
    {"workers in one order", "none", [](Rank& r) { run_workers(r, Fault::none); }},
    {"workers that nothing orders", "communicator-order", [](Rank& r) { run_workers(r, Fault::unordered); }},
    {"workers in opposite orders", "communicator-order", [](Rank& r) { run_workers(r, Fault::opposite); }},
    {"a worker returns early", "pending-work", [](Rank& r) { run_workers(r, Fault::no_wait); }},
    {"a thread waits for one that is slow to issue", "none", a_kernel_is_slow_to_issue},
    {"a rank is slow to leave a barrier", "none", a_rank_is_slow_to_leave_a_barrier},
    {"a rank ends without its collective", "deadlock", [](Rank& r) { if (r.rank == 0) r.sum(r.x, r.y, r.comm, r.a); }},

    // Events and streams.
    {"a recorded event orders", "none", [](Rank& r) { r.clear(r.y, r.a), r.order(r.a, r.b), r.clear(r.y, r.b); }},
    {"a never-recorded event orders nothing", "race", [](Rank& r) {
       r.clear(r.y, r.a), cclgen_cpu_stream_wait_event(r.b, r.event, HERE), r.clear(r.y, r.b);
     }},
    {"a wait does not see a later record", "race", [](Rank& r) {
       r.order(r.a, r.b), r.clear(r.y, r.a), cclgen_cpu_event_record(r.event, r.a, HERE), r.clear(r.y, r.b);
     }},
    {"the null stream orders blocking streams", "none",
     [](Rank& r) { r.clear(r.y, r.blocking), r.clear(r.y, nullptr), r.clear(r.y, r.blocking); }},
    {"the null stream does not order non-blocking streams", "race", [](Rank& r) {
       r.clear(r.y, nullptr), r.clear(r.y, r.a), cclgen_cpu_stream_synchronize(nullptr, HERE);
     }},
    {"three chunks over two buffers", "none", [](Rank& r) { chunks_over_two_buffers(r, true); }},
    {"a buffer is reused under its collective", "race", [](Rank& r) { chunks_over_two_buffers(r, false); }},

    // The driver that threads share.
    {"an allocation before a collective", "driver-stall", [](Rank& r) {
       if (r.rank == 1) allocate_and_free();
       r.sum(r.x, r.y, r.comm, r.a);
     }, 2, false, true},
    {"a free after a send", "driver-stall", [](Rank& r) { swap_with_peer(r), allocate_and_free(); }, 2, false, true},
    {"a free after a finished collective of all", "none", [](Rank& r) {
       r.sum(r.x, r.y, r.comm, r.a), r.finish(), allocate_and_free();
     }},
    {"threads meet around a send, and processes need not", "none", [](Rank& r) {
       allocate_and_free();
       if (threads) r.meet();
       swap_with_peer(r);
       if (threads) r.meet();
       allocate_and_free();
     }},
    {"a meeting that one rank skips", "deadlock", [](Rank& r) {
       if (r.rank == 0) r.sum(r.x, r.y, r.comm, r.a), r.meet();
     }, 2, false, true},
    {"aborts at once", "none", [](Rank& r) { abort_both(r, true); }, 2, false, true},
    {"aborts one by one", "abort-order", [](Rank& r) { abort_both(r, false); }, 2, false, true},
    {"an abort with a thread inside", "abort-in-call", abort_a_split, 2, false, true},

    // Memory that was never written.
    {"padding is gathered", "none", [](Rank& r) { gather_padded(r, 4); }},
    {"another rank's padding is a result", "unwritten", [](Rank& r) { gather_padded(r, 5); }},

    // Pointers.
    {"pinned memory in a collective", "none", [](Rank& r) {
       void* pinned;
       OK(cclgen_cpu_malloc_host(&pinned, kBytes, HERE));
       if (threads) r.meet();
       r.sum(r.x, static_cast<float*>(pinned), r.comm, r.a), r.finish();
       CHECK(static_cast<float*>(pinned)[1] == 102);
       OK(cclgen_cpu_free_host(pinned, HERE));
     }},
    {"another device's pointer in a collective", "wrong-device", [](Rank& r) {
       if (r.rank == 0) memory_of_rank_0 = r.x;
       r.sum(r.x, r.y, r.comm, r.a), r.finish();
       r.sum(memory_of_rank_0, r.y, r.comm, r.a);
     }, 2, false, true},

    // Arithmetic. Whatever the order of a ring, 256 + 1 in bf16 is 256, so some element loses a 1.
    {"bf16 sums round at every hop", "none", [](Rank& r) {
       constexpr uint16_t kOne = 0x3f80, k256 = 0x4380, k264 = 0x4384;
       uint16_t terms[8];
       for (int i = 0; i < 8; ++i) terms[i] = r.rank == i ? k256 : kOne;
       r.put(r.x, terms, sizeof terms);
       OK(cclgen_cpu_all_reduce(r.x, r.y, 8, CCLGEN_CPU_BF16, SUM, r.comm, r.a, HERE));
       uint16_t least = k264;
       for (int i = 0; i < 8; ++i) least = std::min(least, r.get(reinterpret_cast<uint16_t*>(r.y) + i));
       CHECK(least >= k256 && least < k264);
     }, 8},
    {"an integer average truncates toward zero", "none", [](Rank& r) {
       const int32_t term = r.rank == 0 ? -7 : 0;
       r.put(r.x, &term, sizeof term);
       OK(cclgen_cpu_all_reduce(r.x, r.y, 1, CCLGEN_CPU_I32, CCLGEN_CPU_AVG, r.comm, r.a, HERE));
       CHECK(r.get(reinterpret_cast<int32_t*>(r.y)) == -3);
     }},
};
