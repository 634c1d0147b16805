// The vector types. CUDA's are plain structs; HIP's have constructors and operators.
#pragma once

#include <stddef.h>

#include <type_traits>

namespace cclgen_vendor {

template <class T, int N>
constexpr size_t vector_alignment = N == 3                          ? sizeof(T)
                                    : !is_hip && N * sizeof(T) > 16 ? 16
                                                                    : N * sizeof(T);

}  // namespace cclgen_vendor

#ifdef CCLGEN_HANDWRITTEN_HIP

namespace cclgen_vendor {

template <class T, int N>
struct Lanes;
template <class T>
struct Lanes<T, 1> {
  T x;
};
template <class T>
struct Lanes<T, 2> {
  T x, y;
};
template <class T>
struct Lanes<T, 3> {
  T x, y, z;
};
template <class T>
struct Lanes<T, 4> {
  T x, y, z, w;
};

template <class U>
using IfNumber = std::enable_if_t<std::is_arithmetic_v<U>, int>;

}  // namespace cclgen_vendor

template <class T, unsigned N>
struct alignas(cclgen_vendor::vector_alignment<T, N>) HIP_vector_type : cclgen_vendor::Lanes<T, N> {
  using value_type = T;

  HIP_vector_type() = default;
  template <class... U, std::enable_if_t<(N > 1 && sizeof...(U) == N), int> = 0>
  constexpr HIP_vector_type(U... lanes) : cclgen_vendor::Lanes<T, N>{static_cast<T>(lanes)...} {}
  template <class U, cclgen_vendor::IfNumber<U> = 0>
  explicit HIP_vector_type(U all) {
    for (unsigned i = 0; i < N; ++i) (*this)[i] = static_cast<T>(all);
  }

  T& operator[](size_t lane) { return reinterpret_cast<T*>(this)[lane]; }
  const T& operator[](size_t lane) const { return reinterpret_cast<const T*>(this)[lane]; }
};

#define CCLGEN_VECTOR_OPERATOR(op)                                                           \
  template <class T, unsigned N>                                                             \
  HIP_vector_type<T, N>& operator op##=(HIP_vector_type<T, N>& a, HIP_vector_type<T, N> b) { \
    for (unsigned i = 0; i < N; ++i) a[i] op## = b[i];                                       \
    return a;                                                                                \
  }                                                                                          \
  template <class T, unsigned N, class U, cclgen_vendor::IfNumber<U> = 0>                    \
  HIP_vector_type<T, N>& operator op##=(HIP_vector_type<T, N>& a, U b) {                     \
    return a op## = HIP_vector_type<T, N>(b);                                                \
  }                                                                                          \
  template <class T, unsigned N>                                                             \
  HIP_vector_type<T, N> operator op(HIP_vector_type<T, N> a, HIP_vector_type<T, N> b) {      \
    for (unsigned i = 0; i < N; ++i) a[i] op## = b[i];                                       \
    return a;                                                                                \
  }                                                                                          \
  template <class T, unsigned N, class U, cclgen_vendor::IfNumber<U> = 0>                    \
  HIP_vector_type<T, N> operator op(HIP_vector_type<T, N> a, U b) {                          \
    return a op HIP_vector_type<T, N>(b);                                                    \
  }                                                                                          \
  template <class T, unsigned N, class U, cclgen_vendor::IfNumber<U> = 0>                    \
  HIP_vector_type<T, N> operator op(U a, HIP_vector_type<T, N> b) {                          \
    return HIP_vector_type<T, N>(a) op b;                                                    \
  }

CCLGEN_VECTOR_OPERATOR(+)
CCLGEN_VECTOR_OPERATOR(-)
CCLGEN_VECTOR_OPERATOR(*)
CCLGEN_VECTOR_OPERATOR(/)
CCLGEN_VECTOR_OPERATOR(%)
CCLGEN_VECTOR_OPERATOR(&)
CCLGEN_VECTOR_OPERATOR(|)
CCLGEN_VECTOR_OPERATOR(^)
CCLGEN_VECTOR_OPERATOR(<<)
CCLGEN_VECTOR_OPERATOR(>>)
#undef CCLGEN_VECTOR_OPERATOR

template <class T, unsigned N>
HIP_vector_type<T, N> operator-(HIP_vector_type<T, N> a) {
  for (unsigned i = 0; i < N; ++i) a[i] = -a[i];
  return a;
}

template <class T, unsigned N>
bool operator==(HIP_vector_type<T, N> a, HIP_vector_type<T, N> b) {
  bool equal = true;
  for (unsigned i = 0; i < N; ++i) equal &= a[i] == b[i];
  return equal;
}

template <class T, unsigned N>
bool operator!=(HIP_vector_type<T, N> a, HIP_vector_type<T, N> b) {
  return !(a == b);
}

#define CCLGEN_VECTOR(name, T, N, ...) using name##N = HIP_vector_type<T, N>;

#else

#define CCLGEN_VECTOR(name, T, N, ...)                            \
  struct alignas(cclgen_vendor::vector_alignment<T, N>) name##N { \
    T __VA_ARGS__;                                                \
  };

#endif

#define CCLGEN_VECTORS(name, T)                                         \
  CCLGEN_VECTOR(name, T, 1, x)                                          \
  CCLGEN_VECTOR(name, T, 2, x, y)                                       \
  CCLGEN_VECTOR(name, T, 3, x, y, z)                                    \
  CCLGEN_VECTOR(name, T, 4, x, y, z, w)                                 \
  inline name##1 make_##name##1(T x) { return name##1 {x}; }            \
  constexpr name##2 make_##name##2(T x, T y) { return {x, y}; }         \
  constexpr name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; } \
  constexpr name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }

CCLGEN_VECTORS(char, signed char)
CCLGEN_VECTORS(uchar, unsigned char)
CCLGEN_VECTORS(short, short)
CCLGEN_VECTORS(ushort, unsigned short)
CCLGEN_VECTORS(int, int)
CCLGEN_VECTORS(uint, unsigned)
CCLGEN_VECTORS(long, long)
CCLGEN_VECTORS(ulong, unsigned long)
CCLGEN_VECTORS(longlong, long long)
CCLGEN_VECTORS(ulonglong, unsigned long long)
CCLGEN_VECTORS(float, float)
CCLGEN_VECTORS(double, double)
#undef CCLGEN_VECTORS
#undef CCLGEN_VECTOR

struct dim3 {
  constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
  constexpr dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
  constexpr operator uint3() const { return {x, y, z}; }
  unsigned x, y, z;
};
