#include <algorithm>
#include <fstream>
#include <iterator>

#include "conformance/suite.hpp"

namespace kerndock::test {
namespace {

bool cublas_is_loaded() {
  std::ifstream maps("/proc/self/maps");
  return contains(std::string(std::istreambuf_iterator<char>(maps), {}), "libcublas");
}

TEST_CASE_FIXTURE(OnDevice, "hello writes its greeting") {
  std::string text(10, '?');
  runtime.dispatch("hello", text);
  CHECK(text == std::string("New CUDA!") + '\0');
}

TEST_CASE_FIXTURE(OnDevice, "hand-written PTX runs") {
  Floats sum(1000);
  runtime.dispatch("vector_add", counting<float>(1000), Floats(1000, 5), sum);
  CHECK(sum == counting<float>(1000, 5));
}

TEST_CASE_FIXTURE(OnDevice, "inline PTX reads each thread's lane") {
  std::vector<unsigned> lanes(34);
  runtime.dispatch("lane_ids", lanes);
  CHECK((lanes[31] == 31 && lanes[32] == 0 && lanes[33] == 1));
}

template <class T>
void check_gemm(Stream& stream, int m, int n, int k) {
  // Small integers, whose sums are exact even in 16 bits.
  const auto make = [](int count, int period) {
    std::vector<T> values;
    values.reserve(count);
    for (int i = 0; i < count; ++i) values.emplace_back(i % period - 2);
    return values;
  };
  const std::vector<T> a = make(m * k, 5);
  const std::vector<T> b = make(k * n, 7);
  const Buffer<T> c = stream.upload(make(m * n, 3)).reshape({m, n});
  stream.dispatch("gemm", stream.upload(a).reshape({m, k}), stream.upload(b).reshape({k, n}), c);

  std::vector<double> expected(m * n);
  for (int i = 0; i < m * n * k; ++i) {
    expected[i / k] += static_cast<double>(a[i / k / n * k + i % k]) *
                       static_cast<double>(b[i % k * n + i / k % n]);
  }
  const std::vector<T> result = stream.download(c);
  CHECK(std::vector<double>(result.begin(), result.end()) == expected);
}

TEST_CASE("cuBLAS is loaded only by gemm, which multiplies f32 and f16 on the caller's stream" *
          doctest::skip(!KERNDOCK_HAS_CUBLAS)) {
  static OnDevice device;  // Static, so that cuBLAS has to shut down along with the process.
  Floats out(1);
  device.runtime.dispatch("saxpy", 1, Floats{1}, Floats{1}, out);
  CHECK(device.runtime.kernel("gemm").name() == "cublas.gemm");
  CHECK_FALSE(cublas_is_loaded());
  if (device.runtime.device() == "cpu") {
    CHECK_REFUSED(check_gemm<float>(device.stream, 1, 1, 1), kernel_failed, "cuBLAS needs a GPU");
    return;
  }
  for (const auto& [m, n, k] :
       {std::array{1, 1, 1}, {37, 19, 53}, {64, 128, 32}, {3, 2, 0}, {0, 2, 2}}) {
    check_gemm<float>(device.stream, m, n, k);
    check_gemm<Half>(device.stream, m, n, k);
  }
  CHECK(cublas_is_loaded() == !is_isolated());
  OnDevice brief;
  check_gemm<float>(brief.stream, 5, 4, 3);
}

}  // namespace
}  // namespace kerndock::test
