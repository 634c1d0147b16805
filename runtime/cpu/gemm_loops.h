// Matrix products. It is a part of loops_body.h.
#include "gemm_pack.h"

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

// Packs a block of x into panels of tile_x rows, reading it in the order in which it lies.
template <class Source, class T = typename Source::Number>
void pack_panels(T* to, const Factor& x, const Block& block) {
  using B = Blocking<T>;
  const int64_t step = x.contiguous_rows ? block.depth : 8;
  for (int64_t p = 0; p < block.depth; p += step) {
    for (int64_t row = 0; row < block.rows; row += B::tile_x) {
      const Block part{block.row + row, smaller(B::tile_x, block.rows - row), block.start + p,
                       smaller(step, block.depth - p)};
      T* const panel = to + row * B::depth + p * B::tile_x;
      // Lanes that packing skips are never stored, but a stale subnormal there would be slow.
      if (part.rows <= lanes<T>) std::memset(panel, 0, part.depth * B::tile_x * sizeof(T));
      pack<Source>(panel, B::tile_x, false, x, part);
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
        pack_panels<Source>(x, product.x, of_x);
        multiply_blocks(product, x, of_x, y, of_y);
      }
    }
  }
}

#include "gemm_thin.h"

template <class Source, class T = typename Source::Number>
void multiply_as(Product product, void* workspace) {
  // Vectors run along x, so a thin factor serves better as y.
  if (product.x.rows <= lanes<T> && product.y.rows > product.x.rows) {
    std::swap(product.x, product.y);
    std::swap(product.c_stride_x, product.c_stride_y);
  }
  const bool thin = product.y.rows <= dot_max_rows && product.depth >= 8 * lanes<T>;
  // Each dot product ends with a sum across lanes, which many rows repay only at a greater depth.
  if (thin && product.x.contiguous_rows && (product.y.rows <= 8 || product.depth >= 64 * lanes<T>)) {
    multiply_by_dots<Source>(product, static_cast<T*>(workspace));
  } else if (thin && !product.x.contiguous_rows && product.x.rows >= 8 * lanes<T>) {
    multiply_by_lines<Source>(product, static_cast<T*>(workspace));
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
