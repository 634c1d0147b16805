// Shuffles, votes and the other operations of a warp.
#pragma once

#include <type_traits>

#include "kernel_base.h"

namespace cclgen_kernel {

using Lanes = CCLGEN_BY_VENDOR(unsigned, unsigned long long);

#ifdef CCLGEN_HANDWRITTEN_HIP
struct Mask {
  template <class T>
  Mask(T lanes) : lanes(lanes) {
    static_assert(std::is_integral_v<T> && sizeof(T) == 8, "in HIP a warp's mask must be a 64-bit integer");
  }
  Lanes lanes;
};
#else
struct Mask {
  Mask(Lanes lanes) : lanes(lanes) {}
  Lanes lanes;
};
#endif

CCLGEN_CPU_INLINE unsigned lane() { return thread_number() % warpSize; }

CCLGEN_CPU_INLINE Lanes named(Mask mask, Site site) {
  if (!(mask.lanes >> lane() & 1)) {
    cclgen_cpu_kernel_fault("bad-shuffle", "a lane is not in the mask of its own shuffle, vote or __syncwarp",
                            site);
  }
  return mask.lanes;
}

CCLGEN_CPU_INLINE cclgen_cpu_exchange vote(Lanes mask, bool yes, Site site) {
  cclgen_cpu_exchange exchange{mask, lane(), false, yes, 0, 0, 0};
  cclgen_cpu_warp_meet(&exchange, site);
  return exchange;
}

enum class Shuffle { index, up, down, butterfly };

// A lane that is sent outside its group of `width` lanes reads its own value.
CCLGEN_CPU_INLINE unsigned source_of(Shuffle kind, unsigned operand, int width, Site site) {
  if (width < 1 || width > warpSize || (width & (width - 1)) != 0) {
    cclgen_cpu_kernel_fault("bad-shuffle", "a shuffle's width must be a power of two up to warpSize", site);
  }
  const unsigned own = lane(), first = own & -width, last = first + width - 1;
  switch (kind) {
    case Shuffle::index: return first + operand % width;
    case Shuffle::up: return operand <= own - first ? own - operand : own;
    case Shuffle::down: return operand <= last - own ? own + operand : own;
    default: return (own ^ operand) <= last ? own ^ operand : own;
  }
}

// The vendors' overloads promote narrow integers.
template <class T>
using Shuffled = std::conditional_t<std::is_integral_v<T> && sizeof(T) < sizeof(int), int, T>;

// Scans and reductions over part of a warp shift in absent lanes' values, and leave them unused.
template <class T>
CCLGEN_CPU_INLINE T shuffle(Shuffle kind, Lanes mask, T value, unsigned operand, int width, Site site) {
  static_assert(sizeof(T) <= sizeof(uint64_t), "a shuffle moves at most 8 bytes");
  const bool shifts = kind == Shuffle::up || kind == Shuffle::down;
  cclgen_cpu_exchange exchange{mask, source_of(kind, operand, width, site), shifts, 0, 0, 0, 0};
  __builtin_memcpy(&exchange.value, &value, sizeof value);
  cclgen_cpu_warp_meet(&exchange, site);
  __builtin_memcpy(static_cast<void*>(&value), &exchange.result, sizeof value);
  return value;
}

// Calls visit(lane, its value) for each lane that takes part.
template <class T, class Visit>
CCLGEN_CPU_INLINE void each_lane(Lanes mask, T value, Site site, Visit visit) {
  const Lanes group = vote(mask, false, site).group;
  for (Lanes left = group; left; left &= left - 1) {
    const unsigned other = __builtin_ctzll(left);
    visit(other, shuffle(Shuffle::index, group, value, other, warpSize, site));
  }
}

template <class T>
CCLGEN_CPU_INLINE Lanes match(Lanes mask, T value, Site site) {
  Lanes equal = 0;
  each_lane(mask, value, site, [&](unsigned other, T theirs) {
    equal |= Lanes(__builtin_memcmp(&theirs, &value, sizeof value) == 0) << other;
  });
  return equal;
}

}  // namespace cclgen_kernel

#define CCLGEN_SHUFFLE_SYNC(name, kind)                                                         \
  template <class T>                                                                            \
  CCLGEN_CPU_INLINE auto name##_sync(cclgen_kernel::Mask mask, T value, unsigned operand,       \
                                     int width = warpSize, cclgen_cpu::Site site = {}) {        \
    using namespace cclgen_kernel;                                                              \
    return shuffle<Shuffled<T>>(Shuffle::kind, named(mask, site), value, operand, width, site); \
  }
#ifdef CCLGEN_HANDWRITTEN_HIP
#define CCLGEN_SHUFFLE(name, kind)                                                                           \
  CCLGEN_SHUFFLE_SYNC(name, kind)                                                                            \
  template <class T>                                                                                         \
  CCLGEN_CPU_INLINE auto name(T value, unsigned operand, int width = warpSize, cclgen_cpu::Site site = {}) { \
    using namespace cclgen_kernel;                                                                           \
    return shuffle<Shuffled<T>>(Shuffle::kind, 0, value, operand, width, site);                              \
  }
#else
#define CCLGEN_SHUFFLE CCLGEN_SHUFFLE_SYNC
#endif
CCLGEN_SHUFFLE(__shfl, index)
CCLGEN_SHUFFLE(__shfl_up, up)
CCLGEN_SHUFFLE(__shfl_down, down)
CCLGEN_SHUFFLE(__shfl_xor, butterfly)
#undef CCLGEN_SHUFFLE
#undef CCLGEN_SHUFFLE_SYNC

CCLGEN_CPU_INLINE cclgen_kernel::Lanes __activemask(cclgen_cpu::Site site = {}) {
  return cclgen_kernel::vote(0, false, site).group;
}

CCLGEN_CPU_INLINE cclgen_kernel::Lanes __ballot_sync(cclgen_kernel::Mask mask, int yes,
                                                     cclgen_cpu::Site site = {}) {
  return cclgen_kernel::vote(cclgen_kernel::named(mask, site), yes, site).ballot;
}
CCLGEN_CPU_INLINE int __any_sync(cclgen_kernel::Mask mask, int yes, cclgen_cpu::Site site = {}) {
  return __ballot_sync(mask, yes, site) != 0;
}
CCLGEN_CPU_INLINE int __all_sync(cclgen_kernel::Mask mask, int yes, cclgen_cpu::Site site = {}) {
  return __ballot_sync(mask, !yes, site) == 0;
}
CCLGEN_CPU_INLINE void __syncwarp(cclgen_kernel::Mask mask = ~cclgen_kernel::Lanes{0},
                                  cclgen_cpu::Site site = {}) {
  __ballot_sync(mask, 0, site);
}

template <class T>
CCLGEN_CPU_INLINE cclgen_kernel::Lanes __match_any_sync(cclgen_kernel::Mask mask, T value,
                                                        cclgen_cpu::Site site = {}) {
  return cclgen_kernel::match(cclgen_kernel::named(mask, site), value, site);
}

template <class T>
CCLGEN_CPU_INLINE cclgen_kernel::Lanes __match_all_sync(cclgen_kernel::Mask mask, T value, int* all,
                                                        cclgen_cpu::Site site = {}) {
  const cclgen_kernel::Lanes equal = __match_any_sync(mask, value, site);
  *all = equal == __ballot_sync(mask, 1, site);
  return *all ? mask.lanes : 0;
}

#define CCLGEN_REDUCE(name, combined)                                                            \
  template <class T>                                                                             \
  CCLGEN_CPU_INLINE T __reduce_##name##_sync(cclgen_kernel::Mask mask, T value,                  \
                                             cclgen_cpu::Site site = {}) {                       \
    static_assert(cclgen_vendor::is_hip || std::is_integral_v<T>, "CUDA reduces only integers"); \
    T a{};                                                                                       \
    bool first = true;                                                                           \
    cclgen_kernel::each_lane(cclgen_kernel::named(mask, site), value, site, [&](unsigned, T b) { \
      a = first ? b : combined;                                                                  \
      first = false;                                                                             \
    });                                                                                          \
    return a;                                                                                    \
  }
CCLGEN_REDUCE(add, a + b)
CCLGEN_REDUCE(min, (b < a ? b : a))
CCLGEN_REDUCE(max, (a < b ? b : a))
CCLGEN_REDUCE(and, (a & b))
CCLGEN_REDUCE(or, a | b)
CCLGEN_REDUCE(xor, a ^ b)
#undef CCLGEN_REDUCE

#ifdef CCLGEN_HANDWRITTEN_HIP
CCLGEN_CPU_INLINE unsigned __lane_id() { return cclgen_kernel::lane(); }
CCLGEN_CPU_INLINE unsigned long long __ballot(int yes, cclgen_cpu::Site site = {}) {
  return cclgen_kernel::vote(0, yes, site).ballot;
}
CCLGEN_CPU_INLINE int __any(int yes, cclgen_cpu::Site site = {}) { return __ballot(yes, site) != 0; }
CCLGEN_CPU_INLINE int __all(int yes, cclgen_cpu::Site site = {}) { return __ballot(!yes, site) == 0; }
CCLGEN_CPU_INLINE void __builtin_amdgcn_wave_barrier(cclgen_cpu::Site site = {}) { __ballot(0, site); }
#endif
