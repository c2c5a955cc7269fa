// y = A * x, where A is in compressed sparse rows.

template <typename IndexType, typename ValueType>
__global__ void spmv_scalar(const IndexType rows, const IndexType* row_start, const IndexType* col,
                            const ValueType* values, const ValueType* x, ValueType* y) {
  const IndexType row = blockDim.x * blockIdx.x + threadIdx.x;
  if (row >= rows) return;

  ValueType sum = 0;
  for (IndexType k = row_start[row]; k < row_start[row + 1]; k++) sum += values[k] * x[col[k]];
  y[row] = sum;
}

// LANES threads to a row: a whole warp, or part of one where rows are short.
template <int LANES>
__global__ void spmv_vector(int rows, const int* __restrict__ row_start,
                            const int* __restrict__ col, const float* __restrict__ values,
                            const float* __restrict__ x, float* __restrict__ y) {
  const int row = blockIdx.x * (blockDim.x / LANES) + threadIdx.x / LANES;
  const int lane = threadIdx.x & (LANES - 1);
  const unsigned mask = __ballot_sync(0xffffffff, row < rows);

  if (row < rows) {
    // Two lanes fetch the row's bounds for the rest.
    int bound = lane < 2 ? row_start[row + lane] : 0;
    const unsigned begin = __shfl_sync(mask, bound, 0, LANES);
    const unsigned end = __shfl_sync(mask, bound, 1, LANES);

    float sum = 0.0f;
    for (unsigned k = begin + lane; k < end; k += LANES) sum += values[k] * __ldg(&x[col[k]]);
    for (int delta = LANES / 2; delta > 0; delta >>= 1)
      sum += __shfl_down_sync(mask, sum, delta, LANES);
    if (lane == 0) y[row] = sum;
  }
}
