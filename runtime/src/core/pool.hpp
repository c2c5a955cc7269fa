#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>

#include "backend/device.hpp"

namespace kerndock {

/// Counts what one runtime has taken from one device, and holds it to a limit. Any thread may use
/// it.
class Pool {
 public:
  /// A `limit` of 0 is none.
  Pool(std::string device, std::uint64_t limit) : device_(std::move(device)), limit_(limit) {}

  /// Throws `out_of_memory`, with the sizes.
  void* allocate(backend::Queue& queue, std::size_t bytes);
  void release(backend::Queue& queue, void* memory, std::size_t bytes) noexcept;

  /// Adds its own figures to the device's.
  [[nodiscard]] MemoryStats stats(MemoryStats of_device) const;

 private:
  std::string device_;
  std::uint64_t limit_;
  std::atomic<std::uint64_t> used_{0};
  std::atomic<std::uint64_t> peak_{0};
  std::atomic<std::uint64_t> allocations_{0};
};

}  // namespace kerndock
