#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "core/timeline.hpp"
#include "registry/loaded_plugin.hpp"
#include "schema/call.hpp"

namespace kerndock {

/// The device memory that one call needs besides the caller's own: copies of host buffers, and
/// scratch. It is one allocation, which goes back to the pool, in stream order, with this object.
class CallMemory {
 public:
  /// Queues the uploads and the zeroing, and points `call` at the copies.
  CallMemory(Call& call, const Callable& callable, Timeline& timeline);

  /// Brings results back to the host, and waits for them if any buffer is the host's.
  void finish();

 private:
  /// Host buffers that overlap share a copy, so that the kernel sees them overlap too.
  struct Region {
    const std::byte* host;  ///< Null for scratch.
    std::size_t bytes;
    std::size_t offset;  ///< In the allocation.
    bool upload;
  };

  struct Release {
    Queue* queue;

    void operator()(std::byte* memory) const { queue->release(memory); }
  };

  void plan(const Callable& callable, bool on_cpu);
  void add_region(const Parameter& buffer);
  void place();
  void clear(const Parameter& buffer);
  void download(const Parameter& buffer);

  Call& call_;
  Queue& queue_;
  bool has_host_buffers_ = false;
  std::size_t region_count_ = 0;
  std::size_t bytes_ = 0;
  std::array<Region, max_parameters> regions_;
  /// By parameter: the region that holds it, or null.
  std::array<const Region*, max_parameters> region_of_;
  std::unique_ptr<std::byte, Release> memory_;
};

}  // namespace kerndock
