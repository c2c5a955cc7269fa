// The bundled kernels, each beside the best that the toolkit has for the same work.

#include <cublas_v2.h>

#include <cstdint>
#include <memory>

#include "bench/measure.hpp"
#include "bench/workload.hpp"

extern "C" int cub_sum(void* scratch, std::size_t* scratch_bytes, const float* x, float* result,
                       int n, CUstream stream);
extern "C" int cub_histogram(void* scratch, std::size_t* scratch_bytes, const float* x, float low,
                             float high, std::uint32_t* counts, int n, int bins, CUstream stream);

namespace kerndock::bench {
namespace {

constexpr int side = 1 << 14;
constexpr int count = side * side;
constexpr double array_gigabytes = 1e-9 * count * sizeof(float);
constexpr std::size_t rounds = 21;

void check_status(int status, const std::string& call) {
  if (status != 0) throw std::runtime_error(call + " failed with " + std::to_string(status));
}

using Cublas = std::unique_ptr<cublasContext, decltype(&cublasDestroy)>;

Cublas cublas_on(CUstream stream, cublasPointerMode_t scalars) {
  cublasHandle_t handle = nullptr;
  check_status(cublasCreate(&handle), "cublasCreate");
  Cublas cublas(handle, cublasDestroy);
  check_status(cublasSetStream(handle, stream), "cublasSetStream");
  check_status(cublasSetPointerMode(handle, scalars), "cublasSetPointerMode");
  return cublas;
}

/// Samples how much a second `call` gets through, if each does `amount`.
std::function<double()> rate(Workload& w, double amount, const std::function<void()>& call) {
  return [&w, amount, call] {
    constexpr int calls = 16;
    const double time = microseconds([&] {
      for (int i = 0; i < calls; ++i) call();
      w.stream.synchronize();
    });
    return amount * calls / time * 1e6;
  };
}

void dot(Workload& w) {
  const Cublas cublas = cublas_on(w.native(), CUBLAS_POINTER_MODE_DEVICE);
  const Buffer<float> result = w.stream.allocate<float>(1);
  const auto by_cublas = [&] {
    check_status(cublasSdot(cublas.get(), count, w.x.data(), 1, w.y.data(), 1, result.data()),
                 "cublasSdot");
  };
  const auto reading = [&](const auto& call) { return rate(w, 2 * array_gigabytes, call); };
  compare("Bytes read by a dot product of 2^28 floats", "GB/s", rounds,
          {{"cublasSdot", reading(by_cublas)},
           {"dot", reading([&] { w.stream.dispatch("dot", w.x, w.y, result); })}});
}

void reductions(Workload& w) {
  const Buffer<float> result = w.stream.allocate<float>(1);
  std::size_t bytes = 0;
  const auto by_cub = [&](void* scratch) {
    check_status(cub_sum(scratch, &bytes, w.x.data(), result.data(), count, w.native()), "CUB");
  };
  by_cub(nullptr);
  const Buffer<std::uint8_t> scratch = w.stream.allocate<std::uint8_t>(bytes);
  const Buffer<float> misaligned = w.x.slice(1, count - 1);
  const auto reading = [&](const auto& call) { return rate(w, array_gigabytes, call); };
  compare("Bytes read by a reduction of 2^28 floats", "GB/s", rounds,
          {{"cub::DeviceReduce::Sum", reading([&] { by_cub(scratch.data()); })},
           {"sum", reading([&] { w.stream.dispatch("sum", w.x, result); })},
           {"sum, misaligned", reading([&] { w.stream.dispatch("sum", misaligned, result); })},
           {"max", reading([&] { w.stream.dispatch("max", w.x, result); })}});
}

/// The workload's values go evenly from 0 to about 1, so `high` decides how many bins they reach.
void histogram(Workload& w, float high, const std::string& spread) {
  constexpr int bins = 256;
  const Buffer<std::uint64_t> counts = w.stream.allocate<std::uint64_t>(bins);
  // CUB is given its quickest form. With counts of 64 bits it is several times slower.
  const Buffer<std::uint32_t> narrow_counts = w.stream.allocate<std::uint32_t>(bins);
  std::size_t bytes = 0;
  const auto by_cub = [&](void* scratch) {
    check_status(cub_histogram(scratch, &bytes, w.x.data(), 0, high, narrow_counts.data(), count,
                               bins, w.native()),
                 "CUB");
  };
  by_cub(nullptr);
  const Buffer<std::uint8_t> scratch = w.stream.allocate<std::uint8_t>(bytes);
  const auto reading = [&](const auto& call) { return rate(w, array_gigabytes, call); };
  compare("Bytes read by a histogram of 2^28 floats, " + spread, "GB/s", rounds,
          {{"cub::DeviceHistogram::HistogramEven", reading([&] { by_cub(scratch.data()); })},
           {"histogram", reading([&] { w.stream.dispatch("histogram", w.x, 0, high, counts); })}});
}

void images(Workload& w) {
  const Buffer<float> x = w.x.reshape({side, side});
  const Buffer<float> out = w.out.reshape({side, side});
  const auto copy = [&] {
    check(cuMemcpyDtoDAsync(address_of(out), address_of(x), count * sizeof(float), w.native()));
  };
  std::vector<Contender> contenders{{"device-to-device copy", rate(w, 2 * array_gigabytes, copy)}};
  for (const char* name : {"transpose", "dct", "idct", "blur"}) {
    const auto call = [&, name] { w.stream.dispatch(name, x, out); };
    contenders.push_back({name, rate(w, 2 * array_gigabytes, call)});
  }
  compare("Bytes read and written, at 16384 by 16384 floats", "GB/s", rounds, contenders);
}

void matmul(Workload& w, int n) {
  const Cublas cublas = cublas_on(w.native(), CUBLAS_POINTER_MODE_HOST);
  const Buffer<float> a = w.x.slice(0, n * n).reshape({n, n});
  const Buffer<float> b = w.y.slice(0, n * n).reshape({n, n});
  const Buffer<float> c = w.out.slice(0, n * n).reshape({n, n});
  const auto by_cublas = [&] {
    const float one = 1;
    const float zero = 0;
    // cuBLAS reads a row-major matrix as its transpose, so it is asked for c' = b' a'.
    check_status(cublasSgemm(cublas.get(), CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, b.data(), n,
                             a.data(), n, &zero, c.data(), n),
                 "cublasSgemm");
  };
  const double teraflop = 2e-12 * n * n * n;
  compare("A product of f32 matrices of side " + std::to_string(n), "TF/s", rounds,
          {{"cublasSgemm", rate(w, teraflop, by_cublas)},
           {"matmul", rate(w, teraflop, [&] { w.stream.dispatch("matmul", a, b, c); })}});
}

}  // namespace
}  // namespace kerndock::bench

int main() {
  using namespace kerndock::bench;
  const kerndock::Runtime runtime({.device = "cuda"});
  enter_context();
  Workload w(runtime, count);
  dot(w);
  reductions(w);
  histogram(w, 1, "spread evenly over 256 bins");
  histogram(w, 512, "all in one of 256 bins");
  images(w);
  matmul(w, 4096);
  matmul(w, 1024);
}
