#pragma once

// What the pipeline's kernel does to a pixel, which the host repeats to check that it ran in order.

#ifdef __CUDACC__
#define ON_BOTH_SIDES __host__ __device__
#else
#define ON_BOTH_SIDES
#endif

ON_BOTH_SIDES inline unsigned scrambled(unsigned pixel, unsigned salt, int rounds) {
  for (int round = 0; round < rounds; ++round) pixel = (pixel ^ pixel >> 15) * 0x2c1b3c6dU + salt;
  return pixel;
}
