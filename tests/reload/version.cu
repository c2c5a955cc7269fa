__device__ int offset;

__global__ void answer(int rounds, int* out) {
  for (int round = 0; round < rounds; ++round) asm volatile("");
  *out = VERSION + offset;
}
