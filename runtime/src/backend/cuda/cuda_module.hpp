#pragma once

// Loading an image through the driver, and the kernels that it then has.

#include <atomic>
#include <memory>
#include <span>
#include <string>

#include "backend/cuda/faults.hpp"
#include "backend/cuda/gpu.hpp"

namespace kerndock::backend::cuda {

class CudaFunction final : public Function {
 public:
  CudaFunction(const Gpu& gpu, CUfunction handle, const std::string& kernel,
               const image::LaunchRules& rules);

  [[nodiscard]] CUfunction handle() const { return handle_; }
  [[nodiscard]] KernelId id() const { return reported_name_.id; }

  void prepare_for(const schema::Geometry& geometry) const override;
  [[nodiscard]] int resident_blocks(int threads, std::size_t shared) const override;
  [[nodiscard]] std::size_t local_bytes() const override;

 private:
  [[nodiscard]] int attribute(CUfunction_attribute attribute) const;
  /// Opts in to large shared memory, if `bytes` of dynamic shared memory need that.
  void allow_shared(std::int64_t bytes) const;

  CUfunction handle_;
  KernelName reported_name_;
  mutable std::atomic<std::int64_t> shared_allowed_{0};
  const Gpu& gpu_;
};

/// Loads the best of `images` that the driver accepts.
std::unique_ptr<Module> load_module(const std::shared_ptr<const Gpu>& gpu,
                                    std::span<const image::Image> images);

}  // namespace kerndock::backend::cuda
