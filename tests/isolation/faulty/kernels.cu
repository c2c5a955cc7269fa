// Kernels that go wrong, and a few that don't.

__device__ float gain = 1;
__device__ float spare;

__device__ int thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

/// Far past any allocation.
__device__ void write_astray(float* out) { out[1LL << 38] = 1; }

__device__ void spin(long long ticks) {
  for (const long long start = clock64(); clock64() - start < ticks;) continue;
}

__global__ void set(float value, float* out, int n) {
  if (thread_index() < n) out[thread_index()] = value;
}

__global__ void set_rows(float value, float* out, int rows, int cols, int pitch) {
  const int i = thread_index();
  if (i < rows * cols) out[i / cols * pitch + i % cols] = value;
}

__global__ void bump(float* x, int n) {
  if (thread_index() < n) x[thread_index()] += 1;
}

__global__ void scale(const float* x, float* out, int n) {
  if (thread_index() < n) out[thread_index()] = gain * x[thread_index()];
}

__global__ void follow(const unsigned long long* address, float* out) {
  if (thread_index() == 0) *out = *reinterpret_cast<const float*>(*address);
}

__global__ void count(float* calls, float* out, bool strays) {
  if (thread_index() != 0) return;
  *out = *calls += 1;
  if (strays) write_astray(out);
}

__global__ void stray(float* out, int n) {
  if (thread_index() < n) write_astray(out);
}

__global__ void stop(float* out, int n) {
  if (thread_index() < n) __trap();
}

__global__ void hang(float* out, int n) {
  if (thread_index() != 0) return;
  *static_cast<volatile float*>(out) = 1;
  __threadfence_system();
  spin(8'000'000'000);
}

__global__ void linger(long long ticks, float* out) {
  if (thread_index() != 0) return;
  spin(ticks);
  *out = 1;
}

__global__ void where(unsigned long long* out) {
  if (thread_index() == 0) *out = reinterpret_cast<unsigned long long>(&spare);
}
