// Atomic updates, and loads and stores with cache hints.
#pragma once

#include <type_traits>

#include "kernel_base.h"

extern "C" void cclgen_check_atomic(void* at, size_t bytes);
extern "C" void cclgen_check_block_scope(void* at);

namespace cclgen_kernel {

template <size_t bytes>
using Word = std::conditional_t<bytes == 2, uint16_t, std::conditional_t<bytes == 4, uint32_t, uint64_t>>;

template <class Bits>
CCLGEN_UNSEEN Bits peek(const Bits* at) {
  return *at;
}

template <class Bits>
CCLGEN_UNSEEN void poke(Bits* at, Bits value) {
  *at = value;
}

// No other thread of the device runs meanwhile, so the update is a plain one.
template <class T, class Update>
CCLGEN_CPU_INLINE T update_unseen(T* at, Update update) {
  using Bits = Word<sizeof(T)>;
  static_assert(sizeof(T) == sizeof(Bits), "an atomic update takes 2, 4 or 8 bytes");
  const Bits before = peek(reinterpret_cast<Bits*>(at));
  T old;
  __builtin_memcpy(static_cast<void*>(&old), &before, sizeof old);
  const Bits after = cclgen_cpu::bit_cast<Bits>(T(update(old)));
  poke(reinterpret_cast<Bits*>(at), after);
  if (after == before) cclgen_cpu_spin();
  return old;
}

// Replaces *at by update(*at), and returns what it was. The half types' atomics use this too.
template <class T, class Update>
CCLGEN_CPU_INLINE T atomic(T* at, Update update) {
#ifdef CCLGEN_CHECK
  cclgen_check_atomic(at, sizeof *at);
#endif
  return update_unseen(at, update);
}

template <class T>
CCLGEN_CPU_INLINE T compare_and_swap(T* at, T expected, T value) {
#ifdef CCLGEN_CHECK
  cclgen_check_compare_and_swap(at, sizeof *at);
#endif
  using cclgen_cpu::bit_cast;
  using Bits = Word<sizeof(T)>;
  return update_unseen(at,
                       [=](T old) { return bit_cast<Bits>(old) == bit_cast<Bits>(expected) ? value : old; });
}

template <class T>
CCLGEN_CPU_INLINE T* within_block(T* at) {
#ifdef CCLGEN_CHECK
  cclgen_check_block_scope(at);
#endif
  return at;
}

}  // namespace cclgen_kernel

// Each takes the types that its vendor has it for, so that what would not build there does not build here.
#define CCLGEN_SCOPES(define, name, ...)                                                           \
  define(name, at, __VA_ARGS__) define(name##_block, cclgen_kernel::within_block(at), __VA_ARGS__) \
      define(name##_system, at, __VA_ARGS__)
#define CCLGEN_UPDATE(name, place, T, updated)                                            \
  CCLGEN_CPU_INLINE T name(T* at, T value) {                                              \
    return cclgen_kernel::atomic(place, [=]([[maybe_unused]] T old) { return updated; }); \
  }
#define CCLGEN_SWAP(name, place, T)                                 \
  CCLGEN_CPU_INLINE T name(T* at, T expected, T value) {            \
    return cclgen_kernel::compare_and_swap(place, expected, value); \
  }
#define CCLGEN_ATOMIC(name, T, updated) CCLGEN_SCOPES(CCLGEN_UPDATE, name, T, updated)

#define CCLGEN_SUM(T, Wrapping) CCLGEN_ATOMIC(atomicAdd, T, Wrapping(old) + Wrapping(value))
#define CCLGEN_DIFFERENCE(T, Wrapping) CCLGEN_ATOMIC(atomicSub, T, Wrapping(old) - Wrapping(value))
#define CCLGEN_EXTREMES(T)                               \
  CCLGEN_ATOMIC(atomicMin, T, value < old ? value : old) \
  CCLGEN_ATOMIC(atomicMax, T, old < value ? value : old)
#define CCLGEN_BITWISE(T)                    \
  CCLGEN_ATOMIC(atomicAnd, T, (old & value)) \
  CCLGEN_ATOMIC(atomicOr, T, old | value) CCLGEN_ATOMIC(atomicXor, T, old ^ value)
#define CCLGEN_INTEGER(T)                                                  \
  CCLGEN_SUM(T, std::make_unsigned_t<T>)                                   \
  CCLGEN_EXTREMES(T) CCLGEN_BITWISE(T) CCLGEN_ATOMIC(atomicExch, T, value) \
      CCLGEN_SCOPES(CCLGEN_SWAP, atomicCAS, T)

// clang-format off
CCLGEN_INTEGER(int) CCLGEN_DIFFERENCE(int, unsigned)
CCLGEN_INTEGER(unsigned) CCLGEN_DIFFERENCE(unsigned, unsigned)
CCLGEN_INTEGER(unsigned long long)
CCLGEN_EXTREMES(long long) CCLGEN_BITWISE(long long)
CCLGEN_SUM(float, float) CCLGEN_ATOMIC(atomicExch, float, value)
CCLGEN_SUM(double, double)
CCLGEN_SWAP(atomicCAS, at, unsigned short)
CCLGEN_ATOMIC(atomicInc, unsigned, old >= value ? 0 : old + 1)
CCLGEN_ATOMIC(atomicDec, unsigned, old == 0 || old > value ? value : old - 1)
#ifdef CCLGEN_HANDWRITTEN_HIP
CCLGEN_INTEGER(unsigned long) CCLGEN_DIFFERENCE(unsigned long, uint64_t)
CCLGEN_DIFFERENCE(unsigned long long, uint64_t)
CCLGEN_DIFFERENCE(float, float) CCLGEN_EXTREMES(float) CCLGEN_SCOPES(CCLGEN_SWAP, atomicCAS, float)
CCLGEN_DIFFERENCE(double, double) CCLGEN_EXTREMES(double) CCLGEN_SCOPES(CCLGEN_SWAP, atomicCAS, double)
CCLGEN_ATOMIC(atomicExch, double, value)
CCLGEN_UPDATE(unsafeAtomicAdd, at, float, old + value) CCLGEN_UPDATE(unsafeAtomicAdd, at, double, old + value)
CCLGEN_UPDATE(safeAtomicAdd, at, float, old + value) CCLGEN_UPDATE(safeAtomicAdd, at, double, old + value)
CCLGEN_UPDATE(atomicAddNoRet, at, float, old + value)
#endif
// clang-format on

#define CCLGEN_LOAD(name)                   \
  template <class T>                        \
  CCLGEN_CPU_INLINE T name(const T* from) { \
    return *from;                           \
  }
#define CCLGEN_STORE(name)                                              \
  template <class T>                                                    \
  CCLGEN_CPU_INLINE void name(T* to, cclgen_kernel::Exactly<T> value) { \
    *to = value;                                                        \
  }

    // clang-format off
CCLGEN_LOAD(__ldg) CCLGEN_LOAD(__ldca) CCLGEN_LOAD(__ldcg) CCLGEN_LOAD(__ldcs) CCLGEN_LOAD(__ldlu) CCLGEN_LOAD(__ldcv)
CCLGEN_STORE(__stwb) CCLGEN_STORE(__stcg) CCLGEN_STORE(__stcs) CCLGEN_STORE(__stwt)
// clang-format on

#if defined(CCLGEN_HANDWRITTEN_HIP) && !defined(__clang__)
                CCLGEN_LOAD(__builtin_nontemporal_load) template <class T>
                CCLGEN_CPU_INLINE void __builtin_nontemporal_store(cclgen_kernel::Exactly<T> value, T* to) {
  *to = value;
}
#endif
