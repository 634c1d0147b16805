// Matrix products. Each loops_*.cpp includes this inside its own namespace.
#include "loops_pack.h"

// The blocked product keeps a tile of c in registers, two vectors along x by tile_y along y. The
// tile's rows of y stay in the first-level cache, and a block of x in the second.
template <class T>
struct Blocking {
  static constexpr int tile_x = 2 * lanes<T>;
  static constexpr int tile_y = vector_registers == 32 ? 12 : vector_bytes == 32 ? 6 : 4;
  static constexpr int depth = 1536 / sizeof(T);
  static constexpr int block_x = 192;
  static constexpr int block_y = 1536;
  static constexpr int y_stride = depth + 64 / sizeof(T);  // padded to spread the rows over cache sets
  static_assert((block_x * depth + block_y * y_stride) * sizeof(T) <= product_workspace_bytes);
};

// Where sums go: c = alpha * sum + beta * c. With beta = 0, c is not read, so it may hold anything.
template <class T>
struct Target {
  T* c;
  int64_t stride_x, stride_y;
  T alpha, beta;

  void put(int64_t i, int64_t j, T sum) const {
    T& element = c[i * stride_x + j * stride_y];
    element = beta == 0 ? alpha * sum : alpha * sum + beta * element;
  }
};

// The corner at (i, j), for the depths from start on. Later depths add to what earlier ones left.
template <class T>
Target<T> target_at(const Product& product, int64_t i, int64_t j, int64_t start) {
  return {static_cast<T*>(product.c) + i * product.c_stride_x + j * product.c_stride_y, product.c_stride_x,
          product.c_stride_y, static_cast<T>(product.alpha), start == 0 ? static_cast<T>(product.beta) : T{1}};
}

template <class T>
__attribute__((noinline)) void put_tile(const Target<T>& target, const T* sums, int64_t rows_x, int64_t rows_y) {
  constexpr int tile_x = Blocking<T>::tile_x;
  const Target<T> to = target;
  for (int64_t j = 0; j < rows_y; ++j, sums += tile_x) {
    if (rows_x < tile_x || to.stride_x != 1) {
      for (int64_t i = 0; i < rows_x; ++i) to.put(i, j, sums[i]);
      continue;
    }
    for (int i = 0; i < tile_x; i += lanes<T>) {
      T* c = to.c + j * to.stride_y + i;
      const Vector<T> scaled = to.alpha * load(sums + i);
      store(c, to.beta == 0 ? scaled : scaled + to.beta * load(c));
    }
  }
}

template <class T, int rows_y>
__attribute__((noinline)) void multiply_tile(const T* x, const T* y, int64_t depth, T* out) {
  Vector<T> sums[rows_y][2] = {};
  for (int64_t p = 0; p < depth; ++p, x += Blocking<T>::tile_x) {
    const Vector<T> low = load(x), high = load(x + lanes<T>);
    CCLGEN_CPU_UNROLL
    for (int j = 0; j < rows_y; ++j) {
      const T factor = y[j * Blocking<T>::y_stride + p];
      sums[j][0] += low * factor;
      sums[j][1] += high * factor;
    }
  }
  CCLGEN_CPU_UNROLL
  for (int j = 0; j < rows_y; ++j) {
    store(out + 2 * j * lanes<T>, sums[j][0]);
    store(out + (2 * j + 1) * lanes<T>, sums[j][1]);
  }
}

// Multiplies packed blocks. The last rows of y go in tiles of 4, 2 and 1, so none is padding.
template <class T>
void multiply_blocks(const Product& product, const T* x, const Block& of_x, const T* y, const Block& of_y) {
  using B = Blocking<T>;
  for (int64_t j = 0, rows_y; j < of_y.rows; j += rows_y) {
    const int64_t left = of_y.rows - j;
    rows_y = left >= B::tile_y ? B::tile_y : left >= 4 ? 4 : left >= 2 ? 2 : 1;
    const auto tile = rows_y == B::tile_y ? multiply_tile<T, B::tile_y>
                      : rows_y == 4       ? multiply_tile<T, 4>
                      : rows_y == 2       ? multiply_tile<T, 2>
                                          : multiply_tile<T, 1>;
    for (int64_t i = 0; i < of_x.rows; i += B::tile_x) {
      const Target<T> target = target_at<T>(product, of_x.row + i, of_y.row + j, of_x.start);
      for (int64_t row = 0; row < rows_y; ++row) {
        __builtin_prefetch(target.c + row * target.stride_y, 1, 2);
        __builtin_prefetch(target.c + row * target.stride_y + B::tile_x - 1, 1, 2);
      }
      alignas(64) T sums[B::tile_x * B::tile_y];
      tile(x + i * B::depth, y + j * B::y_stride, of_x.depth, sums);
      put_tile(target, sums, smaller(B::tile_x, of_x.rows - i), rows_y);
    }
  }
}

template <class Source, class T = typename Source::Number>
void multiply_blocked(const Product& product, T* workspace) {
  using B = Blocking<T>;
  T* const x = workspace;
  T* const y = workspace + B::block_x * B::depth;
  for (int64_t j = 0; j < product.y.rows; j += B::block_y) {
    for (int64_t start = 0; start < product.depth; start += B::depth) {
      const int64_t depth = smaller(B::depth, product.depth - start);
      const Block of_y{j, smaller(B::block_y, product.y.rows - j), start, depth};
      pack<Source>(y, B::y_stride, true, product.y, of_y);
      for (int64_t i = 0; i < product.x.rows; i += B::block_x) {
        const Block of_x{i, smaller(B::block_x, product.x.rows - i), start, depth};
        for (int64_t row = 0; row < of_x.rows; row += B::tile_x) {
          const Block panel{i + row, smaller(B::tile_x, of_x.rows - row), start, depth};
          // Lanes that packing skips are never stored, but a stale subnormal there would be slow.
          if (panel.rows <= lanes<T>) std::memset(x + row * B::depth, 0, depth * B::tile_x * sizeof(T));
          pack<Source>(x + row * B::depth, B::tile_x, false, product.x, panel);
        }
        multiply_blocks(product, x, of_x, y, of_y);
      }
    }
  }
}

// When y has few rows, packing x would cost more than using it. If x's rows are contiguous, the
// product reads them in place instead, as dot products with the packed rows of y.
constexpr int dot_max_rows = 8;
constexpr int dot_tile_x = vector_registers / 8;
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

template <class Source, class T = typename Source::Number>
void multiply_as(Product product, void* workspace) {
  // Vectors run along x, so a thin factor serves better as y.
  if (product.x.rows <= lanes<T> && product.y.rows > product.x.rows) {
    std::swap(product.x, product.y);
    std::swap(product.c_stride_x, product.c_stride_y);
  }
  if (product.y.rows <= dot_max_rows && product.x.contiguous_rows && product.depth >= 8 * lanes<T>) {
    multiply_by_dots<Source>(product, static_cast<T*>(workspace));
  } else {
    multiply_blocked<Source>(product, static_cast<T*>(workspace));
  }
}

void multiply(const Product& product, void* workspace) {
  switch (product.type) {
    case CCLGEN_CPU_F16: return multiply_as<NarrowSource<load_f16>>(product, workspace);
    case CCLGEN_CPU_BF16: return multiply_as<NarrowSource<load_bf16>>(product, workspace);
    case CCLGEN_CPU_F32: return multiply_as<WideSource<float>>(product, workspace);
    default: return multiply_as<WideSource<double>>(product, workspace);
  }
}
