// y = a * x, with EACH elements to a thread.

__global__ void scale(float a, const float* x, float* y, int n) {
  const int first = (blockIdx.x * blockDim.x + threadIdx.x) * EACH;
  for (int i = first; i < first + EACH && i < n; ++i) y[i] = a * x[i];
}
