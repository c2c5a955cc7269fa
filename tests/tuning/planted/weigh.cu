// y = weight * x, by way of scratch. A TILE of 1 is slow.

#include "dawdle.cuh"

__constant__ int weight = 1;

template <class T, int TILE>
__global__ void weigh(const T* x, T* y, int* ran, T* room, int n) {
  const int i = blockIdx.x * TILE + threadIdx.x;
  if (i == 0) *ran = TILE;
  if (i >= n) return;
  room[i] = TILE == 1 ? x[i] + dawdle(x[i]) : x[i];
  y[i] = room[i] * weight;
}
