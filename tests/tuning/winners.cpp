// Quick candidates whose faults no small call on the device need show.

#include "planted.hpp"

namespace kerndock::test {
namespace {

struct Tempted : Planted {
  /// Why MODE 1 of that body was rejected. Only MODE 0 has `delay`, which is 0.
  std::string reason(const std::string& keys, const std::string& body,
                     const std::string& y = "out f32 y[n]") {
    write_plugin("tempting",
                 text("[kernels.k]\nsource = 'k.cu'\nconstants = {{ MODE = [0, 1] }}\nblock = 64\n"
                      "params = ['in f32 x[n]', '{}', 'i32 n']\n{}",
                      y, keys),
                 text(R"(#include "../planted/dawdle.cuh"
__global__ void k(const float* x, float* y, int n) {{
  const int t = threadIdx.x, i = blockIdx.x * 64 + t;
  const float delay = MODE == 0 && i < 4096 && i < n ? dawdle(x[i]) : 0;
  {}
}})",
                      body));
    config.plugin_paths = {*this / "tempting"};
    const TuneReport report = Runtime(config).tune("k", {}, arg("n", 4096));
    INFO(join(report.warnings, "\n"));
    CHECK(report.is_default);
    REQUIRE(report.rejected.size() == 1);
    return report.rejected[0].reason;
  }
};

TEST_CASE_FIXTURE(Tempted, "a candidate that lacks a barrier is rejected, though it may be lucky") {
  CHECK_MENTIONS(reason("threads = 'n'", R"(__shared__ float s[64];
  s[t] = i < n ? x[i] : 0;
  if (MODE == 0) __syncthreads();
  if (i < n) y[i] = s[t > 0 ? t - 1 : 0] + delay;)"),
                 ": y[");
}

TEST_CASE_FIXTURE(Tempted, "a candidate that breaks the promise to be pointwise is rejected") {
  CHECK_MENTIONS(reason("threads = 'n'\npointwise = true",
                        "const int j = MODE == 0 ? i : n - 1 - i; if (i < n) y[j] = x[j] + delay;"),
                 "pointwise");
}

TEST_CASE_FIXTURE(Tempted, "a candidate that fails only far above the tuned size is rejected") {
  CHECK_MENTIONS(reason("grid = 'min(ceil_div(n, 64), MODE == 0 ? 1000000 : 512)'",
                        "if (i < n) y[i] = x[i] + delay;"),
                 "unwritten: y[32768]");
}

TEST_CASE_FIXTURE(Tempted, "a kernel with state is compared in its first call, and in a second") {
  write_plugin("forgets", R"toml([kernels.k]
source = "k.cu"
params = ["in f32 x[n]", "state f32 total[n]", "out f32 y[n]", "i32 n"]
constants = { MODE = [0, 1, 2, 3] }
threads = "n")toml",
               R"(__global__ void k(const float* x, float* total, float* y, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  const bool is_first = total[i] == 0;
  y[i] = MODE == 1 ? total[i] = x[i] : MODE == 2 ? x[i] : total[i] += x[i];
  if (MODE == 3 && is_first) y[i] = 0;
})");
  config.plugin_paths = {*this / "forgets"};
  CHECK(Runtime(config).tune("k", {}, arg("n", 64)).rejected.size() == 3);
}

TEST_CASE_FIXTURE(Tempted, "a kernel that has no other calls is tried in place in the tuned one") {
  CHECK_MENTIONS(reason("threads = 'n'\nin_place = true\ncheck.skip = 'a test'",
                        "if (i < n && MODE == 1) y[i] = 0;\nif (i < n) y[i] = x[i] + delay;"),
                 "in_place: ");
}

TEST_CASE_FIXTURE(Tempted, "a long sum may be made in another order") {
  write_plugin("sums", R"toml([kernels.k]
source = "k.cu"
params = ["in f32 x[n]", "out f32 y[1]", "i32 n"]
constants = { SUMS = [1, 8] }
grid = 1
block = 1)toml",
               R"(#include "../planted/dawdle.cuh"
__global__ void k(const float* x, float* y, int n) {
  float sums[SUMS] = {};
  for (int i = 0; i < n; ++i) sums[i % SUMS] += x[i] * x[i];
  for (int i = 1; i < SUMS; ++i) sums[0] += sums[i];
  for (int i = 0; i < 64 && i < n && SUMS == 1; ++i) sums[0] += dawdle(x[i]);
  *y = sums[0];
})");
  config.plugin_paths = {*this / "sums"};
  CHECK(Runtime(config).tune("k", {}, arg("n", 64)).rejected.empty());
}

TEST_CASE_FIXTURE(Tempted, "a zero doesn't pass for one small result") {
  CHECK_MENTIONS(
      reason("grid = 1", "if (i == 0) *y = MODE == 0 ? 1e-7f + delay : 0;", "out f32 y[1]"),
      "wrong: y[0]");
}

}  // namespace
}  // namespace kerndock::test
