// A small image with something of all that the readers look for.

__constant__ float weights[4];
__device__ int calls;

__global__ void gather(const int* places, float* out, double scale) {
  __shared__ float tile[32];
  float local[16];
  for (int i = 0; i < 16; ++i) local[places[i] % 16] = weights[i % 4];
  tile[threadIdx.x] = local[places[16] % 16];
  __syncthreads();
  out[threadIdx.x] = tile[31 - threadIdx.x] * scale + atomicAdd(&calls, 1);
}
