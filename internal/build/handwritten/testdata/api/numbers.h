template <class T>
T with_bits(unsigned short bits) {
  T x;
  memcpy((void*)&x, &bits, 2);
  return x;
}

template <class T>
unsigned bits_in(T x) {
  unsigned short bits;
  memcpy(&bits, &x, 2);
  return bits;
}

// Every finite value of either sign, against the format's definition, and the gap up to the next.
template <class T>
void each_value(int digits, int bias, T (*up)(float), T (*down)(float), T (*inward)(float)) {
  const unsigned infinity = (2 * bias + 1) << digits;
  const auto size_of = [=](unsigned bits) {
    const int exponent = bits >> digits, fraction = bits & ((1 << digits) - 1);
    return ldexp(exponent ? fraction + (1 << digits) : fraction, (exponent ? exponent : 1) - bias - digits);
  };
  for (unsigned bits = 0; bits < 0x10000; ++bits) {
    const unsigned magnitude = bits & 0x7fff, next = bits + 1;
    const float x = with_bits<T>(bits);
    if (magnitude >= infinity) {
      CHECK(magnitude == infinity ? isinf(x) && bits_in(T(x)) == bits : isnan(x) && isnan(float(T(x))));
      continue;
    }
    const double sign = bits >> 15 ? -1 : 1, tie = sign * (size_of(magnitude) + size_of(magnitude + 1)) / 2;
    CHECK(x == sign * size_of(magnitude) && bits_in(T(x)) == bits);
    CHECK(bits_in(up(x)) == bits && bits_in(down(x)) == bits && bits_in(inward(x)) == bits);
    CHECK(bits_in(T(float(tie))) == (bits & 1 ? next : bits));
    CHECK(bits_in(T(nextafterf(tie, 0))) == bits && bits_in(T(nextafterf(tie, sign * INFINITY))) == next);
    CHECK(bits_in(T(nextafter(tie, 0.0))) == bits && bits_in(T(nextafter(tie, sign * INFINITY))) == next);
    CHECK(bits_in(inward(tie)) == bits);
    CHECK(bits_in(up(tie)) == (sign > 0 ? next : bits) && bits_in(down(tie)) == (sign > 0 ? bits : next));
  }
}

void conversions() {
  each_value<half>(10, 15, __float2half_ru, __float2half_rd, __float2half_rz);
  each_value<bf16>(7, 127, __float2bfloat16_ru, __float2bfloat16_rd, __float2bfloat16_rz);
#ifdef HIP
  for (unsigned bits = 0; bits < 0x7f80; ++bits) {
    const float tie = __uint_as_float(bits << 16 | 0x8000);
    CHECK(hip_bfloat16(tie).data == bits + bits % 2 &&
          hip_bfloat16(tie, hip_bfloat16::truncate).data == bits);
  }
#endif
}

static_assert(alignof(float4) == 16 && alignof(float2) == 8 && sizeof(float3) == 12 && alignof(int3) == 4);
static_assert(alignof(char4) == 4 && alignof(ushort4) == 8 && alignof(double2) == 16 && alignof(uint1) == 4);
static_assert(sizeof(half) == 2 && sizeof(bf16) == 2 && sizeof(half2) == 4 && alignof(half2) == 4);

// Counts the claims, and keeps the line of one that is false.
#define CLAIM(condition) (++result[0], (condition) ? 0 : result[1] = __LINE__)

__global__ void compute(int* result, half2* sums, bf16* sum) {
  atomicAdd(sums, __floats2half2_rn(1, 0.5f));
  atomicAdd(sum, __float2bfloat16(2));
  if (threadIdx.x > 0) return;
  half h = 2048;
  h += half(1.0f);
  CLAIM(h == half(2048.0f) && __half2float(-h * half(0.5f)) == -1024);
  CLAIM(__half2int_rn(half(2.5f)) == 2 && __half2int_ru(half(2.5f)) == 3 &&
        float(__int2half_rn(2051)) == 2052);
  const half2 pair = __hfma2(__floats2half2_rn(2, 3), __float2half2_rn(4), __halves2half2(1, -1));
  CLAIM(__low2float(pair) == 9 && __half22float2(pair / pair).y == 1 && float(__hmax2(pair, -pair).y) == 11);
  CLAIM(__hbeq2(pair, pair) && __hlt(pair.x, pair.y) && !__hne(half(NAN), h) && __hneu(half(NAN), h));
  CLAIM(float(hsqrt(pair.x)) == 3 && __hisinf(-h * h) == -1 && float(__hmin(half(NAN), h)) == 2048);
  // 17 x 17 lies midway between two values, so the tiny term decides.
  CLAIM(float(__hfma(bf16(17.0f), bf16(17.0f), bf16(0x1p-100f))) == 290);
  CLAIM(__bfloat1622float2(__hadd2(__floats2bfloat162_rn(256, 1), __float2bfloat162_rn(1))).x == 256);
  CLAIM(rsqrtf(4) == 0.5f && rsqrt(16.0) == 0.25 && __expf(0) == 1 && __fdividef(1, 4) == 0.25f);
  CLAIM(min(3, -2) == -2 && max(3u, 4u) == 4 && max(NAN, 1.0f) == 1 && min(1.0f, NAN) == 1 &&
        min(1LL << 40, 2LL) == 2);
  CLAIM(__float2int_rn(2.5f) == 2 && __float2int_rd(-0.5f) == -1 && __float2int_rz(1e20f) == 0x7fffffff);
  CLAIM(__float2uint_rn(-1) == 0 && __float2int_rn(NAN) == 0 && __saturatef(7) == 1 &&
        __float_as_int(1) == 127 << 23);
#ifdef HIP
  float4 v = 2 * make_float4(1, 2, 3, 4) + float4(1);
  v -= float4{0, 1, 0, 1};
  hip_bfloat16 old(1.5f);
  old += old;
  CLAIM(v == make_float4(3, 4, 7, 8) && (int2(4, 8) >> 1).y == 4 && old * 2.0f == 6);
#else
  CLAIM(make_float4(1, 2, 3, 4).w == 4 && make_uchar2(1, 2).y == 2);
#endif
}

void numbers() {
  int* result = managed<int>(4);
  OK(V(Memset)(result, 0, 16));
  half2* sums = (half2*)(result + 2);
  bf16* sum = (bf16*)(result + 3);
  compute<<<1, 8>>>(result, sums, sum);
  OK(V(DeviceSynchronize)());
  if (result[1]) printf("the claim on line %d is false\n", result[1]);
  CHECK(result[0] == 12 && float(sums->x) == 8 && float(sums->y) == 4 && float(*sum) == 16);
  OK(V(Free)(result));
}

// Sizes that are no multiple of the device's tiles, with padded columns and two batches.
template <class T, class Gemm>
void check_product(bool transposed, Gemm gemm) {
  constexpr int m = 70, n = 67, k = 5, leading = 72, stride = leading * leading;
  T *a = managed<T>(6 * stride), *b = a + 2 * stride, *c = b + 2 * stride;
  for (int i = 0; i < 6 * stride; ++i) a[i] = float(i % 7 - 3);
  const auto op = transposed ? BLAS_(OP_T) : BLAS_(OP_N);
  const int batches = gemm(op, m, n, k, a, b, c, leading, stride);
  OK(V(DeviceSynchronize)());
  for (int at = 0; at < 2 * stride; ++at) {
    const int first = at / stride * stride, i = at % leading, j = at % stride / leading;
    const auto element = [&](T* matrix, int row, int column) {
      return float(matrix[first + (transposed ? row * leading + column : column * leading + row)]);
    };
    float want = (4 * stride + at) % 7 - 3;
    if (i < m && j < n && at < batches * stride) {
      for (int l = 0; l < k; ++l) want += 2 * element(a, i, l) * element(b, l, j);
    }
    CHECK(float(c[at]) == want);
  }
  OK(V(Free)(a));
}

void products() {
  BLAS(Handle_t) blas;
  OK(BLAS(Create)(&blas));
  OK(BLAS(SetMathMode)(blas, BLAS_(DEFAULT_MATH)));
  const float two = 2, one = 1;
  check_product<bf16>(true, [&](auto op, int m, int n, int k, bf16* a, bf16* b, bf16* c, int ld, int stride) {
    OK(BLAS(GemmStridedBatchedEx_64)(blas, op, op, m, n, k, &two, a, REAL(16BF), ld, stride, b, REAL(16BF),
                                     ld, stride, &one, c, REAL(16BF), ld, stride, 2, BLAS_(COMPUTE_32F),
                                     BLAS_(GEMM_DEFAULT)));
    return 2;
  });
  check_product<half>(false, [&](auto op, int m, int n, int k, half* a, half* b, half* c, int ld, int) {
    const auto type = EITHER(CUDA_R_16F, HIPBLAS_R_16F);
    OK(BLAS(GemmEx)(blas, op, op, m, n, k, &two, a, type, ld, b, type, ld, &one, c, type, ld,
                    EITHER(CUDA_R_32F, HIPBLAS_R_32F), BLAS_(GEMM_DEFAULT)));
    return 1;
  });
  check_product<half>(true, [&](auto op, int m, int n, int k, half* a, half* b, half* c, int ld, int) {
    using H = EITHER(half, hipblasHalf);
    const half scalars[] = {two, one};
    OK(BLAS(Hgemm)(blas, op, op, m, n, k, (const H*)scalars, (H*)a, ld, (H*)b, ld, (const H*)scalars + 1,
                   (H*)c, ld));
    return 1;
  });
  check_product<float>(false,
                       [&](auto op, int m, int n, int k, float* a, float* b, float* c, int ld, int stride) {
                         OK(BLAS(SgemmStridedBatched)(blas, op, op, m, n, k, &two, a, ld, stride, b, ld,
                                                      stride, &one, c, ld, stride, 2));
                         return 2;
                       });
  check_product<double>(true,
                        [&](auto op, int m, int n, int k, double* a, double* b, double* c, int ld, int) {
                          const double alpha = 2, beta = 1;
                          OK(BLAS(Dgemm)(blas, op, op, m, n, k, &alpha, a, ld, b, ld, &beta, c, ld));
                          return 1;
                        });
  OK(BLAS(Destroy)(blas));
}
