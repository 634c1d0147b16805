__constant__ int factors[2];
__device__ int total;

__global__ void scale(int* x) {
  x[threadIdx.x] *= factors[1];
  atomicAdd(&total, x[threadIdx.x]);
}

void memory() {
  const int numbers[] = {1, 2, 3, 4, 5, 6}, ten = 10;
  int *x, back[6] = {}, sum = 0;
  OK(V(MallocAsync)(&x, sizeof numbers, 0));
  OK(V(Memcpy)(x, numbers, sizeof numbers, V(MemcpyHostToDevice)));
  OK(V(MemcpyToSymbol)(factors, &ten, 4, 4));
  CHECK(V(MemcpyToSymbol)(factors, &ten, 4, 8) == V(ErrorInvalidValue));
  CHECK(V(PeekAtLastError)() == V(ErrorInvalidValue) && V(GetLastError)() == V(ErrorInvalidValue));
  OK(V(GetLastError)());
  scale<<<1, 6>>>(x);
  OK(V(MemcpyFromSymbol)(&sum, total, 4));
  CHECK(sum == 210);
  OK(V(Memset2DAsync)(x + 2, 12, 0, 4, 2));
  OK(V(Memcpy2D)(back, 8, x + 1, 12, 8, 2, V(MemcpyDefault)));
  CHECK(back[0] == 20 && back[1] == 0 && back[2] == 50 && back[3] == 0);
  CHECK(V(Memcpy2D)(back, 4, x, 12, 8, 2, V(MemcpyDefault)) == V(ErrorInvalidPitchValue));

  int* both = managed<int>(6);
  OK(V(MemcpyAsync)(both, x, sizeof numbers, V(MemcpyDeviceToDevice)));
  OK(V(FreeAsync)(x, 0));
  OK(V(StreamSynchronize)(0));
  CHECK(both[4] == 50);
  OK(V(Free)(both));
}

void streams() {
  V(Stream_t) stream;
  V(Event_t) start, end, untimed;
  int least, greatest, priority;
  float milliseconds = -1;
  OK(V(DeviceGetStreamPriorityRange)(&least, &greatest));
  OK(V(StreamCreateWithPriority)(&stream, V(StreamNonBlocking), greatest));
  OK(V(StreamGetPriority)(stream, &priority));
  CHECK(priority == greatest && greatest < least);
  OK(V(EventCreate)(&start));
  OK(V(EventCreate)(&end));
  OK(V(EventCreateWithFlags)(&untimed, V(EventDisableTiming)));
  int* x = managed<int>(1);
  OK(V(EventRecord)(start, stream));
  OK(V(MemsetAsync)(x, 1, 4, stream));
  OK(V(EventRecord)(end, stream));
  OK(V(EventRecord)(untimed));
  OK(V(EventSynchronize)(end));
  OK(V(EventElapsedTime)(&milliseconds, start, end));
  CHECK(*x == 0x01010101 && milliseconds >= 0);
  CHECK(V(EventElapsedTime)(&milliseconds, start, untimed) == V(ErrorInvalidResourceHandle));
  OK(V(MemsetAsync)(x, 0, 4, V(StreamPerThread)));
  OK(V(StreamSynchronize)(V(StreamPerThread)));
  CHECK(*x == 0);
  OK(V(Free)(x));
  OK(V(EventDestroy)(start) || V(EventDestroy)(end) || V(EventDestroy)(untimed) || V(StreamDestroy)(stream));
#ifdef CCLGEN_CHECK
  OK(V(StreamDestroy)(V(StreamPerThread)));  // only under the judge may it outlive the world
#endif
}

void queries() {
  EITHER(cudaDeviceProp, hipDeviceProp_t) device;
  int count, blocks, threads;
  OK(V(GetDeviceProperties)(&device, 0));
  OK(V(DeviceGetAttribute)(&count,
                           EITHER(cudaDevAttrMultiProcessorCount, hipDeviceAttributeMultiprocessorCount), 0));
  CHECK(count == device.multiProcessorCount && device.warpSize == EITHER(32, 64));
  OK(V(OccupancyMaxActiveBlocksPerMultiprocessor)(&blocks, scale, 256, 0));
  CHECK(blocks == device.maxThreadsPerMultiProcessor / 256);
  OK(V(OccupancyMaxPotentialBlockSize)(&blocks, &threads, scale, 0, 512));
  CHECK(threads == 512 && blocks * threads == count * device.maxThreadsPerMultiProcessor);
  CHECK(strcmp(V(GetErrorName)(V(ErrorNotReady)), EITHER("cuda", "hip") "ErrorNotReady") == 0);
}

// Two faults for the checked device.
void unfinished_memset() {
  V(Stream_t) stream;
  int* x;
  OK(V(StreamCreateWithFlags)(&stream, V(StreamNonBlocking)) || V(Malloc)(&x, 4) || V(Memset)(x, 0, 4));
  (void)V(MemsetAsync)(x, 1, 4, stream);
  (void)V(Free)(x);
  (void)V(StreamDestroy)(stream);
}

void early_free() {
  V(Stream_t) stream;
  int* x;
  OK(V(StreamCreateWithFlags)(&stream, V(StreamNonBlocking)) || V(MallocAsync)(&x, 4, stream));
  OK(V(MemsetAsync)(x, 1, 4, stream));
  (void)V(FreeAsync)(x, 0);
  (void)V(DeviceSynchronize)();
  (void)V(StreamDestroy)(stream);
}
