#pragma once

// A memory pool's figures, and pinned host memory.

#include <cstddef>
#include <cstdint>
#include <utility>

#include "kerndock/buffer.hpp"

namespace kerndock {

/// One runtime's pool on one device. Sizes are in bytes.
struct MemoryStats {
  std::uint64_t used = 0;         ///< By live buffers, and by calls that are being queued.
  std::uint64_t peak = 0;         ///< The most that `used` has been.
  std::uint64_t reserved = 0;     ///< What the pool holds, which includes what it keeps for reuse.
  std::uint64_t limit = 0;        ///< On `used`. 0 if there is none.
  std::uint64_t allocations = 0;  ///< How many have been made.
  std::uint64_t device_free = 0;
  std::uint64_t device_total = 0;
};

/// Host memory that a device reaches directly, from `Stream::allocate_pinned`. It goes wherever a
/// `std::span` does. Copies share the memory.
template <class T>
class PinnedBuffer {
 public:
  PinnedBuffer() = default;

  [[nodiscard]] T* data() const noexcept { return buffer_.data(); }
  [[nodiscard]] std::size_t size() const noexcept { return buffer_.size(); }
  [[nodiscard]] T* begin() const noexcept { return data(); }
  [[nodiscard]] T* end() const noexcept { return data() + size(); }
  T& operator[](std::size_t index) const noexcept { return data()[index]; }

  /// The same memory as the device sees it, for a `copy` or a call that is queued or recorded. The
  /// host must then leave it alone until that work is done.
  [[nodiscard]] const Buffer<T>& buffer() const noexcept { return buffer_; }

 private:
  friend class Stream;

  explicit PinnedBuffer(Buffer<T> buffer) : buffer_(std::move(buffer)) {}

  Buffer<T> buffer_;
};

}  // namespace kerndock
