// What a dispatch costs beside the raw CUDA driver, and how fast saxpy moves memory.

#include "bench/crowd.hpp"
#include "bench/measure.hpp"
#include "bench/workload.hpp"

namespace kerndock::bench {
namespace {

void dispatch_cost(const Runtime& runtime) {
  Workload w(runtime, 1024);
  const RawSaxpy raw(contents_of(KERNDOCK_RAW_SAXPY));
  const Kernel saxpy = runtime.kernel("saxpy");
  const Kernel from_source = runtime.kernel("saxpy_source.source");
  CUstream native = w.native();
  const auto per_call = [&](const auto& call) {
    return [&w, call] {
      constexpr int calls = 200;
      w.stream.synchronize();
      return microseconds([&] {
               for (int i = 0; i < calls; ++i) call();
             }) /
             calls;
    };
  };
  const auto by_hand = per_call(
      [&] { raw(native, 2.0F, address_of(w.x), address_of(w.y), address_of(w.out), 1024); });
  compare(
      "Host cost of saxpy on device buffers, with " + std::to_string(runtime.kernels().size()) +
          " kernels registered",
      "us", 1001,
      {{"cuLaunchKernel", by_hand},
       {"cuLaunchKernel again, to show the noise", by_hand},
       {"cuLaunchKernelEx", per_call([&] {
          raw.extended(native, 2.0F, address_of(w.x), address_of(w.y), address_of(w.out), 1024);
        })},
       {"checked, by handle", per_call([&] { w.stream.dispatch(saxpy, 2.0F, w.x, w.y, w.out); })},
       {"checked, by name", per_call([&] { w.stream.dispatch("saxpy", 2.0F, w.x, w.y, w.out); })},
       {"checked, by handle, from a source plugin",
        per_call([&] { w.stream.dispatch(from_source, 2.0F, w.x, w.y, w.out); })}});
}

void bandwidth(const Runtime& runtime) {
  constexpr std::size_t n = std::size_t{1} << 28;
  Workload w(runtime, n);
  const auto rate = [&](int arrays, const auto& call) {
    return [&w, arrays, call] {
      constexpr int calls = 8;
      const double time = microseconds([&] {
        for (int i = 0; i < calls; ++i) call();
        w.stream.synchronize();
      });
      return static_cast<double>(n * sizeof(float) * arrays * calls) / time / 1000;
    };
  };
  const auto copy = [&] {
    check(cuMemcpyDtoDAsync(address_of(w.out), address_of(w.x), n * sizeof(float), w.native()));
  };
  const auto misaligned = [&] {
    w.stream.dispatch("saxpy", 2.0F, w.x.slice(1, n - 1), w.y, w.out, n - 1);
  };
  compare("Bytes read and written, at 2^28 floats", "GB/s", 31,
          {{"device-to-device copy", rate(2, copy)},
           {"saxpy", rate(3, [&] { w.stream.dispatch("saxpy", 2.0F, w.x, w.y, w.out); })},
           {"saxpy, with x misaligned", rate(3, misaligned)}});
}

}  // namespace
}  // namespace kerndock::bench

int main() {
  using namespace kerndock::bench;
  const Crowd crowd;
  const kerndock::Runtime runtime({.device = "cuda",
                                   .plugin_paths = {crowd.folder(), KERNDOCK_SOURCE_PLUGIN},
                                   .cache_folder = crowd.folder() / "cache"});
  enter_context();
  std::array<char, 256> model{};
  check(cuDeviceGetName(model.data(), model.size(), 0));
  std::printf("\nOn %s\n", model.data());

  dispatch_cost(runtime);
  bandwidth(runtime);
}
