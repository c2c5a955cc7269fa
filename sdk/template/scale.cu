// Ordinary CUDA. plugin.toml says what it takes, and how many threads it needs.

__global__ void scale(float factor, const float* x, float* out, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = factor * x[i];
}
