// Inline PTX has no meaning on the CPU. Without the fallback the file would still build, and the
// kernel would say why it has no CPU code.
__device__ unsigned lane_id() {
#ifdef KERNDOCK_CPU
  return ((threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x) % warpSize;
#else
  unsigned lane;
  asm("mov.u32 %0, %%laneid;" : "=r"(lane));
  return lane;
#endif
}

__global__ void lane_ids(unsigned* out, unsigned n) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n && threadIdx.y == 0 && threadIdx.z == 0) out[i] = lane_id();
}
