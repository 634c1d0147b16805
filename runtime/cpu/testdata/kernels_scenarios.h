// The scenarios of kernels.cpp.
const Scenario scenarios[] = {
    {"a block reduction", "none", [] {
       run(sum_rows, 2, 256, data, pinned, 0);
       expect(std::count(pinned, pinned + 4, 255 * 128) == 4);
     }},
    {"no barrier before a shared read", "shared-race", [] { run(sum_rows, 4, 256, data, pinned, 1); }},
    {"no barrier before the next row", "shared-race", [] { run(sum_rows, 2, 256, data, pinned, 2); }},
    {"fresh memory is poisoned", "unwritten", [] {
       int* const fresh = allocate();
       run(copy, 4, 256, pinned, fresh);
       expect(std::count(pinned, pinned + kCount, -1) == kCount);
       API(Free)(fresh);
     }},
    {"each block's shared memory is poisoned", "unwritten", [] {
       run(fill, 1, 3, pinned, 0);
       run(swap_shared, 3, 1, pinned, 3);
       expect(std::count(pinned, pinned + 3, -1) == 3);
     }},
    {"atomics", "none", [] {
       pinned[0] = pinned[1] = 0;
       run(count, dim3(3, 2, 2), dim3(5, 4, 3), pinned);
       expect(pinned[0] == 720);
     }},
    {"more memory than there is", "none", [] {
       void* block = nullptr;
       expect(cclgen_cpu_malloc(&block, size_t{1} << 44, cclgen_cpu::Site{}) == CCLGEN_CPU_OUT_OF_MEMORY);
     }},

    {"past a shared array", "out-of-bounds", [] { run(swap_shared, 1, 1, pinned, 4); }},
    {"a write past the end", "out-of-bounds", [] { run(fill, 4, 256, data + 1, 0); }},
    {"a read before the start", "out-of-bounds", [] { run(copy, 1, 1, pinned, data - 1); }},
    {"a wrapped index", "out-of-bounds", [] { run(fill, 1, 1, data - (1ll << 31), 0); }},
    {"a null pointer", "out-of-bounds", [] { run(fill, 1, 1, nullptr, 0); }},
    {"a pack past the end", "out-of-bounds", [] { run(copy_pack, 1, 1, pinned, data + kCount); }},
    {"memcpy past the end", "out-of-bounds", [] { run(copy_bytes, 1, 1, pinned, data + 1, 4 * kCount); }},
    {"memset past the end", "out-of-bounds", [] { run(clear, 1, 1, data + kCount - 8); }},
    {"a host write past pinned memory", "out-of-bounds", [] { pinned[kCount] = 0; }},
    {"a misaligned pack load", "misaligned", [] { run(copy_pack, 1, 1, pinned, data + 2); }},
    {"a misaligned pack store", "misaligned", [] { run(copy_pack, 1, 1, pinned + 1, data); }},
    {"a misaligned atomic", "misaligned", [] { run(count, 1, 1, data + 1); }},
    {"freed memory", "use-after-free", [] {
       API(Free)(data);
       run(fill, 1, 1, data, 0);
     }},
    {"freed twice", "bad-free", [] { API(Free)(data); }},
    {"freed from the middle", "bad-free", [] { API(Free)(data + 64); }},
    {"pinned memory freed as device memory", "bad-free", [] { API(Free)(pinned); }},
    {"another device's memory", "wrong-device", [] {
       API(SetDevice)(1);
       int* const theirs = allocate();
       API(SetDevice)(0);
       run(fill, 1, 1, theirs, 0);
     }},
    {"the host's heap", "pageable-pointer", [] { run(copy, 1, 1, data, std::vector<int>(1).data()); }},
    {"the host writes device memory", "host-touches-device", [] { data[3] = 0; }},
    {"the library copies device memory", "host-touches-device",
     [] { std::copy(data, data + kCount, pinned); }},

    {"a thread leaves before a barrier", "divergent-barrier", [] { run(leave_early, 1, 128); }},
    {"two barriers", "divergent-barrier", [] { run(two_barriers, 1, 128); }},
    {"lanes take many turns to reach a shuffle", "none", [] {
       run(fill, 1, 128, pinned, 0);
       run(add_up, 2, 64, pinned, data, 300);
       for (int i = 0; i < 128; ++i) expect(pinned[i] == 300 + (i ^ 1));
     }},
    {"rows of a warp diverge", "none", [] {
       run(uneven_rows, 1, dim3(8, 4), pinned);
       expect(pinned[2] == 2 && pinned[8 + 2] == 5 && pinned[24 + 2] == 20);
     }},
    {"a shuffle reads an absent lane", "bad-shuffle", [] { run(shuffle_below, 1, 32, 8, 0xff, 8, 32); }},
    {"a mask names an absent lane", ONLY_CUDA("bad-shuffle"), [] { run(shuffle_below, 1, 32, 8, ~0u, 1, 8); }},
    {"a mask lacks its own lane", ONLY_CUDA("bad-shuffle"), [] { run(shuffle_below, 1, 32, 8, 0xf, 1, 8); }},
    {"a shuffle 64 wide", ONLY_CUDA("bad-shuffle"), [] { run(shuffle_below, 1, 64, 64, ~0u, 1, 64); }},

    {"threads write one word", "kernel-race", [] { run(write_first, 1, 2, data); }},
    {"blocks write one word", "kernel-race", [] { run(write_first, 2, 1, data); }},
    {"the first reader writes", "kernel-race", [] { run(read_then_write, 1, 2, data, 0); }},
    {"the second reader writes", "kernel-race", [] { run(read_then_write, 1, 2, data, 1); }},
    {"a shift in place", "kernel-race", [] { run(copy, 1, 64, data, data + 1); }},
    {"a reversal in place", "kernel-race", [] { run(reverse, 1, 128, data, false); }},
    {"a reversal with a barrier", "none", [] { run(reverse, 1, 128, data, true); }},
    {"threads update the bytes of one word", "none", [] { run(double_bytes, 3, 7, (char*)data); }},

    {"an empty grid", "launch-limits", [] { run(nothing, 0, 1); }},
    {"a tall grid", "launch-limits", [] { run(nothing, dim3(1, 65536), 1); }},
    {"a large block", "launch-limits", [] { run(nothing, 1, dim3(64, 32)); }},
    {"a deep block", ONLY_CUDA("launch-limits"), [] { run(nothing, 1, dim3(1, 1, 128)); }},
#ifdef HIP_DIALECT
    {"2^32 threads along an axis", "launch-limits", [] { run(nothing, 1 << 22, 1024); }},
#endif
};
