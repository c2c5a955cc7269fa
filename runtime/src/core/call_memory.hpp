#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "bind/call.hpp"
#include "core/timeline.hpp"
#include "registry/loaded_plugin.hpp"

namespace kerndock {

/// The device memory that one call needs besides the caller's own: copies of host buffers, and
/// scratch. It is one block: the stream's mailbox where that will do, and otherwise from the pool,
/// to which it goes back, in stream order, with this object.
class CallMemory {
 public:
  /// Queues the uploads and the zeroing, and points `call` at the copies.
  CallMemory(bind::Call& call, const registry::Callable& callable, Timeline& timeline);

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
    CallMemory* owner;

    void operator()(std::byte* memory) const {
      owner->pool_.release(owner->queue_, memory, owner->bytes_);
    }
  };

  void plan(const registry::Callable& callable, bool on_cpu);
  void add_region(const schema::Parameter& buffer);
  void place();
  void post();
  void collect();
  void download(const schema::Parameter& buffer);
  /// `copy` is on the host, and holds what the kernel left in the buffer.
  void deliver(const schema::Parameter& buffer, const std::byte* copy) const;
  [[nodiscard]] bool comes_back(const schema::Parameter& parameter) const;

  bind::Call& call_;
  backend::Queue& queue_;
  Pool& pool_;
  backend::Mailbox mailbox_;
  bool across_bus_ = false;  ///< The kernel is given the mailbox's host side.
  bool has_host_buffers_ = false;
  std::size_t region_count_ = 0;
  std::size_t bytes_ = 0;
  std::array<Region, schema::max_parameters> regions_;
  /// By parameter: the region that holds it, or null.
  std::array<const Region*, schema::max_parameters> region_of_;
  std::unique_ptr<std::byte, Release> memory_;
};

}  // namespace kerndock
