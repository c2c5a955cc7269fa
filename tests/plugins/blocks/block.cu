// Barriers and shared memory. Each kernel's threads write what they saw.

__device__ unsigned rank() {
  return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
}

// Threads outside [first, last) return before the barrier. The others rotate their numbers.
__global__ void rotate(int* out, unsigned first, unsigned last) {
  __shared__ int numbers[1024];
  const unsigned self = rank();
  if (self < first || self >= last) return;
  numbers[self] = blockIdx.x * 10000 + self;
  __syncthreads();
  const int next = numbers[self + 1 == last ? first : self + 1];
  __syncthreads();
  out[blockIdx.x * blockDim.x * blockDim.y * blockDim.z + rank()] = next;
}

__global__ void block_votes(int* out, unsigned yes) {
  const int count = __syncthreads_count(threadIdx.x < yes);
  const int all = __syncthreads_and(threadIdx.x < yes);
  const int any = __syncthreads_or(threadIdx.x < yes);
  out[threadIdx.x] = 100 * count + 10 * (all != 0) + (any != 0);
}

extern __shared__ int outside[];

__device__ int read_outside(int index) { return outside[index]; }

template <class T>
__device__ T* carve() {
  extern __shared__ __align__(16) unsigned char bytes[];
  return reinterpret_cast<T*>(bytes);
}

// Every `extern __shared__` array is the same memory, and no static one is.
__global__ void aliases(int* out, int n) {
  extern __shared__ int rows[][2], flat[];
  __shared__ alignas(16) int own[4], single;
  static __shared__ struct { int a, b; } pair;
  for (int i = threadIdx.x; i < n; i += blockDim.x) carve<int>()[i] = i;
  if (threadIdx.x == 0) own[3] = single = pair.b = -1;
  __syncthreads();
  if (threadIdx.x != blockDim.x - 1) return;
  out[0] = read_outside(n - 1);
  out[1] = rows[1][1];
  out[2] = flat[2];
  out[3] = own[3] + single + pair.b;
}

// Each thread waits for the one after it, so they can only finish from the last to the first.
__global__ void relay(int* out) {
  __shared__ volatile int turn;
  __shared__ int atomic_turn;
  if (threadIdx.x == 0) atomic_turn = turn = blockDim.x - 1;
  __syncthreads();
  const int self = threadIdx.x;
  while (turn != self) continue;
  out[self] = 1;
  turn = self - 1;
  while (atomicAdd(&atomic_turn, 0) != self) continue;
  out[self] += self + 1 == blockDim.x ? 0 : out[self + 1];
  __threadfence_block();
  atomicSub(&atomic_turn, 1);
}

__global__ void __launch_bounds__(1 << 6, 2) bounded(int* out) { out[threadIdx.x] = 1; }

// Local memory that is live across a barrier, near a GPU's usual limit.
__global__ void deep(int* out, int step) {
  int local[4096];
  for (int i = 0; i < 4096; ++i) local[i * step % 4096] = i + threadIdx.x;
  __syncthreads();
  out[threadIdx.x] = local[4095 * step % 4096];
}
