#define INDEX (blockIdx.x * blockDim.x + threadIdx.x)

__constant__ float weight = 1;
__constant__ float table[4] = {0.5f, -1, 2, 0.25f};

__global__ void weigh(float a, const float* x, float* out, int n) {
  const int i = INDEX;
  if (i < n) out[i] = fmaf(weight, x[i], a);
}

__global__ void look_up(float a, const float* x, float* out, int n) {
  const int i = INDEX;
  if (i < n) out[i] = fmaf(table[i % 4], x[i], a);
}
