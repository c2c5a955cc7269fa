#pragma once

#include <atomic>
#include <memory>
#include <span>
#include <string>

#include "backend/cuda/gpu.hpp"

namespace kerndock::backend::cuda {

class CudaFunction final : public Function {
 public:
  CudaFunction(const Gpu& gpu, CUfunction handle, const std::string& name);

  [[nodiscard]] CUfunction handle() const { return handle_; }
  /// From `lasting_name`.
  [[nodiscard]] const char* name() const { return name_; }

  /// Opts in to large shared memory, if `bytes` of dynamic shared memory need that.
  void allow_shared(std::int64_t bytes) const {
    if (bytes > shared_allowed_.load(std::memory_order_acquire)) opt_in();
  }

  [[nodiscard]] int resident_blocks(int threads, std::size_t shared) const override;
  /// Refuses a cooperative call whose blocks can't all run at once.
  void check_cooperative(const bind::Call& call) const;

 private:
  [[nodiscard]] int attribute(CUfunction_attribute attribute) const;
  void opt_in() const;

  CUfunction handle_;
  const char* name_;
  mutable std::atomic<std::int64_t> shared_allowed_{0};
  const Gpu& gpu_;
};

/// Loads the best of `images` that the driver accepts.
std::unique_ptr<Module> load_module(const std::shared_ptr<const Gpu>& gpu,
                                    std::span<const image::Image> images);

}  // namespace kerndock::backend::cuda
