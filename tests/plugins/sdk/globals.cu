static __constant__ float weights[3] = {1, 1, 1};

namespace stats {
__device__ unsigned calls;
}

__global__ void weigh(float* x) {
  if (threadIdx.x < 3) x[threadIdx.x] *= weights[threadIdx.x];
}

__global__ void count_call() { ++stats::calls; }
