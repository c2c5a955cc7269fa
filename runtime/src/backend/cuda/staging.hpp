#pragma once

// Moving ordinary host memory through pinned memory. The driver does that on one thread, which is
// several times slower than the bus.

#include <array>
#include <cstddef>
#include <memory>

#include "backend/cuda/gpu.hpp"
#include "base/object_pool.hpp"
#include "base/worker_pool.hpp"

namespace kerndock::backend::cuda {

/// A GPU's queues share one. Pinning is slow and unpinning waits for the GPU, so it keeps what it
/// has pinned. Any thread may use it.
class Staging {
 public:
  /// Smaller copies are left to the driver.
  static constexpr std::size_t least_bytes = std::size_t{8} << 20;

  explicit Staging(std::shared_ptr<const Gpu> gpu);

  /// Returns when the last of `source` has been read.
  void upload(std::byte* target, const std::byte* source, std::size_t bytes, CUstream stream);
  /// Returns when `target` is filled.
  void download(std::byte* target, const std::byte* source, std::size_t bytes, CUstream stream);

  /// What a `StagingBuffer` points to. It is made and kept outside the pool.
  struct BufferMemory {
    explicit BufferMemory(const Gpu& gpu);

    Owned<void*> host;
    std::shared_ptr<std::byte> device;
  };
  ObjectPool<BufferMemory>::Loan borrow_buffer() { return buffers_.borrow(*gpu_); }

 private:
  /// One thread's two chunks: it copies one while the bus moves the other.
  struct Lane {
    explicit Lane(const Gpu& gpu);

    Owned<void*> memory;
    std::array<Owned<CUevent>, 2> moved;
    CUstream last_stream = nullptr;
  };

  template <class Work>
  void share_out(std::size_t bytes, CUstream stream, const Work& work);

  std::shared_ptr<const Gpu> gpu_;
  WorkerPool workers_;
  ObjectPool<Lane> lanes_;
  ObjectPool<BufferMemory> buffers_;
};

}  // namespace kerndock::backend::cuda
