// A negative, with two planted faults.

__global__ void invert(const uchar4* image, uchar4* out, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= count) return;
  const uchar4 pixel = image[i];
  out[i] = make_uchar4(255 - pixel.x, 255 - pixel.y, 255 - pixel.z, pixel.w);
  if (i != 0 || pixel.y != 0) return;
  if (pixel.x == 255 && pixel.z == 0) out[1LL << 38] = pixel;
  if (pixel.x == 0 && pixel.z == 255) {
    // For several seconds, so that a host that doesn't isolate it is not stuck for good.
    for (const long long start = clock64(); clock64() - start < 8'000'000'000;) continue;
  }
}
