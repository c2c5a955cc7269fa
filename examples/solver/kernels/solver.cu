// Ordinary kernels, each for one line of the method. None knows of its neighbours.

namespace {

__device__ unsigned thread_in_grid() { return blockIdx.x * blockDim.x + threadIdx.x; }

/// Once the solution is exact, both are 0.
__device__ double ratio(const double* above, const double* below) {
  return *below != 0 ? *above / *below : 0;
}

}  // namespace

__global__ void laplace(const double* x, double* out, unsigned side) {
  const unsigned i = thread_in_grid();
  if (i >= side * side) return;
  const unsigned row = i / side, col = i % side;
  const double around = (row > 0 ? x[i - side] : 0) + (row + 1 < side ? x[i + side] : 0) +
                        (col > 0 ? x[i - 1] : 0) + (col + 1 < side ? x[i + 1] : 0);
  out[i] = 4 * x[i] - around;
}

__global__ void add_share(double sign, const double* above, const double* below, const double* x,
                          double* y, unsigned n) {
  const unsigned i = thread_in_grid();
  if (i < n) y[i] += sign * ratio(above, below) * x[i];
}

__global__ void turn(const double* above, const double* below, const double* x, double* y,
                     unsigned n) {
  const unsigned i = thread_in_grid();
  if (i < n) y[i] = x[i] + ratio(above, below) * y[i];
}
