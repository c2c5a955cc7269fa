// Small effects, whose results are exact.

__global__ void expose(const float* image, float* out, float gain, int mode, int rows, int cols) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < rows * cols) out[i] = image[i] * (mode == 1 ? -gain : gain);
}

__global__ void tint(float3 colour, const float3* image, float3* out, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = {image[i].x * colour.x, image[i].y * colour.y, image[i].z * colour.z};
}

__global__ void trail(const float* image, float* history, float* out, float decay, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) out[i] = history[i] = history[i] * decay + image[i];
}

__global__ void offset(const float* x, const float* bias, float amount, float* out, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = x[i] + amount + (bias != nullptr ? bias[i] : 0);
}
