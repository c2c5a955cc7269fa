// CUDA kernels on the CPU back end, beside the loops that one would write for a CPU.

#include <sched.h>

#include <cstdio>
#include <thread>

#include "bench/measure.hpp"
#include "kerndock/kerndock.hpp"

namespace kerndock::bench {
namespace {

using Floats = std::vector<float>;

Runtime on_all_cores() {
  return Runtime(Config{.device = "cpu", .plugin_paths = {KERNDOCK_ON_CPU_PLUGIN}});
}

/// A runtime takes as many cores as the thread that makes it may use.
Runtime on_one_core() {
  std::optional<Runtime> runtime;
  std::jthread([&] {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(::sched_getcpu(), &one);
    ::sched_setaffinity(0, sizeof one, &one);
    runtime = on_all_cores();
  }).join();
  return runtime.value();
}

template <class Work>
std::function<double()> in_milliseconds(Work work) {
  return [work] { return microseconds(work) / 1000; };
}

[[gnu::noinline]] void plain_saxpy(float a, const float* x, const float* y, float* out, int n) {
  for (int i = 0; i < n; ++i) out[i] = a * x[i] + y[i];
}

[[gnu::noinline]] void naive_matmul(const float* a, const float* b, float* c, int n) {
  for (int row = 0; row < n; ++row) {
    for (int column = 0; column < n; ++column) {
      float sum = 0;
      for (int k = 0; k < n; ++k) sum += a[row * n + k] * b[k * n + column];
      c[row * n + column] = sum;
    }
  }
}

void saxpy(const Runtime& runtime) {
  const int n = 1 << 24;
  const Floats x(n, 1);
  const Floats y(n, 2);
  Floats out(n);
  compare("saxpy of 2^24 floats on one core", "ms", 21,
          {{"a plain loop",
            in_milliseconds([&] { plain_saxpy(2, x.data(), y.data(), out.data(), n); })},
           {"the kernel", in_milliseconds([&] { runtime.dispatch("saxpy", 2, x, y, out); })}});
}

void barriers(const Runtime& runtime) {
  const int count = 500;
  const double waits = 16.0 * 256 * count;
  const auto calls = [&] {
    void (*volatile nothing)() = [] {};
    for (int i = 0; i < waits; ++i) nothing();
  };
  const auto kernel = [&] { runtime.dispatch("barriers", count); };
  compare("A barrier in a block of 256, for each thread, on one core", "ns", 21,
          {{"a call through a pointer", [&] { return microseconds(calls) * 1000 / waits; }},
           {"__syncthreads", [&] { return microseconds(kernel) * 1000 / waits; }}});
}

void matmul(const Runtime& one_core, const Runtime& all_cores, int n) {
  const Floats a(n * n, 1);
  const Floats b(n * n, 2);
  Floats c(n * n);
  const auto on = [&](const Runtime& runtime) {
    return in_milliseconds([&] { runtime.dispatch("matmul", a, b, c, n); });
  };
  compare(
      "matmul with sides of " + std::to_string(n) + ", on one core", "ms", 11,
      {{"a naive loop", in_milliseconds([&] { naive_matmul(a.data(), b.data(), c.data(), n); })},
       {"the kernel, in 16x16 tiles", on(one_core)}});
  compare("The same kernel", "ms", 11,
          {{"on " + std::to_string(std::thread::hardware_concurrency()) + " cores", on(all_cores)},
           {"on one", on(one_core)}});
}

}  // namespace
}  // namespace kerndock::bench

int main() {
  using namespace kerndock::bench;
  const kerndock::Runtime one_core = on_one_core();
  saxpy(one_core);
  barriers(one_core);
  // At a power of two, the naive loop's column falls in a few sets of the cache, which flatters us.
  for (const int n : {512, 496}) matmul(one_core, on_all_cores(), n);
}
