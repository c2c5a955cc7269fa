// Magnifying, with a texture to blend the pixels and to repeat the edges.

namespace {

__device__ unsigned char to_byte(float fraction) { return fraction * 255 + 0.5F; }

}  // namespace

__global__ void zoom(cudaTextureObject_t image, uchar4* out, float factor, int sampling, int rows,
                     int cols) {
  const long long pixel = static_cast<long long>(blockIdx.x) * blockDim.x + threadIdx.x;
  const long long row = pixel / cols;
  if (row >= rows) return;

  const auto source = [&](long long index, int count) {
    const float place = (index + 0.5F - count / 2.0F) / factor + count / 2.0F;
    return sampling == 0 ? floorf(place) + 0.5F : place;
  };
  const float4 seen = tex2D<float4>(image, source(pixel % cols, cols), source(row, rows));
  out[pixel] = {to_byte(seen.x), to_byte(seen.y), to_byte(seen.z), to_byte(seen.w)};
}
