// All-pairs gravity. A body is a float4: its position, and its mass in w.

#include <cuda_runtime.h>

#include <chrono>
#include <cmath>
#include <iostream>
#include <vector>

using std::cout;
using std::vector;

#define CHECK(call)                                                 \
  do {                                                              \
    if ((call) != cudaSuccess) {                                    \
      cout << #call ": " << cudaGetErrorString(cudaGetLastError()); \
      return 1;                                                     \
    }                                                               \
  } while (false)

static const float SOFTENING = 0.01f;

inline __host__ __device__ float3 operator-(float4 a, float4 b) {
  return make_float3(a.x - b.x, a.y - b.y, a.z - b.z);
}
inline __host__ __device__ float3 operator*(float3 a, float s) {
  return {a.x * s, a.y * s, a.z * s};
}
inline __host__ __device__ void operator+=(float3& a, float3 b) {
  a.x += b.x;
  a.y += b.y;
  a.z += b.z;
}
inline __host__ __device__ float dot(float3 a, float3 b) {
  return a.x * b.x + a.y * b.y + a.z * b.z;
}

extern __shared__ float4 sharedBodies[];

__device__ float3 pullOfTile(float4 me) {
  float3 pull = {0.0f, 0.0f, 0.0f};
#pragma unroll 8
  for (unsigned j = 0; j < blockDim.x; j++) {
    float3 r = sharedBodies[j] - me;
    float inverse = rsqrtf(dot(r, r) + SOFTENING);
    pull += r * (sharedBodies[j].w * inverse * inverse * inverse);
  }
  return pull;
}

__global__ void accelerations(const float4* __restrict__ bodies, float3* __restrict__ acc, int n) {
  const float4 nothing = make_float4(0, 0, 0, 0);
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  float4 me = i < n ? bodies[i] : nothing;

  float3 a = make_float3(0, 0, 0);
  for (unsigned tile = 0; tile < gridDim.x; tile++) {
    unsigned j = tile * blockDim.x + threadIdx.x;
    sharedBodies[threadIdx.x] = j < n ? bodies[j] : nothing;
    __syncthreads();
    a += pullOfTile(me);
    __syncthreads();
  }
  if (i < n) acc[i] = a;
}

int main() {
  const int n = 4096, threads = 128;
  vector<float4> bodies(n);
  for (int i = 0; i < n; i++) bodies[i] = make_float4(std::cos(i), std::sin(i), 0, 1.0f / n);

  float4* d_bodies;
  float3* d_acc;
  CHECK(cudaMalloc(&d_bodies, n * sizeof(float4)));
  CHECK(cudaMalloc(&d_acc, n * sizeof(float3)));
  CHECK(cudaMemcpy(d_bodies, bodies.data(), n * sizeof(float4), cudaMemcpyDefault));

  cudaEvent_t start, stop;
  CHECK(cudaEventCreate(&start));
  CHECK(cudaEventCreate(&stop));
  CHECK(cudaEventRecord(start));
  accelerations<<<n / threads, threads, threads * sizeof(float4)>>>(d_bodies, d_acc, n);
  CHECK(cudaEventRecord(stop));
  CHECK(cudaEventSynchronize(stop));

  float ms = 0;
  CHECK(cudaEventElapsedTime(&ms, start, stop));
  const std::chrono::duration<double> seconds = std::chrono::duration<float, std::milli>(ms);
  cout << double(n) * n / seconds.count() << " interactions a second\n";
  return 0;
}
