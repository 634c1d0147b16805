// The maths that kernels have beyond the C library's. The fast forms go wrong where a GPU's do. Elsewhere
// they are as exact as the plain ones, which is within a few units in the last place of a GPU's.
#pragma once

#include <math.h>

#include "vendor_types.h"

namespace cclgen_vendor {

template <class A, class B>
using Common = std::enable_if_t<(std::is_arithmetic_v<A> || std::is_enum_v<A>)&&(std::is_arithmetic_v<B> ||
                                                                                 std::is_enum_v<B>),
                                decltype(std::declval<A>() + std::declval<B>())>;

// A GPU clamps where C++ leaves the result undefined. x is a whole number or NaN.
template <class Integer>
Integer saturated(double x) {
  constexpr Integer most = static_cast<std::make_unsigned_t<Integer>>(-1) >> std::is_signed_v<Integer>;
  constexpr Integer least = std::is_signed_v<Integer> ? -most - 1 : 0;
  return x != x ? 0 : x >= static_cast<double>(most) ? most : x <= least ? least : static_cast<Integer>(x);
}

// Keeps the compiler from fusing a product into the next sum.
template <class T>
T rounded(T x) {
  __asm__("" : "+m"(x));
  return x;
}

}  // namespace cclgen_vendor

template <class T>
auto cclgen_inverse_sqrt(T x) {
  return 1 / ::sqrt(x);
}
inline float cclgen_inverse_sqrtf(float x) { return static_cast<float>(1 / ::sqrt(double{x})); }
inline float cclgen_sin_pi(float x) {
  return x == ::truncf(x) ? 0 * x : static_cast<float>(::sin(M_PI * ::fmod(x, 2.0)));
}
inline float cclgen_cos_pi(float x) {
  return ::fmodf(::fabsf(x), 1) == 0.5f ? 0 : static_cast<float>(::cos(M_PI * ::fmod(x, 2.0)));
}
inline float cclgen_ten_to(float x) { return ::powf(10, x); }
// The hardware takes an angle in turns, as an f32, so a large one loses its fraction.
inline double cclgen_fast_angle(float x) { return cclgen_vendor::rounded(x * float(M_1_PI / 2)) * (2 * M_PI); }
inline float cclgen_fast_sin(float x) { return static_cast<float>(::sin(cclgen_fast_angle(x))); }
inline float cclgen_fast_cos(float x) { return static_cast<float>(::cos(cclgen_fast_angle(x))); }
inline float cclgen_fast_tan(float x) { return cclgen_fast_sin(x) / cclgen_fast_cos(x); }
inline void cclgen_sin_and_cos(float x, float* sine, float* cosine) {
  *sine = cclgen_fast_sin(x), *cosine = cclgen_fast_cos(x);
}
// CUDA's goes through the logarithm of x, so a negative x has no power.
inline float cclgen_fast_power(float x, float y) { return !cclgen_vendor::is_hip && x < 0 ? NAN : ::powf(x, y); }

// Macros, because some versions of the C library declare these names.
#define rsqrt cclgen_inverse_sqrt
#define rsqrtf cclgen_inverse_sqrtf
#define sinpif cclgen_sin_pi
#define cospif cclgen_cos_pi
#define __exp10f cclgen_ten_to
#define __sincosf cclgen_sin_and_cos
#define __expf expf
#define __logf logf
#define __log2f log2f
#define __log10f log10f
#define __powf cclgen_fast_power
#define __sinf cclgen_fast_sin
#define __cosf cclgen_fast_cos
#define __tanf cclgen_fast_tan
#define __tanhf tanhf

// Of a NaN and a number, these give the number.
template <class A, class B, class T = cclgen_vendor::Common<A, B>>
constexpr T min(A a, B b) {
  return T(b) < T(a) || a != a ? T(b) : T(a);
}

template <class A, class B, class T = cclgen_vendor::Common<A, B>>
constexpr T max(A a, B b) {
  return T(b) > T(a) || a != a ? T(b) : T(a);
}

inline unsigned umin(unsigned a, unsigned b) { return min(a, b); }
inline unsigned umax(unsigned a, unsigned b) { return max(a, b); }
inline long long llmin(long long a, long long b) { return min(a, b); }
inline long long llmax(long long a, long long b) { return max(a, b); }
inline unsigned long long ullmin(unsigned long long a, unsigned long long b) { return min(a, b); }
inline unsigned long long ullmax(unsigned long long a, unsigned long long b) { return max(a, b); }

inline float fdividef(float a, float b) { return a / b; }
// CUDA's multiplies by the reciprocal, which is flushed to zero.
inline float __fdividef(float a, float b) {
  return !cclgen_vendor::is_hip && ::fabsf(b) > 0x1p126f ? a * ::copysignf(0, b) : a / b;
}
inline float __saturatef(float x) { return min(max(x, 0.0f), 1.0f); }
inline float __frsqrt_rn(float x) { return rsqrtf(x); }
inline float __fmaf_rn(float a, float b, float c) { return fmaf(a, b, c); }
inline double __fma_rn(double a, double b, double c) { return fma(a, b, c); }
inline double normcdf(double x) { return 0.5 * erfc(-x * M_SQRT1_2); }
inline float normcdff(float x) { return static_cast<float>(normcdf(x)); }

#define CCLGEN_NEAREST_ARITHMETIC(letter, T)                                      \
  inline T __##letter##add_rn(T a, T b) { return a + b; }                         \
  inline T __##letter##sub_rn(T a, T b) { return a - b; }                         \
  inline T __##letter##mul_rn(T a, T b) { return cclgen_vendor::rounded(a * b); } \
  inline T __##letter##div_rn(T a, T b) { return a / b; }                         \
  inline T __##letter##rcp_rn(T x) { return 1 / x; }                              \
  inline T __##letter##sqrt_rn(T x) { return sqrt(x); }
CCLGEN_NEAREST_ARITHMETIC(f, float)
CCLGEN_NEAREST_ARITHMETIC(d, double)
#undef CCLGEN_NEAREST_ARITHMETIC

#define CCLGEN_INTEGER_CONVERSION(name, T, integer, Integer)    \
  inline Integer __##name##2##integer##_rn(T x) {               \
    return cclgen_vendor::saturated<Integer>(rint(double(x)));  \
  }                                                             \
  inline Integer __##name##2##integer##_rz(T x) {               \
    return cclgen_vendor::saturated<Integer>(trunc(double(x))); \
  }                                                             \
  inline Integer __##name##2##integer##_ru(T x) {               \
    return cclgen_vendor::saturated<Integer>(ceil(double(x)));  \
  }                                                             \
  inline Integer __##name##2##integer##_rd(T x) {               \
    return cclgen_vendor::saturated<Integer>(floor(double(x))); \
  }                                                             \
  inline T __##integer##2##name##_rn(Integer x) { return static_cast<T>(x); }
#define CCLGEN_INTEGER_CONVERSIONS(name, T)          \
  CCLGEN_INTEGER_CONVERSION(name, T, int, int)       \
  CCLGEN_INTEGER_CONVERSION(name, T, uint, unsigned) \
  CCLGEN_INTEGER_CONVERSION(name, T, ll, long long)  \
  CCLGEN_INTEGER_CONVERSION(name, T, ull, unsigned long long)
CCLGEN_INTEGER_CONVERSIONS(float, float)
CCLGEN_INTEGER_CONVERSIONS(double, double)

inline float __double2float_rn(double x) { return static_cast<float>(x); }

#define CCLGEN_BIT_CAST(name, To, From) \
  inline To name(From x) { return __builtin_bit_cast(To, x); }
CCLGEN_BIT_CAST(__float_as_int, int, float)
CCLGEN_BIT_CAST(__float_as_uint, unsigned, float)
CCLGEN_BIT_CAST(__int_as_float, float, int)
CCLGEN_BIT_CAST(__uint_as_float, float, unsigned)
CCLGEN_BIT_CAST(__double_as_longlong, long long, double)
CCLGEN_BIT_CAST(__longlong_as_double, double, long long)
#undef CCLGEN_BIT_CAST

inline int __double2hiint(double x) { return static_cast<int>(__double_as_longlong(x) >> 32); }
inline int __double2loint(double x) { return static_cast<int>(__double_as_longlong(x)); }
inline double __hiloint2double(unsigned high, unsigned low) {
  return __longlong_as_double(uint64_t{high} << 32 | low);
}
