#pragma once

#include <memory>
#include <utility>

#include "backend/cuda/gpu.hpp"

namespace kerndock::backend::cuda {

/// An event that can be timed. The context must be current while one is made.
class CudaMarker final : public Marker {
 public:
  explicit CudaMarker(std::shared_ptr<const Gpu> gpu)
      : gpu_(std::move(gpu)), event_(gpu_->make_event(CU_EVENT_DEFAULT)) {
    device = gpu_->info().name;
  }

  [[nodiscard]] CUevent event() const { return event_.get(); }

  [[nodiscard]] bool is_reached() const override {
    const Entered entered(*gpu_);
    const CUresult result = gpu_->driver.cuEventQuery(event());
    if (result != CUDA_ERROR_NOT_READY) gpu_->check(result, "asking after an event");
    return result == CUDA_SUCCESS;
  }

  void wait() const override {
    const Entered entered(*gpu_);
    gpu_->check(gpu_->driver.cuEventSynchronize(event()), "waiting for an event");
  }

  [[nodiscard]] double milliseconds_since(const Marker& start) const override {
    const Entered entered(*gpu_);
    float time = 0;
    gpu_->check(gpu_->driver.cuEventElapsedTime(
                    &time, static_cast<const CudaMarker&>(start).event(), event()),
                "timing two events");
    return time;
  }

 private:
  std::shared_ptr<const Gpu> gpu_;
  Owned<CUevent> event_;
};

}  // namespace kerndock::backend::cuda
