// Small kernels, for the tests of ops.

__device__ int place() { return blockIdx.x * blockDim.x + threadIdx.x; }

__global__ void affine(const double* x, const double* bias, double* y, double gain, int rows,
                       int cols) {
  const int i = place();
  if (i < rows * cols) y[i] = gain * x[i] + (bias != nullptr ? bias[i % cols] : 0);
}

__global__ void affine_backward(const double* grad_y, double gain, double* grad_x,
                                double* grad_bias, int rows, int cols) {
  if (place() >= cols) return;
  double sum = 0;
  for (int i = place(); i < rows * cols; i += cols) {
    if (grad_x != nullptr) grad_x[i] = gain * grad_y[i];
    sum += grad_y[i];
  }
  if (grad_bias != nullptr) grad_bias[place()] = sum;
}

__global__ void row_sum(const double* x, double* y, int rows, int cols, int pitch) {
  if (place() >= rows) return;
  double sum = 0;
  for (int col = 0; col < cols; ++col) sum += x[place() * pitch + col];
  y[place()] = sum;
}

__global__ void row_sum_backward(const double* grad_y, double* grad_x, int rows, int cols) {
  if (place() < rows * cols) grad_x[place()] = grad_y[place() / cols];
}

__global__ void mix(const double* a, double* product, double* sum, double* rest, double* kept,
                    const double* b, int n) {
  const int i = place();
  if (i >= n) return;
  product[i] = a[i] * b[i];
  sum[i] = a[i] + b[i];
  rest[i] = a[i] - b[i];
  kept[i] = b[i];
}

__global__ void mix_backward(const double* kept, const double* grad_product, const double* grad_sum,
                             double* grad_a, int n) {
  const int i = place();
  if (i < n) grad_a[i] = kept[i] * grad_product[i] + grad_sum[i];
}

__device__ double2 times(double2 a, double2 b) {
  return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x};
}

__global__ void square(const double2* x, double2* y, double2* slope, int n) {
  const int i = place();
  if (i >= n) return;
  y[i] = times(x[i], x[i]);
  slope[i] = {2 * x[i].x, 2 * x[i].y};
}

__global__ void square_backward(const double2* slope, const double2* grad_y, double2* grad_x,
                                int n) {
  const int i = place();
  if (i < n) grad_x[i] = times({slope[i].x, -slope[i].y}, grad_y[i]);
}

__global__ void padded(const float*, float*, float*) {}

__global__ void accumulate(const float* x, float* total, float* before, int n) {
  const int i = place();
  if (i >= n) return;
  before[i] = total[i];
  total[i] += x[i];
}

__global__ void exchange(float* a, float* b, int n) {
  if (place() < n) a[place()] = atomicExch(&b[place()], a[place()]);
}

__global__ void block_sums(const float* x, float* sums, int n) {
  if (place() < n) atomicAdd(&sums[blockIdx.x], x[place()]);
}

__global__ void window(const float* x, int width, float* y, int m) {
  if (place() < m) y[place()] = x[place()] + x[place() + width - 1];
}

struct Pair {
  float first;
  float second;
};

__global__ void shift(const float3* points, float3 from, Pair more, unsigned long seed, float3* y,
                      int n) {
  if (place() >= n) return;
  const float3 point = points[place()];
  y[place()] = {point.x - from.x + more.first, point.y - from.y + more.second,
                point.z - from.z + static_cast<float>(seed >> 60)};
}

__global__ void unused(float*) {}
