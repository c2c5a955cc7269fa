#pragma once

/// Takes a long time to give 0, which no compiler can foresee.
inline __device__ int dawdle(float seed) {
  for (int turn = 0; turn < 1000; ++turn) seed = seed * 0.5f + 1;
  return seed > 100;
}
