__global__ void axpy(float a, const float* x, const float* y, float* out, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = a * x[i] + y[i];
}

__global__ void by_hand(float a, const float* __restrict__ x, const float* __restrict__ y,
                        float* __restrict__ out, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float value = y[i];
  for (int step = 0; step < 8; ++step) value = fmaf(a, x[i], value);
  out[i] = value;
}
