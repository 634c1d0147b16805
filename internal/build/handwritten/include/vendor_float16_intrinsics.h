// The arithmetic intrinsics of one 16-bit type and its pair. It is included once for each, with
// CCLGEN_ONE and CCLGEN_TWO defined as the two types.

#define CCLGEN_UNARY(one, two, result)                   \
  inline CCLGEN_ONE one(CCLGEN_ONE a) { return result; } \
  inline CCLGEN_TWO two(CCLGEN_TWO a) { return {one(a.x), one(a.y)}; }
#define CCLGEN_BINARY(one, two, result)                                \
  inline CCLGEN_ONE one(CCLGEN_ONE a, CCLGEN_ONE b) { return result; } \
  inline CCLGEN_TWO two(CCLGEN_TWO a, CCLGEN_TWO b) { return {one(a.x, b.x), one(a.y, b.y)}; }
#define CCLGEN_TERNARY(one, two, result)                                             \
  inline CCLGEN_ONE one(CCLGEN_ONE a, CCLGEN_ONE b, CCLGEN_ONE c) { return result; } \
  inline CCLGEN_TWO two(CCLGEN_TWO a, CCLGEN_TWO b, CCLGEN_TWO c) {                  \
    return {one(a.x, b.x, c.x), one(a.y, b.y, c.y)};                                 \
  }
#define CCLGEN_FUNCTION(name, result) CCLGEN_UNARY(h##name, h2##name, result)
#define CCLGEN_OPERATION(name, op)                       \
  CCLGEN_BINARY(__h##name, __h##name##2, a op b)         \
  CCLGEN_BINARY(__h##name##_rn, __h##name##2_rn, a op b) \
  CCLGEN_BINARY(__h##name##_sat, __h##name##2_sat, __saturatef(a op b))
#define CCLGEN_PREDICATE(name, result)                                 \
  inline bool __h##name(CCLGEN_ONE a, CCLGEN_ONE b) { return result; } \
  inline CCLGEN_TWO __h##name##2(CCLGEN_TWO a, CCLGEN_TWO b) {         \
    return {__h##name(a.x, b.x), __h##name(a.y, b.y)};                 \
  }                                                                    \
  inline bool __hb##name##2(CCLGEN_TWO a, CCLGEN_TWO b) { return __h##name(a.x, b.x) && __h##name(a.y, b.y); }

CCLGEN_OPERATION(add, +)
CCLGEN_OPERATION(sub, -)
CCLGEN_OPERATION(mul, *)
CCLGEN_BINARY(__hdiv, __h2div, a / b)
CCLGEN_BINARY(__hmax, __hmax2, fmaxf(a, b))
CCLGEN_BINARY(__hmin, __hmin2, fminf(a, b))
CCLGEN_BINARY(__hmax_nan, __hmax2_nan, a != a || a > b ? a : b)
CCLGEN_BINARY(__hmin_nan, __hmin2_nan, a != a || a < b ? a : b)
CCLGEN_TERNARY(__hfma, __hfma2, cclgen_vendor::sticky_fma(a, b, c))
CCLGEN_TERNARY(__hfma_sat, __hfma2_sat, __saturatef(__hfma(a, b, c)))
CCLGEN_TERNARY(__hfma_relu, __hfma2_relu, __hmax_nan(__hfma(a, b, c), CCLGEN_ONE(0.0f)))
CCLGEN_UNARY(__hneg, __hneg2, -a)
CCLGEN_UNARY(__habs, __habs2, fabsf(a))

CCLGEN_FUNCTION(sqrt, sqrtf(a))
CCLGEN_FUNCTION(rsqrt, rsqrtf(a))
CCLGEN_FUNCTION(rcp, 1 / float(a))
CCLGEN_FUNCTION(exp, expf(a))
CCLGEN_FUNCTION(exp2, exp2f(a))
CCLGEN_FUNCTION(exp10, __exp10f(a))
CCLGEN_FUNCTION(log, logf(a))
CCLGEN_FUNCTION(log2, log2f(a))
CCLGEN_FUNCTION(log10, log10f(a))
CCLGEN_FUNCTION(sin, sinf(a))
CCLGEN_FUNCTION(cos, cosf(a))
CCLGEN_FUNCTION(tanh, tanhf(a))
CCLGEN_FUNCTION(ceil, ceilf(a))
CCLGEN_FUNCTION(floor, floorf(a))
CCLGEN_FUNCTION(trunc, truncf(a))
CCLGEN_FUNCTION(rint, rintf(a))

// Those that end in u hold when either side is NaN, and the others do not.
CCLGEN_PREDICATE(eq, a == b)
CCLGEN_PREDICATE(ne, (a < b) || (a > b))
CCLGEN_PREDICATE(lt, a < b)
CCLGEN_PREDICATE(le, a <= b)
CCLGEN_PREDICATE(gt, a > b)
CCLGEN_PREDICATE(ge, a >= b)
CCLGEN_PREDICATE(equ, !__hne(a, b))
CCLGEN_PREDICATE(neu, !(a == b))
CCLGEN_PREDICATE(ltu, !(a >= b))
CCLGEN_PREDICATE(leu, !(a > b))
CCLGEN_PREDICATE(gtu, !(a <= b))
CCLGEN_PREDICATE(geu, !(a < b))

inline bool __hisnan(CCLGEN_ONE a) { return a != a; }
inline CCLGEN_TWO __hisnan2(CCLGEN_TWO a) { return {__hisnan(a.x), __hisnan(a.y)}; }
inline int __hisinf(CCLGEN_ONE a) { return (a == INFINITY) - (a == -INFINITY); }

#define CCLGEN_ADD(name, T)                                               \
  CCLGEN_CPU_INLINE T name(T* at, T value) {                              \
    return cclgen_kernel::atomic(at, [=](T old) { return old + value; }); \
  }
CCLGEN_ADD(atomicAdd, CCLGEN_ONE)
CCLGEN_ADD(atomicAdd, CCLGEN_TWO)
#ifdef CCLGEN_HANDWRITTEN_HIP
CCLGEN_ADD(unsafeAtomicAdd, CCLGEN_ONE)
CCLGEN_ADD(unsafeAtomicAdd, CCLGEN_TWO)
#endif

#undef CCLGEN_ADD
#undef CCLGEN_UNARY
#undef CCLGEN_BINARY
#undef CCLGEN_TERNARY
#undef CCLGEN_FUNCTION
#undef CCLGEN_OPERATION
#undef CCLGEN_PREDICATE
#undef CCLGEN_ONE
#undef CCLGEN_TWO
