#pragma once

// Reserving pages of address space, and choosing which of them may be touched.

#include <cstddef>
#include <span>
#include <utility>

namespace kerndock {

std::size_t page_size();
/// `bytes`, rounded up to whole pages.
std::size_t whole_pages(std::size_t bytes);

/// A range of addresses. To touch one that hasn't been opened is a fault.
class Pages {
 public:
  enum class Access { read, read_write };

  Pages() = default;
  /// Throws `out_of_memory`. It takes no memory but for the pages that are written.
  explicit Pages(std::size_t bytes);
  Pages(Pages&& other) noexcept : range_(std::exchange(other.range_, {})) {}
  Pages& operator=(Pages&& other) noexcept {
    std::swap(range_, other.range_);
    return *this;
  }
  ~Pages();

  [[nodiscard]] std::span<std::byte> range() const { return range_; }

  /// `offset` and `bytes` are whole pages. Returns that part of the range.
  std::span<std::byte> open(std::size_t offset, std::size_t bytes,
                            Access access = Access::read_write) const;

 private:
  std::span<std::byte> range_;
};

}  // namespace kerndock
