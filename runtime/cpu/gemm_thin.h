// Matrix products in which one factor has few rows. It is a part of gemm_loops.h.

// When y has few rows, packing x would cost more than using it. If x's rows are contiguous, the
// product reads them in place instead, as dot products with the packed rows of y.
constexpr int dot_max_rows = 16;
constexpr int dot_tile_x = vector_registers == 32 ? 4 : 3;
constexpr int dot_depth = 8192;
constexpr int dot_y_stride = dot_depth + 16;

template <class T>
CCLGEN_CPU_INLINE T sum_lanes(Vector<T> vector) {
  CCLGEN_CPU_UNROLL
  for (int n = lanes<T>; n > 1; n /= 2) {
    constexpr auto all = std::make_index_sequence<lanes<T>>();
    vector = zip<0>(vector, vector, all) + zip<1>(vector, vector, all);
  }
  return vector[0];
}

template <class Source, int rows_y, class T = typename Source::Number>
__attribute__((noinline)) void dot_tile(const typename Source::Stored* x, int64_t x_stride, int64_t rows_x,
                                        const T* y, int64_t depth, const Target<T>& target) {
  const typename Source::Stored* rows[dot_tile_x];
  for (int i = 0; i < dot_tile_x; ++i) rows[i] = x + smaller(i, rows_x - 1) * x_stride;
  Vector<T> sums[dot_tile_x][rows_y] = {};
  const int64_t whole = depth - depth % lanes<T>;
  for (int64_t p = 0; p < whole; p += lanes<T>) {
    CCLGEN_CPU_UNROLL
    for (int i = 0; i < dot_tile_x; ++i) {
      __builtin_prefetch(rows[i] + dot_tile_x * x_stride + p, 0, 2);
      const Vector<T> part = Source::widen(rows[i] + p);
      CCLGEN_CPU_UNROLL
      for (int j = 0; j < rows_y; ++j) sums[i][j] += part * load(y + j * dot_y_stride + p);
    }
  }
  Vector<T> spilled[dot_tile_x * rows_y];
  CCLGEN_CPU_UNROLL
  for (int n = 0; n < dot_tile_x * rows_y; ++n) spilled[n] = sums[n / rows_y][n % rows_y];
  for (int64_t i = 0; i < rows_x; ++i) {
    const Vector<T> rest = whole < depth ? widen_part<Source>(rows[i] + whole, depth - whole) : Vector<T>{};
    for (int j = 0; j < rows_y; ++j) {
      Vector<T> sum = spilled[i * rows_y + j];
      if (whole < depth) sum += rest * load(y + j * dot_y_stride + whole);
      target.put(i, j, sum_lanes<T>(sum));
    }
  }
}

template <class Source, class T = typename Source::Number>
void multiply_by_dots(const Product& product, T* y) {
  static_assert(dot_max_rows * dot_y_stride * sizeof(T) <= product_workspace_bytes);
  for (int64_t start = 0; start < product.depth; start += dot_depth) {
    const int64_t depth = smaller(dot_depth, product.depth - start);
    pack<Source>(y, dot_y_stride, true, product.y, {0, product.y.rows, start, depth});
    for (int64_t i = 0; i < product.x.rows; i += dot_tile_x) {
      const auto* x = static_cast<const typename Source::Stored*>(product.x.data) + i * product.x.stride + start;
      for (int64_t j = 0, rows_y; j < product.y.rows; j += rows_y) {
        const int64_t left = product.y.rows - j;
        rows_y = left >= 4 ? 4 : left >= 2 ? 2 : 1;
        const auto tile = rows_y == 4 ? dot_tile<Source, 4> : rows_y == 2 ? dot_tile<Source, 2> : dot_tile<Source, 1>;
        tile(x, product.x.stride, smaller(dot_tile_x, product.x.rows - i), y + j * dot_y_stride, depth,
             target_at<T>(product, i, j, start));
      }
    }
  }
}

// If x's depths are contiguous instead, each is read in place, and added to the sums for every row of y.
constexpr int line_sums = 4096;  // they stay in the first-level cache
constexpr int line_depths = 4;

template <class Source, int depths, class T = typename Source::Number>
__attribute__((noinline)) void add_lines(T* sums, int64_t width, const typename Source::Stored* x,
                                         int64_t x_stride, int64_t rows_x, const T* y, int64_t rows_y) {
  for (int64_t i = 0; i < rows_x; i += 2 * lanes<T>) {
    Vector<T> parts[2 * depths];
    CCLGEN_CPU_UNROLL
    for (int n = 0; n < 2 * depths; ++n) {
      const int64_t at = i + n % 2 * lanes<T>;
      const auto* from = x + n / 2 * x_stride + at;
      if (n % 2 == 0) __builtin_prefetch(from + depths * x_stride, 0, 2);
      parts[n] = __builtin_expect(i + 2 * lanes<T> <= rows_x, 1)
                     ? Source::widen(from)
                     : widen_part<Source>(from, smaller(lanes<T>, rows_x - at));
    }
    for (int64_t j = 0; j < rows_y; ++j) {
      T* const to = sums + j * width + i;
      Vector<T> low = load(to), high = load(to + lanes<T>);
      CCLGEN_CPU_UNROLL
      for (int p = 0; p < depths; ++p) {
        low += parts[2 * p] * y[j * dot_y_stride + p];
        high += parts[2 * p + 1] * y[j * dot_y_stride + p];
      }
      store(to, low);
      store(to + lanes<T>, high);
    }
  }
}

template <class Source, class T = typename Source::Number>
void multiply_by_lines(const Product& product, T* workspace) {
  static_assert((line_sums + dot_max_rows * dot_y_stride) * sizeof(T) <= product_workspace_bytes);
  T* const sums = workspace;
  T* const y = workspace + line_sums;
  const int64_t rows_y = product.y.rows, stride = product.x.stride;
  const int64_t width = smaller(line_sums / rows_y, product.x.rows + 31) / 32 * 32;
  for (int64_t start = 0; start < product.depth; start += dot_depth) {
    const int64_t depth = smaller(dot_depth, product.depth - start);
    pack<Source>(y, dot_y_stride, true, product.y, {0, rows_y, start, depth});
    for (int64_t i = 0; i < product.x.rows; i += width) {
      const int64_t rows_x = smaller(width, product.x.rows - i);
      const auto* x = static_cast<const typename Source::Stored*>(product.x.data) + start * stride + i;
      std::memset(sums, 0, rows_y * width * sizeof(T));
      for (int64_t p = 0, depths; p < depth; p += depths) {
        depths = depth - p >= line_depths ? line_depths : 1;
        const auto add = depths == 1 ? add_lines<Source, 1> : add_lines<Source, line_depths>;
        add(sums, width, x + p * stride, stride, rows_x, y + p, rows_y);
      }
      const Target<T> target = target_at<T>(product, i, 0, start);
      for (int64_t j = 0; j < rows_y; ++j) {
        for (int64_t row = 0; row < rows_x; ++row) target.put(row, j, sums[j * width + row]);
      }
    }
  }
}
