#pragma once

// The driver's events.

#include <memory>
#include <utility>

#include "backend/cuda/gpu.hpp"

namespace kerndock::backend::cuda {

class CudaEvent final : public Event {
 public:
  CudaEvent(std::shared_ptr<const Gpu> gpu, unsigned flags) : gpu_(std::move(gpu)) {
    const Current current(*gpu_);
    event_ = gpu_->make_event(flags);
  }

  [[nodiscard]] CUevent handle() const { return event_.get(); }

  [[nodiscard]] bool is_reached() const override {
    const Entered entered(*gpu_);
    return gpu_->is_reached(handle());
  }

  void wait() const override {
    const Entered entered(*gpu_);
    gpu_->check(gpu_->driver.cuEventSynchronize(handle()), "waiting for an event");
  }

  [[nodiscard]] double milliseconds_since(const Event& start) const override {
    const Entered entered(*gpu_);
    float time = 0;
    gpu_->check(gpu_->driver.cuEventElapsedTime(
                    &time, static_cast<const CudaEvent&>(start).handle(), handle()),
                "timing two events");
    return time;
  }

 private:
  std::shared_ptr<const Gpu> gpu_;
  Owned<CUevent> event_;
};

}  // namespace kerndock::backend::cuda
