// Sums each row of a matrix that has any strides.

__global__ void row_sums(const float* x, float* sums, int rows, int cols, int down, int across) {
  const int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= rows) return;
  float sum = 0;
  for (int col = 0; col < cols; ++col) sum += x[row * down + col * across];
  sums[row] = sum;
}
