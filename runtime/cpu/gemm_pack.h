// Copying blocks of a factor into the layout and number type that the products' inner loops want.

// Loops over an array of vectors must be unrolled in full for the array to live in registers.
#define CCLGEN_CPU_UNROLL _Pragma("GCC unroll 16")

using Doubles = double __attribute__((vector_size(vector_bytes)));

template <class T>
using Vector = std::conditional_t<sizeof(T) == 4, Floats, Doubles>;

template <class T>
constexpr int lanes = vector_bytes / sizeof(T);

constexpr int64_t smaller(int64_t a, int64_t b) { return a < b ? a : b; }

template <class T>
CCLGEN_CPU_INLINE Vector<T> load(const T* from) {
  Vector<T> vector;
  std::memcpy(&vector, from, sizeof vector);
  return vector;
}

template <class T>
CCLGEN_CPU_INLINE void store(T* to, Vector<T> vector) {
  std::memcpy(to, &vector, sizeof vector);
}

// A source says how a factor's elements are stored, and loads a vector of them as numbers.
template <class T>
struct WideSource {
  using Stored = T;
  using Number = T;
  static Vector<T> widen(const T* from) { return load(from); }
};

template <Floats (*load_16_bit)(const uint16_t*)>
struct NarrowSource {
  using Stored = uint16_t;
  using Number = float;
  static Floats widen(const uint16_t* from) { return load_16_bit(from); }
};

// Loads count elements, fewer than a vector's, and zeros after them.
template <class Source>
__attribute__((noinline)) auto widen_part(const typename Source::Stored* from, int64_t count) {
  typename Source::Stored padded[lanes<typename Source::Number>] = {};
  if (count > 0) std::memcpy(padded, from, count * sizeof *from);
  return Source::widen(padded);
}

// Interleaves the low halves of a and b, or with half = 1 their high halves.
template <int half, class V, size_t... lane>
CCLGEN_CPU_INLINE V zip(V a, V b, std::index_sequence<lane...>) {
  constexpr size_t n = sizeof...(lane);
#ifdef __clang__
  return __builtin_shufflevector(a, b, (half * n / 2 + lane / 2 + lane % 2 * n)...);
#else
  return __builtin_shuffle(a, b, decltype(a < b){(half * n / 2 + lane / 2 + lane % 2 * n)...});
#endif
}

template <class V, int n>
CCLGEN_CPU_INLINE void transpose(V (&square)[n]) {
  constexpr int rounds = __builtin_ctz(n);
  CCLGEN_CPU_UNROLL
  for (int round = 0; round < rounds; ++round) {
    V zipped[n];
    CCLGEN_CPU_UNROLL
    for (int i = 0; i < n / 2; ++i) {
      zipped[2 * i] = zip<0>(square[i], square[i + n / 2], std::make_index_sequence<n>());
      zipped[2 * i + 1] = zip<1>(square[i], square[i + n / 2], std::make_index_sequence<n>());
    }
    CCLGEN_CPU_UNROLL
    for (int i = 0; i < n; ++i) square[i] = zipped[i];
  }
}

// Both of these read some lines of a given length, which start from_stride elements apart. They
// write whole vectors, filled up with zeros.

// to[line * to_stride + i] = from[line * from_stride + i]
template <class Source, class T = typename Source::Number>
__attribute__((noinline)) void copy_lines(T* to, int64_t to_stride, const typename Source::Stored* from,
                                          int64_t from_stride, int64_t lines, int64_t length) {
  for (int64_t line = 0; line < lines; ++line, to += to_stride, from += from_stride) {
    int64_t i = 0;
    for (; i + lanes<T> <= length; i += lanes<T>) {
      __builtin_prefetch(from + 8 * from_stride + i, 0, 2);
      store(to + i, Source::widen(from + i));
    }
    if (i < length) store(to + i, widen_part<Source>(from + i, length - i));
  }
}

// to[i * to_stride + line] = from[line * from_stride + i]
template <class Source, class T = typename Source::Number>
__attribute__((noinline)) void transpose_lines(T* to, int64_t to_stride, const typename Source::Stored* from,
                                               int64_t from_stride, int64_t lines, int64_t length) {
  constexpr int n = lanes<T>;
  for (int64_t line = 0; line < lines; line += n) {
    for (int64_t i = 0; i < length; i += n) {
      const typename Source::Stored* corner = from + line * from_stride + i;
      Vector<T> square[n];
      if (line + n <= lines && i + n <= length) {
        CCLGEN_CPU_UNROLL
        for (int l = 0; l < n; ++l) {
          __builtin_prefetch(corner + (l + n) * from_stride, 0, 2);
          square[l] = Source::widen(corner + l * from_stride);
        }
      } else {
        CCLGEN_CPU_UNROLL
        for (int l = 0; l < n; ++l) {
          square[l] = widen_part<Source>(corner + l * from_stride, line + l < lines ? smaller(n, length - i) : 0);
        }
      }
      transpose(square);
      CCLGEN_CPU_UNROLL
      for (int l = 0; l < n; ++l) store(to + (i + l) * to_stride + line, square[l]);
    }
  }
}

// A block of a factor: rows from row on, and depths from start on.
struct Block {
  int64_t row, rows, start, depth;
};

// Packs a block so that each row is contiguous or, if by_row is false, each depth.
template <class Source, class T = typename Source::Number>
void pack(T* to, int64_t to_stride, bool by_row, const Factor& factor, const Block& block) {
  const bool rows = factor.contiguous_rows;
  const auto* from = static_cast<const typename Source::Stored*>(factor.data) +
                     (rows ? block.row * factor.stride + block.start : block.start * factor.stride + block.row);
  const int64_t lines = rows ? block.rows : block.depth, length = rows ? block.depth : block.rows;
  if (rows == by_row) {
    copy_lines<Source>(to, to_stride, from, factor.stride, lines, length);
  } else {
    transpose_lines<Source>(to, to_stride, from, factor.stride, lines, length);
  }
}
