__global__ void fill(long long first, double* out, long long n) {
  const long long i = 1LL * blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = static_cast<double>(first + i) * (first + i);
}
