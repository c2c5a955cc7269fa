// Trails behind bright things. The runtime keeps `glow` from one frame to the next.

namespace {

__device__ unsigned char linger(float& glow, unsigned char now, float decay) {
  glow = fmaxf(now, glow * decay);
  return glow + 0.5F;
}

}  // namespace

__global__ void trails(const uchar4* image, uchar4* out, float3* glow, float decay,
                       long long pixels) {
  const long long pixel = static_cast<long long>(blockIdx.x) * blockDim.x + threadIdx.x;
  if (pixel >= pixels) return;

  const uchar4 now = image[pixel];
  float3& kept = glow[pixel];
  out[pixel] = {linger(kept.x, now.x, decay), linger(kept.y, now.y, decay),
                linger(kept.z, now.z, decay), now.w};
}
