// The benchmarks against the raw CUDA driver.

#include <cuda.h>

#include <array>
#include <optional>
#include <random>
#include <stdexcept>

#include "bench/crowd.hpp"
#include "bench/measure.hpp"
#include "kerndock/kerndock.hpp"

namespace kerndock::bench {
namespace {

void check(CUresult result) {
  if (result != CUDA_SUCCESS) throw std::runtime_error("CUDA error " + std::to_string(result));
}

CUdeviceptr address_of(const Buffer<float>& buffer) {
  return reinterpret_cast<CUdeviceptr>(buffer.data());
}

/// The bundled saxpy's own source, compiled by nvcc and called by hand.
class RawSaxpy {
 public:
  explicit RawSaxpy(const std::string& image) {
    check(cuModuleLoadData(&module_, image.data()));
    check(cuModuleGetFunction(&function_, module_, "saxpy"));
  }
  RawSaxpy(const RawSaxpy&) = delete;
  RawSaxpy& operator=(const RawSaxpy&) = delete;
  ~RawSaxpy() { cuModuleUnload(module_); }

  void operator()(CUstream stream, float a, CUdeviceptr x, CUdeviceptr y, CUdeviceptr out,
                  std::size_t n) const {
    std::array<void*, 5> parameters{&a, &x, &y, &out, &n};
    const auto blocks = static_cast<unsigned>((n + 1023) / 1024);
    check(
        cuLaunchKernel(function_, blocks, 1, 1, 256, 1, 1, 0, stream, parameters.data(), nullptr));
  }

  /// The quickest way that the driver has, which is the one that Kerndock uses.
  void extended(CUstream stream, float a, CUdeviceptr x, CUdeviceptr y, CUdeviceptr out,
                std::size_t n) const {
    std::array<void*, 5> parameters{&a, &x, &y, &out, &n};
    const auto blocks = static_cast<unsigned>((n + 1023) / 1024);
    const CUlaunchConfig config{blocks, 1, 1, 256, 1, 1, 0, stream, nullptr, 0};
    check(cuLaunchKernelEx(&config, function_, parameters.data(), nullptr));
  }

 private:
  CUmodule module_ = nullptr;
  CUfunction function_ = nullptr;
};

/// A stream, and saxpy's three buffers on it, with random inputs.
struct Workload {
  Workload(const Runtime& runtime, std::size_t count) : stream(runtime.stream()) {
    std::vector<float> values(count);
    std::minstd_rand random;
    for (float& value : values) value = static_cast<float>(random() % 100003) * 1e-5F;
    x = stream.upload(values);
    y = stream.upload(values);
    out = stream.allocate<float>(count);
    stream.synchronize();
  }

  [[nodiscard]] CUstream native() const { return static_cast<CUstream>(stream.native()); }

  Stream stream;
  Buffer<float> x;
  Buffer<float> y;
  Buffer<float> out;
};

void dispatch_cost(const Runtime& runtime) {
  Workload w(runtime, 1024);
  const RawSaxpy raw(contents_of(KERNDOCK_RAW_SAXPY));
  const Kernel saxpy = runtime.kernel("saxpy");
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
       {"checked, by name", per_call([&] { w.stream.dispatch("saxpy", 2.0F, w.x, w.y, w.out); })}});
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

void first_result(const Config& config) {
  const auto by_hand = [&] {
    Workload w(Runtime(config), 1024);
    std::optional<RawSaxpy> raw;
    std::vector<float> out(1024);
    return microseconds([&] {
             raw.emplace(contents_of(KERNDOCK_RAW_SAXPY));
             (*raw)(w.native(), 2.0F, address_of(w.x), address_of(w.y), address_of(w.out), 1024);
             check(cuMemcpyDtoHAsync(out.data(), address_of(w.out), 1024 * sizeof(float),
                                     w.native()));
             check(cuStreamSynchronize(w.native()));
           }) /
           1000;
  };
  const auto built = [&] {
    Workload w(Runtime(config), 1024);
    return microseconds([&] {
             w.stream.dispatch("saxpy", 2.0F, w.x, w.y, w.out);
             std::ignore = w.stream.download(w.out);
           }) /
           1000;
  };
  compare(
      "From a live context to the first result", "ms", 21,
      {{"reading a cubin, loading, launching, copying back", by_hand}, {"a built plugin", built}});
}

}  // namespace
}  // namespace kerndock::bench

int main() {
  using namespace kerndock::bench;
  const Crowd crowd;
  const kerndock::Runtime runtime({.device = "cuda", .plugin_paths = {crowd.folder()}});
  CUcontext context = nullptr;
  check(cuDevicePrimaryCtxRetain(&context, 0));
  check(cuCtxSetCurrent(context));
  std::array<char, 256> model{};
  check(cuDeviceGetName(model.data(), model.size(), 0));
  std::printf("\nOn %s\n", model.data());

  dispatch_cost(runtime);
  bandwidth(runtime);
  first_result({.device = "cuda"});
}
