// What the 16-bit float types share: rounding and operators.
#pragma once

#include "kernel_atomics.h"
#include "vendor_math.h"

namespace cclgen_vendor {

// Rounds to odd, after which rounding to 16 bits gives what rounding x itself would.
inline float sticky_float(double x) {
  const float nearest = static_cast<float>(x);
  if (nearest == x || x != x) return nearest;
  return cclgen_cpu::float_of((cclgen_cpu::bits_of(nearest) - (::fabs(nearest) > ::fabs(x))) | 1);
}

template <class Number>
float before_rounding(Number x) {
  if constexpr (std::is_same_v<Number, float>) return x;
  return sticky_float(static_cast<double>(x));
}

// a * b + c, rounded to odd. The product of two 16-bit floats is exact in a double.
inline float sticky_fma(double a, double b, double c) {
  const double product = a * b, sum = product + c, share = sum - product;
  const double lost = (product - (sum - share)) + (c - share);
  const bool looks_exact = ::isfinite(sum) && lost != 0 && static_cast<float>(sum) == sum;
  return sticky_float(looks_exact ? ::nextafter(sum, lost * HUGE_VAL) : sum);
}

template <class T>
T from_bits(unsigned bits) {
  return __builtin_bit_cast(T, static_cast<uint16_t>(bits));
}

template <class T>
uint16_t to_bits(T x) {
  return __builtin_bit_cast(uint16_t, x);
}

// Rounds up if sign is positive, and down if it is negative.
template <class T>
T directed(float x, float sign) {
  const T nearest(x);
  const bool wrong_side = sign > 0 ? float(nearest) < x : float(nearest) > x;
  return wrong_side ? from_bits<T>(to_bits(nearest) + ((x > 0) == (sign > 0) ? 1 : -1)) : nearest;
}

template <class U>
using IfArithmetic = std::enable_if_t<std::is_arithmetic_v<U>, int>;

// f32 has over twice the digits of T, so computing in it and rounding again is exact.
template <class T>
struct ScalarOperators {
#define CCLGEN_ARITHMETIC(op)                                        \
  friend T operator op(T a, T b) { return T(float(a) op float(b)); } \
  friend T& operator op##=(T& a, T b) { return a = a op b; }         \
  CCLGEN_MIXED(op)
#define CCLGEN_COMPARISON(op)                                        \
  friend bool operator op(T a, T b) { return float(a) op float(b); } \
  CCLGEN_MIXED(op)
#define CCLGEN_MIXED(op)                  \
  template <class U, IfArithmetic<U> = 0> \
  friend auto operator op(T a, U b) {     \
    return float(a) op b;                 \
  }                                       \
  template <class U, IfArithmetic<U> = 0> \
  friend auto operator op(U a, T b) {     \
    return a op float(b);                 \
  }
  CCLGEN_ARITHMETIC(+)
  CCLGEN_ARITHMETIC(-)
  CCLGEN_ARITHMETIC(*)
  CCLGEN_ARITHMETIC(/)
  CCLGEN_COMPARISON(==)
  CCLGEN_COMPARISON(!=)
  CCLGEN_COMPARISON(<)
  CCLGEN_COMPARISON(<=)
  CCLGEN_COMPARISON(>)
  CCLGEN_COMPARISON(>=)
#undef CCLGEN_ARITHMETIC
#undef CCLGEN_COMPARISON
#undef CCLGEN_MIXED
  friend T operator+(T a) { return a; }
  friend T operator-(T a) { return from_bits<T>(to_bits(a) ^ 0x8000); }
  friend T& operator++(T& a) { return a += T(1.0f); }
  friend T& operator--(T& a) { return a -= T(1.0f); }
};

// A comparison of pairs holds if it does in both lanes.
template <class Pair>
struct PairOperators {
#define CCLGEN_ARITHMETIC(op)                                                  \
  friend Pair operator op(Pair a, Pair b) { return {a.x op b.x, a.y op b.y}; } \
  friend Pair& operator op##=(Pair& a, Pair b) { return a = a op b; }
#define CCLGEN_COMPARISON(op) \
  friend bool operator op(Pair a, Pair b) { return a.x op b.x && a.y op b.y; }
  CCLGEN_ARITHMETIC(+)
  CCLGEN_ARITHMETIC(-)
  CCLGEN_ARITHMETIC(*)
  CCLGEN_ARITHMETIC(/)
  CCLGEN_COMPARISON(==)
  CCLGEN_COMPARISON(!=)
  CCLGEN_COMPARISON(<)
  CCLGEN_COMPARISON(<=)
  CCLGEN_COMPARISON(>)
  CCLGEN_COMPARISON(>=)
#undef CCLGEN_ARITHMETIC
#undef CCLGEN_COMPARISON
  friend Pair operator-(Pair a) { return {-a.x, -a.y}; }
};

}  // namespace cclgen_vendor

// Defines the type T, its pair T2, and their raw forms. narrow and widen convert between float and the bits.
#define CCLGEN_FLOAT16_TYPES(T, narrow, widen)                                                            \
  struct T##_raw {                                                                                        \
    unsigned short x;                                                                                     \
  };                                                                                                      \
  struct alignas(4) T##2_raw { unsigned short x, y; };                                                    \
  struct T : cclgen_vendor::ScalarOperators<T> {                                                          \
    T() = default;                                                                                        \
    constexpr T(T##_raw raw) : __x(raw.x) {}                                                              \
    template <class U, cclgen_vendor::IfArithmetic<U> = 0>                                                \
    T(U x) : __x(narrow(cclgen_vendor::before_rounding(x))) {}                                            \
    template <class Other,                                                                                \
              std::enable_if_t<std::is_base_of_v<cclgen_vendor::ScalarOperators<Other>, Other>, int> = 0> \
    explicit T(Other x) : T(float(x)) {}                                                                  \
    operator float() const { return widen(__x); }                                                         \
    operator float() const volatile { return widen(__x); }                                                \
    operator T##_raw() const { return {__x}; }                                                            \
    unsigned short __x;                                                                                   \
  };                                                                                                      \
  struct alignas(4) T##2 : cclgen_vendor::PairOperators<T##2> {                                           \
    T##2() = default;                                                                                     \
    constexpr T##2(T x, T y) : x(x), y(y) {}                                                              \
    constexpr T##2(T##2_raw raw) : x(T##_raw{raw.x}), y(T##_raw{raw.y}) {}                                \
    operator T##2_raw() const { return {x.__x, y.__x}; }                                                  \
    T x, y;                                                                                               \
  };

// Defines the conversions that have name, which is half or bfloat16, in theirs.
#define CCLGEN_FLOAT16_CONVERSIONS(name, T)                                                      \
  inline float __##name##2float(T x) { return x; }                                               \
  inline T __float2##name(float x) { return x; }                                                 \
  inline T __float2##name##_rn(float x) { return x; }                                            \
  inline T __float2##name##_ru(float x) { return cclgen_vendor::directed<T>(x, 1); }             \
  inline T __float2##name##_rd(float x) { return cclgen_vendor::directed<T>(x, -1); }            \
  inline T __float2##name##_rz(float x) { return cclgen_vendor::directed<T>(x, -x); }            \
  inline T __double2##name(double x) { return x; }                                               \
  inline short __##name##_as_short(T x) { return static_cast<short>(x.__x); }                    \
  inline unsigned short __##name##_as_ushort(T x) { return x.__x; }                              \
  inline T __short_as_##name(short bits) { return cclgen_vendor::from_bits<T>(bits); }           \
  inline T __ushort_as_##name(unsigned short bits) { return cclgen_vendor::from_bits<T>(bits); } \
  inline T##2 make_##name##2(T x, T y) { return {x, y}; }                                        \
  inline T##2 __halves2##name##2(T x, T y) { return {x, y}; }                                    \
  inline T##2 __##name##2##name##2(T x) { return {x, x}; }                                       \
  inline T##2 __float2##name##2_rn(float x) { return {x, x}; }                                   \
  inline T##2 __floats2##name##2_rn(float x, float y) { return {x, y}; }                         \
  inline T##2 __float22##name##2_rn(float2 a) { return {a.x, a.y}; }                             \
  inline float2 __##name##22float2(T##2 a) { return make_float2(a.x, a.y); }                     \
  inline T __low2##name(T##2 a) { return a.x; }                                                  \
  inline T __high2##name(T##2 a) { return a.y; }                                                 \
  inline T##2 __low2##name##2(T##2 a) { return {a.x, a.x}; }                                     \
  inline T##2 __high2##name##2(T##2 a) { return {a.y, a.y}; }                                    \
  inline T##2 __lows2##name##2(T##2 a, T##2 b) { return {a.x, b.x}; }                            \
  inline T##2 __highs2##name##2(T##2 a, T##2 b) { return {a.y, b.y}; }                           \
  inline float __low2float(T##2 a) { return a.x; }                                               \
  inline float __high2float(T##2 a) { return a.y; }                                              \
  inline T##2 __lowhigh2highlow(T##2 a) { return {a.y, a.x}; }                                   \
  CCLGEN_INTEGER_CONVERSIONS(name, T)                                                            \
  CCLGEN_INTEGER_CONVERSION(name, T, short, short)                                               \
  CCLGEN_INTEGER_CONVERSION(name, T, ushort, unsigned short)
