#include "backend/cuda/cuda_device.hpp"

#include "backend/cuda/assembler.hpp"
#include "backend/cuda/block_cache.hpp"
#include "backend/cuda/cuda_graph.hpp"
#include "backend/cuda/cuda_module.hpp"
#include "backend/cuda/cuda_queue.hpp"
#include "backend/cuda/cuda_sharing.hpp"
#include "backend/cuda/cuda_streams.hpp"
#include "backend/cuda/cuda_texture.hpp"
#include "backend/cuda/driver_pool.hpp"
#include "backend/cuda/tensor_map.hpp"
#include "base/fail.hpp"

namespace kerndock::backend {
namespace {

using cuda::Entered;

cuda::QueueResources resources_on(const std::shared_ptr<const cuda::Gpu>& gpu) {
  std::unique_ptr<cuda::Allocator> pool = cuda::make_driver_pool(gpu);
  return {gpu, pool ? std::move(pool) : cuda::make_block_cache(gpu), cuda::Staging::of(gpu)};
}

class CudaDevice final : public Device {
 public:
  explicit CudaDevice(int ordinal)
      : gpu_(std::make_shared<const cuda::Gpu>(
            DeviceInfo{cuda_backend.device_name(ordinal), "", cuda_backend.can, ordinal})),
        resources_(resources_on(gpu_)),
        streams_(cuda::make_native_streams(resources_)),
        textures_(std::make_shared<cuda::TextureMaker>(gpu_)) {}

  [[nodiscard]] const DeviceInfo& info() const override { return gpu_->info(); }

  std::unique_ptr<Queue> make_queue(int priority) override {
    return cuda::make_queue(resources_, priority);
  }

  std::unique_ptr<DeviceGraph> make_graph(std::span<const std::vector<std::size_t>> after,
                                          const EmitStep& emit) override {
    return cuda::make_graph(gpu_, after, emit);
  }

  [[nodiscard]] NativeStreams* native_streams() override { return streams_.get(); }
  [[nodiscard]] std::unique_ptr<Sharing> make_sharing() override {
    return cuda::make_sharing(gpu_);
  }

  std::unique_ptr<Module> load(std::span<const image::Image> images) override {
    return cuda::load_module(gpu_, images);
  }

  [[nodiscard]] std::string assemble(const std::string& ptx) const override {
    return cuda::assemble(*gpu_, ptx);
  }

  [[nodiscard]] TexturePlan plan_texture(const Texels& source, std::byte* scratch) const override {
    return textures_->plan(source, scratch);
  }

  std::unique_ptr<Texture> make_texture(const Texels& sampled) override {
    return textures_->make(sampled);
  }

  void make_tensor_map(const Tensor& tensor, void* map) const override {
    cuda::encode_tensor_map(*gpu_, tensor, map);
  }

  std::shared_ptr<void> allocate_pinned(std::size_t bytes) override {
    const Entered entered(*gpu_);
    return {gpu_->pin(bytes).release(), [gpu = gpu_](void* memory) {
              const Entered again(*gpu, std::nothrow);
              gpu->driver.cuMemFreeHost(memory);
            }};
  }

  [[nodiscard]] std::int32_t owner_of(const void* address, std::size_t bytes) const override {
    const Entered entered(*gpu_);
    const cuda::Gpu::Pointer pointer = gpu_->look_up(address);
    if (!pointer.is_known) {
      fail(Code::bad_argument,
           "{} is not a GPU's memory; pass host memory as a std::span, or upload it", address);
    }
    if (pointer.bytes_left < bytes) {
      fail(Code::bad_argument, "it takes {} bytes, but its allocation ends after {}", bytes,
           pointer.bytes_left);
    }
    return pointer.is_host ? info().gpu : pointer.ordinal;
  }

  [[nodiscard]] MemoryStats memory() const override {
    const Entered entered(*gpu_);
    std::size_t free = 0;
    std::size_t total = 0;
    gpu_->check(gpu_->driver.cuMemGetInfo(&free, &total), "asking about memory");
    return {.reserved = resources_.allocator->reserved() + textures_->arrays.reserved(),
            .device_free = free,
            .device_total = total};
  }

  void trim() override {
    const Entered entered(*gpu_);
    resources_.allocator->trim();
    textures_->arrays.trim();
  }

  [[nodiscard]] schema::Limits limits() const override { return gpu_->limits(); }

  // A new stream has no work to wait for, and can't be part of anyone's capture.
  void check_health() const override { cuda::make_queue(resources_, 0)->synchronize(); }

 private:
  std::shared_ptr<const cuda::Gpu> gpu_;
  cuda::QueueResources resources_;
  std::unique_ptr<NativeStreams> streams_;
  std::shared_ptr<cuda::TextureMaker> textures_;
};

std::unique_ptr<Device> open_gpu(int ordinal) { return std::make_unique<CudaDevice>(ordinal); }

int count_gpus() {
  const cuda::Driver& driver = cuda::open_driver();
  int count = 0;
  if (const CUresult result = driver.cuDeviceGetCount(&count); result != CUDA_SUCCESS) {
    fail(Code::driver, "counting the GPUs failed: {}", driver.describe(result));
  }
  if (count == 0) fail(Code::no_device, "the CUDA driver finds no GPU");
  return count;
}

}  // namespace

constinit const Backend cuda_backend{"cuda", cuda_capabilities, true, count_gpus, open_gpu};

}  // namespace kerndock::backend
