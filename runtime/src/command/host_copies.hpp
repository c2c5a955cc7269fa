#pragma once

// Taking a call's host buffers to the device, and its results back.

#include <cstddef>
#include <cstdint>
#include <vector>

#include "command/copy_layout.hpp"
#include "memory/timeline.hpp"

namespace kerndock::command {

/// The copies are in one block: the queue's staging buffer where that will do, and otherwise from
/// the pool, to which it goes back, in stream order, with this object.
class HostCopies {
 public:
  /// With `may_stage`, it may use the queue's staging buffer.
  HostCopies(KernelCall& call, memory::Timeline& timeline, bool may_stage);
  HostCopies(const HostCopies&) = delete;
  HostCopies& operator=(const HostCopies&) = delete;
  ~HostCopies();

  /// Queues the uploads, and points the call at the copies.
  void send();
  /// Queues the downloads of what the kernel writes.
  void fetch();
  /// Once those are done, puts the results in the caller's memory.
  void deliver() const;

 private:
  [[nodiscard]] bool can_cross_the_bus() const;
  void send_staged();

  bool may_stage_;
  KernelCall& call_;
  backend::Queue& queue_;
  memory::Pool& pool_;
  CopyLayout layout_;
  /// By buffer: where a strided result waits, if there is no staging buffer.
  std::vector<std::vector<std::byte>> rows_;
  backend::StagingBuffer staging_;
  bool across_bus_ = false;  ///< The kernel is given the staging buffer's host side.
  memory::Pool::Block block_;
};

}  // namespace kerndock::command
