// It includes nothing, so that bare NVRTC can compile it too, and as quickly as it ever does.
extern "C" __global__ void saxpy(float a, const float* x, const float* y, float* out, size_t n) {
  for (size_t i = blockIdx.x * size_t{blockDim.x} + threadIdx.x; i < n;
       i += gridDim.x * blockDim.x) {
    out[i] = a * x[i] + y[i];
  }
}
