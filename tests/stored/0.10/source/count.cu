// x = 1, 2, 3 and so on. `each` says how many elements a thread has.

__global__ void count(int* x, int* each, int n) {
  const int first = (blockIdx.x * blockDim.x + threadIdx.x) * EACH;
  if (first == 0) *each = EACH;
  for (int i = first; i < first + EACH && i < n; ++i) x[i] = i + 1;
}
