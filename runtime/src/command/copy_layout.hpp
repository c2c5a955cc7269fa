#pragma once

// Laying out, in one block, copies of the buffers that a kernel can't reach where they are.

#include <boost/container/small_vector.hpp>
#include <cstddef>
#include <cstdint>
#include <functional>

#include "command/kernel_call.hpp"

namespace kerndock::command {

class CopyLayout {
 public:
  /// Whose addresses they are.
  enum class Space : std::uint8_t { host, device, worker };

  /// Buffers that overlap share a copy, so that the kernel sees them overlap too.
  struct Region {
    const std::byte* start;
    std::size_t bytes;
    std::size_t offset;  ///< In the block.
    Space space;
    bool is_needed;  ///< Whether what it holds beforehand matters.
  };
  struct Buffer {
    const schema::Parameter* parameter;
    std::byte* start;
    std::size_t bytes;
    Space space;
    std::size_t offset = 0;  ///< In the block.
  };

  explicit CopyLayout(KernelCall& call) : call_(call) {}

  /// One that has no bytes needs no copy, and is made null.
  void add(const schema::Parameter& buffer, Space space);
  /// After all have been added.
  void arrange();

  [[nodiscard]] bool needs_old_contents(const schema::Parameter& buffer) const;
  /// Calls `visit` with copies that put a buffer's `result` where it belongs. The gaps between its
  /// rows are not ours to write: another thread may be using them.
  void for_each_result(const Buffer& buffer, const std::byte* result,
                       const std::function<void(const backend::RowCopy&)>& visit) const;

  boost::container::small_vector<Buffer, 8> buffers;
  boost::container::small_vector<Region, 8> regions;
  std::size_t bytes = 0;

 private:
  void lay_out(Buffer& buffer);

  KernelCall& call_;
};

}  // namespace kerndock::command
