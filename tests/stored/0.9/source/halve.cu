template <int Run>
__global__ void halve(float* x, int n) {
  const int first = Run * (blockIdx.x * blockDim.x + threadIdx.x);
  for (int i = first; i < first + Run && i < n; ++i) x[i] /= 2;
}
