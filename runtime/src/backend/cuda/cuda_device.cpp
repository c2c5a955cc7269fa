#include "backend/cuda/cuda_device.hpp"

#include "backend/cuda/cuda_module.hpp"
#include "backend/cuda/cuda_queue.hpp"
#include "backend/cuda/gpu.hpp"

namespace kerndock {
namespace {

class CudaDevice final : public Device {
 public:
  explicit CudaDevice(int ordinal) : gpu_(std::make_shared<const cuda::Gpu>(ordinal)) {}

  [[nodiscard]] const DeviceInfo& info() const override { return gpu_->info(); }

  std::unique_ptr<Queue> make_queue() override { return cuda::make_queue(gpu_); }

  std::unique_ptr<Module> load(std::span<const Image> images) override {
    return cuda::load_module(gpu_, images);
  }

 private:
  std::shared_ptr<const cuda::Gpu> gpu_;
};

}  // namespace

std::unique_ptr<Device> open_cuda_device(int ordinal) {
  return std::make_unique<CudaDevice>(ordinal);
}

}  // namespace kerndock
