#include "include/outer.cuh"

__global__ void amplify(float* x, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) x[i] *= gain;
}
