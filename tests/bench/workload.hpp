#pragma once

#include <cuda.h>

#include <array>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

#include "kerndock/kerndock.hpp"

namespace kerndock::bench {

inline void check(CUresult result) {
  if (result != CUDA_SUCCESS) throw std::runtime_error("CUDA error " + std::to_string(result));
}

inline CUdeviceptr address_of(const Buffer<float>& buffer) {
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

/// Makes the first GPU's primary context current, as raw driver calls need.
inline void enter_context() {
  CUcontext context = nullptr;
  check(cuInit(0));
  check(cuDevicePrimaryCtxRetain(&context, 0));
  check(cuCtxSetCurrent(context));
}

}  // namespace kerndock::bench
