__global__ void square(const float* x, float* y, float* slope, float gain, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  y[i] = gain * x[i] * x[i];
  slope[i] = 2 * x[i];
}

__global__ void square_backward(const float* grad_y, const float* slope, float* grad_x, float gain, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) grad_x[i] = gain * slope[i] * grad_y[i];
}
