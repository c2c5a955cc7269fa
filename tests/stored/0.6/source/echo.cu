__global__ void echo(const float* x, float* sums, float* out, float gain, int mode, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = sums[i] += (mode ? -gain : gain) * x[i];
}
