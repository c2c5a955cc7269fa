#define INDEX (blockIdx.x * blockDim.x + threadIdx.x)

__global__ void reverse(float a, const float* __restrict__ x, float* __restrict__ out, int n) {
  const int i = INDEX;
  if (i >= n) return;
  out[i] = fmaf(a, x[n - 1 - i], 0.125f);
}

// It lets what follows it start at once, and only then dawdles and does its work.
__global__ void eager(float a, const float* x, float* out, int n) {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
  const int i = INDEX;
  unsigned churn = i;
  for (int round = 0; round < (i % 64 < 32 ? 2000 : 0); ++round) churn = churn * churn + round;
  if (i < n) out[i] = churn != 12345 ? a - x[n - 1 - i] : 0;
}

__global__ void rotate(float a, const float* x, float* out, int n) {
  extern __shared__ float values[];
  for (int i = threadIdx.x; i < n; i += blockDim.x) values[i] = x[i];
  __syncthreads();
  for (int i = threadIdx.x; i < n; i += blockDim.x) out[i] = fmaf(a, values[(i + 37) % n], 0.5f);
}

__global__ void centre(float a, const float* x, float* out, int n) {
  __shared__ float sums[32];
  float sum = 0;
  for (int i = threadIdx.x; i < n; i += blockDim.x) sum += x[i];
  for (int step = 16; step != 0; step /= 2) sum += __shfl_down_sync(~0u, sum, step);
  if (threadIdx.x % 32 == 0) sums[threadIdx.x / 32] = sum;
  __syncthreads();
  if (threadIdx.x < 32) {
    sum = threadIdx.x < 8 ? sums[threadIdx.x] : 0;
    for (int step = 4; step != 0; step /= 2) sum += __shfl_down_sync(~0u, sum, step);
    if (threadIdx.x == 0) sums[31] = sum / n;
  }
  __syncthreads();
  for (int i = threadIdx.x; i < n; i += blockDim.x) out[i] = fmaf(a, sums[31], x[i]);
}

// Its barrier counts on the threads that have returned not being waited for.
__global__ void leave_early(float a, const float* x, float* out, int n) {
  __shared__ float some[256];
  const int i = INDEX;
  if (i >= n) return;
  some[threadIdx.x] = x[i];
  __syncthreads();
  out[i] = fmaf(a, some[threadIdx.x / 2], 0.25f);
}

// Its sums are of small whole numbers, so their order doesn't matter.
__global__ void tally(float a, const float* x, float* out, int n) {
  const int i = INDEX;
  if (i < n && x[i] > a) atomicAdd(&out[i / 3], 1.0f);
}

// Its array doesn't say that it is aligned for a vector.
__global__ void by_vectors(float a, const float* x, float* out, int n) {
  __shared__ float tile[256];
  const int i = INDEX;
  tile[threadIdx.x] = i < n ? x[i] : 0;
  __syncthreads();
  const float4 four = reinterpret_cast<const float4*>(tile)[threadIdx.x / 4];
  if (i < n) out[i] = fmaf(a, four.x, fmaxf(four.y, fminf(four.z, four.w)));
}

__global__ void less_first(float a, const float* x, float* out, int n) {
  __shared__ float first;
  const int i = INDEX;
  if (threadIdx.x == 0) first = x[i];
  __syncthreads();
  if (i < n) out[i] = fmaf(a, first, x[i]);
}
