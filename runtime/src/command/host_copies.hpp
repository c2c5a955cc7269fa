#pragma once

// Taking a call's host buffers to the device, and its results back.

#include <boost/container/small_vector.hpp>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "command/kernel_call.hpp"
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
  /// Host buffers that overlap share a copy, so that the kernel sees them overlap too.
  struct Region {
    const std::byte* host;
    std::size_t bytes;
    std::size_t offset;  ///< In the block.
    bool upload;
  };
  struct Buffer {
    const schema::Parameter* parameter;
    std::byte* host;
    std::size_t bytes;
    std::size_t offset = 0;  ///< In the block.
    /// Where a strided result waits, if there is no staging buffer.
    std::vector<std::byte> rows{};
  };

  void lay_out(Buffer& buffer);
  [[nodiscard]] bool needs_old_contents(const schema::Parameter& buffer) const;
  [[nodiscard]] bool can_cross_the_bus() const;
  void send_staged();
  void deliver(const Buffer& buffer, const std::byte* copy) const;

  bool may_stage_;
  KernelCall& call_;
  backend::Queue& queue_;
  memory::Pool& pool_;
  boost::container::small_vector<Buffer, 8> buffers_;
  boost::container::small_vector<Region, 8> regions_;
  std::size_t bytes_ = 0;
  backend::StagingBuffer staging_;
  bool across_bus_ = false;  ///< The kernel is given the staging buffer's host side.
  memory::Pool::Block block_;
};

}  // namespace kerndock::command
