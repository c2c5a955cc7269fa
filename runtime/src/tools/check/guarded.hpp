#pragma once

// Buffers between guard pages and poison, which show an access outside them.

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/pages.hpp"
#include "kerndock/layout.hpp"
#include "tools/check/fault.hpp"

namespace kerndock::tools::check {

/// Where a buffer lies among its pages. Beyond those, any access is a crash. What is left of them
/// is poisoned, which shows writes.
enum class Place {
  at_start,
  at_end,      ///< As near as its alignment allows.
  inside,      ///< With a page on either side.
  misaligned,  ///< The same, but aligned no more than it has to be.
};

/// Memory for one buffer, that shows what a kernel did around it.
class Guarded {
 public:
  struct Shape {
    std::string name;
    Layout layout;
    std::size_t element_size;
    std::size_t alignment;
  };

  /// Empty `contents` leave the buffer poisoned too.
  Guarded(Shape shape, Place place, std::byte poison, std::string_view contents);

  [[nodiscard]] const std::string& name() const { return shape_.name; }
  [[nodiscard]] std::size_t element_size() const { return shape_.element_size; }
  [[nodiscard]] std::span<std::byte> buffer() const { return buffer_; }
  [[nodiscard]] std::span<std::byte> pages() const { return open_; }

  /// Says that the kernel mustn't write it. With `enforce`, that would be a crash.
  void make_read_only(bool enforce);

  /// What a crash at `address` means, if that is near this buffer. `who` is the thread.
  [[nodiscard]] std::optional<Fault> explain(const void* address, std::string_view who) const;
  /// The first change that the kernel wasn't allowed to make.
  [[nodiscard]] std::optional<Fault> find_damage() const;

  /// Its elements, without the gaps between its rows.
  [[nodiscard]] std::string elements() const;

 private:
  [[nodiscard]] Fault fault_at(std::ptrdiff_t offset, std::string_view who,
                               std::string_view did) const;
  [[nodiscard]] bool is_element(std::ptrdiff_t offset) const;

  Shape shape_;
  Pages range_;
  std::span<std::byte> open_;
  std::span<std::byte> buffer_;
  std::vector<std::byte> before_;
  std::vector<bool> in_layout_;  ///< By element. Empty if it has no gaps.
  bool read_only_ = false;
};

}  // namespace kerndock::tools::check
