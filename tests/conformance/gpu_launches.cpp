#include <algorithm>

#include "conformance/suite.hpp"

namespace kerndock::test {
namespace {

TEST_CASE_FIXTURE(OnDevice,
                  "large shared memory is opted in to, by the sum of static and dynamic") {
  for (const int bytes : {1024, 48 * 1024, 60 * 1024}) {
    Ints x = counting<int>(bytes / sizeof(int));
    runtime.dispatch("reverse", x);
    std::reverse(x.begin(), x.end());
    CHECK(x == counting<int>(x.size()));
  }
  Ints too_many(100000);
  CHECK_REFUSED(runtime.dispatch("reverse", too_many), bad_launch, "shared = 400000 bytes",
                "beside 256 of static");
}

TEST_CASE_FIXTURE(OnDevice, "a kernel's own launch bounds are named") {
  Ints out(1);
  CHECK_REFUSED(runtime.dispatch("gpu.bounded", out), bad_launch, "256 threads",
                "128 for this kernel");
  runtime.dispatch("gpu.bounded", Launch{.block = {128}}, out);
  CHECK(out == Ints{128});
}

TEST_CASE_FIXTURE(OnDevice, "blocks in a cluster see each other's shared memory") {
  std::vector<unsigned> out(6);
  try {
    runtime.dispatch("cluster_ranks", out);
    CHECK(out == std::vector<unsigned>{1, 0, 3, 2, 5, 4});
  } catch (const Error& error) {
    CHECK_MENTIONS(error.what(), "this device has no clusters");
    MESSAGE("skipped: this GPU has no clusters");
  }
}

TEST_CASE_FIXTURE(OnDevice, "a cooperative grid can synchronise, and one too large is refused") {
  Ints total(1);
  runtime.dispatch("grid_sum", Launch{.grid = {10}}, total);
  CHECK(total == Ints{45});
  CHECK_REFUSED(runtime.dispatch("grid_sum", Launch{.grid = {1000000}}, total), bad_launch,
                "gpu.grid_sum: a cooperative grid of 1000000 blocks", "the limit is");
}

TEST_CASE_FIXTURE(OnDevice, "saxpy is right past 2^31 elements") {
  constexpr std::size_t n = (std::size_t{1} << 31) + 5;
  const Buffer<float> all = stream.allocate<float>(n + 2);
  for (const std::size_t shift : {0, 1}) {
    const Buffer<float> x = all.slice(shift, n);
    const std::vector<Buffer<float>> samples{x.slice(0, 16), x.slice(n / 2, 16),
                                             x.slice(n - 16, 16)};
    for (const Buffer<float>& sample : samples) stream.upload(counting<float>(16), sample);
    stream.upload(Floats{7}, all.slice(shift + n, 1));
    stream.dispatch("saxpy", 2, x, x, x);
    for (const Buffer<float>& sample : samples) {
      CHECK(stream.download(sample) ==
            Floats{0, 3, 6, 9, 12, 15, 18, 21, 24, 27, 30, 33, 36, 39, 42, 45});
    }
    CHECK(stream.download(all.slice(shift + n, 1)) == Floats{7});
  }
}

TEST_CASE_FIXTURE(OnDevice, "a buffer on another device is refused, with how to move it") {
  const Buffer<float> on_cpu = Runtime(Config{.device = "cpu"}).stream().upload(Floats{1});
  Floats out(1);
  CHECK_REFUSED(stream.dispatch("saxpy", 1, Floats{1}, on_cpu, out), bad_argument,
                "blas.saxpy: y is on cpu, but the stream is on cuda:0 (wrong device); stream.copy");
}

}  // namespace
}  // namespace kerndock::test
