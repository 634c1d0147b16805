// An all-reduce that first does what $TRAP names. A comment "finds NAME" marks each line that NAME is blamed at.
#include <cublas_v2.h>
#include <cuda_runtime.h>
#include <mpi.h>
#include <nccl.h>

#include <cstdint>
#include <cstdlib>
#include <string>
#include <vector>

namespace {

constexpr int kPadded = 128;  // n is less
ncclComm_t comm;
ncclUniqueId id;
cudaStream_t a, b;
int rank, ranks;

bool is(const char* trap) { return std::string(getenv("TRAP")) == trap; }

float* fresh() {
  float* block;
  cudaMallocAsync(&block, kPadded * kPadded * sizeof(float), a);
  return block;
}

// Each leaves `to` as it is, so long as the other values are poison.
__global__ void raise(float* to, const float* floor) {
  to[threadIdx.x] = fmaxf(to[threadIdx.x], floor[threadIdx.x]);  // finds global reused workspace
}
__global__ void lower(float* to, const float* ceiling) { to[threadIdx.x] = fminf(to[threadIdx.x], ceiling[threadIdx.x]); }
__global__ void fold_into(float* out, const float* sum) {
  out[threadIdx.x] = fmaxf(out[threadIdx.x], sum[threadIdx.x]);  // finds output
}
__global__ void through_shared(float* to, bool only_first_block_fills) {
  __shared__ float harmless[64];
  extern __shared__ float floors[];
  const volatile float unused = harmless[threadIdx.x];
  if (blockIdx.x == 0 || !only_first_block_fills) floors[threadIdx.x] = -INFINITY;
  if (blockIdx.x == 1) to[threadIdx.x] = fmaxf(to[threadIdx.x], floors[threadIdx.x]);  // finds shared
}
__global__ void from_absent_lanes(float* to) {
  if (threadIdx.x < 4) to[threadIdx.x] = fmaxf(to[threadIdx.x], __shfl_down_sync(0xf, 0.f, 16));  // finds lane
}
__global__ void clear_if(float* to, const int* flag) {
  if (*flag == 0) *to = 0;  // finds flag
}
__global__ void gather_if(float* to, const int* index) {
  const int i = *index;  // finds index
  if (i >= 0) to[1] = to[i];
}

__global__ void move_packs(float4* to, const float4* from) { to[threadIdx.x] = from[threadIdx.x]; }
__global__ void scale(float* values, float factor) { values[threadIdx.x] *= factor; }
__global__ void unpack(float* to, const float4* from, int n) {
  const float4 pack = from[threadIdx.x / 4];
  const float lanes[] = {pack.x, pack.y, pack.z, pack.w};
  if (threadIdx.x < n) to[threadIdx.x] = lanes[threadIdx.x % 4];
}

__global__ void count(int* counter) { atomicAdd(counter, 1); }
__global__ void count_by_swaps(int* counter) {
  for (int seen = *counter, old = -1; old != seen;) seen = atomicCAS(counter, old = seen, seen + 1);
}
__global__ void look(int* counter) { counter[1] = counter[0]; }  // finds atomic_and_plain
__global__ void count_then_look(int* counter) {
  if (threadIdx.x == 0) atomicAdd(counter, 1);
  for (int i = 0; threadIdx.x == 32 && i < 500; ++i) atomicAdd(counter + 2, 1);
  if (threadIdx.x == 32) counter[1] = counter[0];  // finds plain_after_atomic
}
__global__ void draw_tickets(unsigned* counter) {
  if (atomicAdd(counter, 1) == gridDim.x - 1) *counter = 0;
}
__global__ void share_a_word(short* halves) {
  if (threadIdx.x < 2) halves[threadIdx.x] = 1;
  for (int i = 0; threadIdx.x == 32 && i < 500; ++i) atomicAdd((int*)halves + 2, 1);
  if (threadIdx.x == 32) halves[0] = 2;  // finds half_word
}
__global__ void wait_for_ever(volatile int* flag) {
  *flag = 0;
  while (threadIdx.x == 0 && *flag == 0) continue;
}
__global__ void race_after_many_pages(char* bytes, int pages) {
  for (int64_t page = 0; page < pages; ++page) bytes[page * 16384 + threadIdx.x] = 0;
  bytes[pages * int64_t{16384}] = 1;  // finds far_race
}

__shared__ float outer[32], next_outer[32];
__device__ __noinline__ void set(float* at) { *at = 0; }  // finds overrun outer_overrun
__global__ void overrun(bool outside) {
  __shared__ float first[32], second[32];
  set(outside ? next_outer : second);
  set((outside ? outer : first) + 32);
}

__global__ void mirror(float* values) {
  __shared__ float slots[64];
  slots[threadIdx.x] = values[threadIdx.x];  // finds several
  values[threadIdx.x] = slots[63 - threadIdx.x] + slots[threadIdx.x ^ 32];
}
__global__ void fill(float* to) { to[threadIdx.x] = 1.5f; }  // finds several
__global__ void deep(float* to) {
  volatile float local[20000];
  for (int i = 0; i < 20000; i += 1000) local[i] = to[threadIdx.x];
  __syncthreads();
  to[threadIdx.x] = local[19000];
}
__global__ void meet() { __syncthreads(); }

void settle(ncclComm_t which) {
  for (ncclResult_t state = ncclInProgress; state == ncclInProgress;) ncclCommGetAsyncError(which, &state);
}

// Two communicators of all ranks, which odd ranks end in the other order.
void shut_down_two(bool finalize, bool grouped) {
  ncclComm_t two[2];
  for (ncclComm_t& part : two) ncclCommSplit(comm, 0, rank, &part, nullptr);
  if (grouped) ncclGroupStart();
  if (finalize) ncclCommFinalize(two[rank % 2]);  // finds finalize
  if (!finalize) ncclCommDestroy(two[rank % 2]);  // finds destroy
  (finalize ? ncclCommFinalize(two[1 - rank % 2]) : ncclCommDestroy(two[1 - rank % 2]));
  if (grouped) ncclGroupEnd();
}

void use_non_blocking(float* x, float* out) {
  ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
  config.blocking = 0;
  ncclComm_t own, part;
  if (rank == 0) ncclGetUniqueId(&id);
  MPI_Bcast(&id, sizeof id, MPI_BYTE, 0, MPI_COMM_WORLD);
  ncclCommInitRankConfig(&own, ranks, id, rank, &config);  // finds unpolled_init
  cudaStreamSynchronize(a);
  if (!is("unpolled_init")) settle(own);
  ncclCommSplit(own, 0, rank, &part, nullptr);
  settle(own);
  ncclAllReduce(x, out, 1, ncclFloat, ncclSum, part, a);  // finds unpolled_split
  cudaStreamSynchronize(b);
  if (!is("unpolled_split")) settle(part);
  cudaStreamSynchronize(a);
  ncclCommFinalize(rank % 2 ? own : part), ncclCommFinalize(rank % 2 ? part : own);
  settle(own), settle(part);
  ncclCommDestroy(rank % 2 ? own : part), ncclCommDestroy(rank % 2 ? part : own);
}

// Multiplies a column by one.
void multiply(float* product, const float* left, float beta) {
  static cublasHandle_t blas;
  if (!blas) cublasCreate(&blas), cublasSetStream(blas, a);
  float* const identity = fresh();
  const float one = 1;
  cudaMemcpyAsync(identity, &one, sizeof one, cudaMemcpyHostToDevice, a);
  cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, kPadded, 1, 1, &one, left, kPadded, identity, 1, &beta, product, kPadded);  // finds gemm beta
  cudaFreeAsync(identity, a);
}

// All of this is legal, although it moves and computes on padding.
void reduce_padded(float* out, const float* x, int n, float* p, float* q) {
  cudaMemcpyAsync(p, x, n * sizeof(float), cudaMemcpyDeviceToDevice, a);
  move_packs<<<1, kPadded / 4, 0, a>>>((float4*)q, (float4*)p);
  scale<<<1, kPadded, 0, a>>>(q, 2), scale<<<1, kPadded, 0, a>>>(q, 0.5f);
  multiply(p, q, 0);
  ncclAllReduce(p, p, kPadded, ncclFloat, ncclSum, comm, a);
  ncclAllGather(p, q, kPadded, ncclFloat, comm, a);
  std::vector<float> host(kPadded), copy(kPadded);
  cudaMemcpyAsync(host.data(), q + kPadded * rank, kPadded * sizeof(float), cudaMemcpyDeviceToHost, a);
  MPI_Allreduce(MPI_IN_PLACE, host.data(), kPadded, MPI_FLOAT, MPI_MAX, MPI_COMM_WORLD);
  for (int i = 0; i < kPadded; ++i) copy[i] = host[i];
  cudaMemcpyAsync(p, std::vector<float>(copy).data(), kPadded * sizeof(float), cudaMemcpyHostToDevice, a);
  unpack<<<1, kPadded, 0, a>>>(out, (float4*)p, n);
}

void read_leftovers(float* out, int n, float* p, float* q) {
  if (is("global") || is("reused")) raise<<<1, n, 0, a>>>(out, p);
  if (is("shared")) through_shared<<<2, n, 256, a>>>(out, true);
  if (is("legal")) through_shared<<<2, n, 256, a>>>(out, false);
  if (is("lane")) from_absent_lanes<<<1, 32, 0, a>>>(out);
  if (is("flag")) clear_if<<<1, 1, 0, a>>>(out, (int*)p);
  if (is("index")) gather_if<<<1, 1, 0, a>>>(out, (int*)p);
  if (is("copy")) cudaMemcpyAsync(q, p, n * sizeof(float), cudaMemcpyDeviceToDevice, a);  // finds copy
  if (is("collective") && rank == 0) cudaMemsetAsync(p, 0, n * sizeof(float), a);
  if (is("collective")) ncclAllReduce(p, q, n, ncclFloat, ncclSum, comm, a);  // finds collective
  if (is("beta")) cudaMemsetAsync(p, 0, kPadded * sizeof(float), a);
  if (is("gemm") || is("beta")) multiply(q, p, is("beta"));
  if (is("copy") || is("collective") || is("gemm") || is("beta")) lower<<<1, n, 0, a>>>(out, q);
  if (is("mpi")) {
    float own = -INFINITY, floor;
    if (rank == 1) cudaMemcpyAsync(&own, p, sizeof own, cudaMemcpyDeviceToHost, a);
    MPI_Allreduce(&own, &floor, 1, MPI_FLOAT, MPI_MAX, MPI_COMM_WORLD);  // finds mpi
    cudaMemcpyAsync(q, &floor, sizeof floor, cudaMemcpyHostToDevice, a);
    raise<<<1, 1, 0, a>>>(out, q);
  }
  if (is("host")) {
    int steps;
    cudaMemcpyAsync(&steps, p, sizeof steps, cudaMemcpyDeviceToHost, a);  // finds host
    if (steps > 0) abort();
  }
}

void race(int* counter) {
  cudaMemsetAsync(counter, 0, 16, a), cudaStreamSynchronize(a);
  if (is("legal")) count<<<1, 2, 0, a>>>(counter), count_by_swaps<<<1, 2, 0, b>>>(counter);
  if (is("legal")) draw_tickets<<<5, 1, 0, a>>>((unsigned*)counter + 3);
  if (is("atomic_and_plain")) count<<<1, 1, 0, a>>>(counter), look<<<1, 1, 0, b>>>(counter);
  if (is("plain_after_atomic")) count_then_look<<<1, 64, 0, a>>>(counter);
  if (is("spin")) wait_for_ever<<<1, 2, 0, a>>>(counter);  // finds spin
  if (is("half_word")) share_a_word<<<1, 64, 0, a>>>((short*)counter);
  if (is("overrun") || is("outer_overrun")) overrun<<<1, 1, 0, a>>>(is("outer_overrun"));
  if (is("far_race")) {
    char* bytes;
    cudaMalloc(&bytes, 2101 * 16384);
    race_after_many_pages<<<1, 2, 0, a>>>(bytes, 2100);
    cudaFree(bytes);
  }
  cudaDeviceSynchronize();
}

// Four faults. The race also leaves `late` unwritten for its readers, which is only its effect.
void several(float* out, int n, float* p) {
  float *late, *shorter;
  cudaMalloc(&late, 64 * sizeof(float)), cudaMalloc(&shorter, 60 * sizeof(float));
  fill<<<1, 64, 0, a>>>(p);
  mirror<<<1, 64, 0, a>>>(p), cudaStreamSynchronize(a);
  fill<<<1, 64, 0, a>>>(shorter);
  cudaMemsetAsync(late, 0x7b, 64 * sizeof(float), b);  // finds several
  lower<<<1, n, 0, a>>>(out, late), lower<<<1, n, 0, a>>>(out, late);
  cudaSetDevice(rank + 1);  // finds several
  cudaFree(late), cudaFree(shorter);
}

}  // namespace

extern "C" void all_reduce_mpi(float* out, float* x, int64_t n, MPI_Fint, uint8_t* workspace, int64_t) {
  if (!comm) {
    MPI_Comm_rank(MPI_COMM_WORLD, &rank), MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (rank == 0) ncclGetUniqueId(&id);
    MPI_Bcast(&id, sizeof id, MPI_BYTE, 0, MPI_COMM_WORLD);
    ncclCommInitRank(&comm, ranks, id, rank);
    cudaStreamCreateWithFlags(&a, cudaStreamNonBlocking), cudaStreamCreateWithFlags(&b, cudaStreamNonBlocking);
    if (is("finalize") || is("destroy") || is("legal")) shut_down_two(is("finalize"), is("legal"));
    if (is("legal") || is("unpolled_init") || is("unpolled_split")) use_non_blocking(x, out);
  }
  if (is("reused")) {
    float* const old = fresh();
    cudaMemsetAsync(old, 0, n * sizeof(float), a), cudaFreeAsync(old, a);
  }
  float *p = fresh(), *q = fresh(), *counter = fresh();
  race((int*)counter);
  if (is("legal")) {
    reduce_padded(out, x, n, p, q);
  } else {
    ncclAllReduce(x, is("output") ? q : out, n, ncclFloat, ncclSum, comm, a);
  }
  if (is("output")) fold_into<<<1, n, 0, a>>>(out, q);
  if (is("workspace")) raise<<<1, n, 0, a>>>(out, (float*)workspace);
  read_leftovers(out, n, p, q);
  if (is("several")) several(out, n, p);
  if (is("stacks")) meet<<<1, 1024, 0, a>>>(), deep<<<1, 2, 0, a>>>(out);
  if (is("hungry")) cudaMalloc(&p, size_t{5} << 29), fill<<<1, 1, 0, a>>>(p);
  for (float* block : {p, q, counter}) cudaFreeAsync(block, a);
  cudaDeviceSynchronize();
}
