// Reductions for every type and operator. It is a part of loops_body.h.

// An element format says how a stored value becomes a number to compute with, and back.
template <class T>
struct Plain {
  using Stored = T;
  static T widen(T stored) { return stored; }
  static T narrow(T number) { return number; }
};

struct F16 {
  using Stored = uint16_t;
  static float widen(uint16_t stored) { return cclgen_cpu::f16_to_float(stored); }
  static uint16_t narrow(float number) { return cclgen_cpu::float_to_f16(number); }
};

struct BF16 {
  using Stored = uint16_t;
  static float widen(uint16_t stored) { return cclgen_cpu::bf16_to_float(stored); }
  static uint16_t narrow(float number) { return cclgen_cpu::float_to_bf16(number); }
};

template <class Format, int op>
__attribute__((flatten)) void combine(const Hop& hop) {
  using Stored = typename Format::Stored;
  using Number = decltype(Format::widen(0));
  Stored* const out = static_cast<Stored*>(hop.out);
  const Stored* const left = static_cast<const Stored*>(hop.left);
  const Stored* const right = static_cast<const Stored*>(hop.right);
  const size_t count = hop.count;
  // An average of floats scales each term by 1 / ranks, itself rounded to the element type.
  [[maybe_unused]] const Number right_scale = Format::widen(Format::narrow(Number{1} / hop.ranks));
  [[maybe_unused]] const Number left_scale = hop.first ? right_scale : Number{1};

  // The arrays are the same or apart, so no iteration depends on another.
#ifdef __clang__
#pragma clang loop vectorize(assume_safety)
#else
#pragma GCC ivdep
#endif
  for (size_t i = 0; i < count; ++i) {
    const Stored stored_a = left[i], stored_b = right[i];
    const Number a = Format::widen(stored_a), b = Format::widen(stored_b);
    if constexpr (op == CCLGEN_CPU_SUM) {
      out[i] = Format::narrow(a + b);
    } else if constexpr (op == CCLGEN_CPU_PROD) {
      out[i] = Format::narrow(a * b);
    } else if constexpr (op == CCLGEN_CPU_AVG) {
      out[i] = Format::narrow(Format::widen(Format::narrow(a * left_scale)) +
                              Format::widen(Format::narrow(b * right_scale)));
    } else {
      bool keep_a = op == CCLGEN_CPU_MAX ? a > b : a < b;
      if constexpr (std::is_floating_point_v<Number>) keep_a |= b != b;  // a number beats NaN
      out[i] = keep_a ? stored_a : stored_b;
    }
  }
}

template <class Format>
void reduce_floats(int op, const Hop& hop) {
  switch (op) {
    case CCLGEN_CPU_SUM: return combine<Format, CCLGEN_CPU_SUM>(hop);
    case CCLGEN_CPU_PROD: return combine<Format, CCLGEN_CPU_PROD>(hop);
    case CCLGEN_CPU_MAX: return combine<Format, CCLGEN_CPU_MAX>(hop);
    case CCLGEN_CPU_MIN: return combine<Format, CCLGEN_CPU_MIN>(hop);
    default: return combine<Format, CCLGEN_CPU_AVG>(hop);
  }
}

// Divides toward zero. A double holds the quotient of 32-bit values closely enough, and vectorises.
template <class T>
void divide(T* values, size_t count, int by) {
  using Wide = std::conditional_t<sizeof(T) == 8, T, double>;
  for (size_t i = 0; i < count; ++i) values[i] = static_cast<T>(static_cast<Wide>(values[i]) / by);
}

template <class T>
void reduce_integers(int op, const Hop& hop) {
  using Wrapping = Plain<std::make_unsigned_t<T>>;
  switch (op) {
    case CCLGEN_CPU_PROD: return combine<Wrapping, CCLGEN_CPU_PROD>(hop);
    case CCLGEN_CPU_MAX: return combine<Plain<T>, CCLGEN_CPU_MAX>(hop);
    case CCLGEN_CPU_MIN: return combine<Plain<T>, CCLGEN_CPU_MIN>(hop);
    default: combine<Wrapping, CCLGEN_CPU_SUM>(hop);
  }
  if (op == CCLGEN_CPU_AVG && hop.last) divide(static_cast<T*>(hop.out), hop.count, hop.ranks);
}

void reduce(int type, int op, const Hop& hop) {
  switch (type) {
    case CCLGEN_CPU_I8: return reduce_integers<int8_t>(op, hop);
    case CCLGEN_CPU_U8: return reduce_integers<uint8_t>(op, hop);
    case CCLGEN_CPU_I32: return reduce_integers<int32_t>(op, hop);
    case CCLGEN_CPU_U32: return reduce_integers<uint32_t>(op, hop);
    case CCLGEN_CPU_I64: return reduce_integers<int64_t>(op, hop);
    case CCLGEN_CPU_U64: return reduce_integers<uint64_t>(op, hop);
    case CCLGEN_CPU_F16: return reduce_floats<F16>(op, hop);
    case CCLGEN_CPU_BF16: return reduce_floats<BF16>(op, hop);
    case CCLGEN_CPU_F32: return reduce_floats<Plain<float>>(op, hop);
    default: return reduce_floats<Plain<double>>(op, hop);
  }
}
