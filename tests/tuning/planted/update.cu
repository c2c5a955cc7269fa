// y += x, and out = 2 y. MODE picks the way.

#include "dawdle.cuh"

__global__ void update(const float* x, float* y, float* out, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
#if MODE == 9
#error this configuration is not to be compiled
#endif
  if (MODE == 7 && i == n) out[i] = 0;  // Just past the end.
  if (i >= n) return;
  float sum = y[i] + x[i];
  if (MODE == 0) sum += dawdle(x[i]);
  if (MODE == 2) sum = y[i];
  if (MODE == 3 && i == n - 1) return void(y[i] = sum);
  if (MODE == 4) out[i + (1LL << 40)] = 0;
  while (MODE == 5 && *static_cast<const volatile float*>(x) < 2) continue;
  if (MODE == 6 && n % 64 != 0) sum += 1;  // It is right at a round size.
  if (MODE == 8) const_cast<float*>(x)[i] = 0;
  y[i] = sum;
  out[i] = 2 * sum;
}
