#pragma once

// The shapes and strides of arrays.

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>

#include "kerndock/export.hpp"

namespace kerndock {

/// The most dimensions that an array may have.
inline constexpr std::size_t max_rank = 8;

/// One number for each dimension, outermost first: `{rows, cols}`, or a bare count.
class KERNDOCK_API Shape {
 public:
  constexpr Shape() = default;

  template <std::integral... Extents>
  constexpr Shape(Extents... extents)  // NOLINT(google-explicit-constructor)
      : values_{static_cast<std::int64_t>(extents)...}, rank_(sizeof...(Extents)) {}

  /// Throws if there are more than `max_rank` extents.
  explicit Shape(std::span<const std::int64_t> extents);

  [[nodiscard]] constexpr std::size_t size() const noexcept { return rank_; }
  [[nodiscard]] constexpr const std::int64_t* begin() const noexcept { return values_.data(); }
  [[nodiscard]] constexpr const std::int64_t* end() const noexcept { return begin() + rank_; }
  constexpr std::int64_t operator[](std::size_t axis) const noexcept { return values_[axis]; }
  constexpr std::int64_t& operator[](std::size_t axis) noexcept { return values_[axis]; }

  friend constexpr bool operator==(const Shape&, const Shape&) = default;

 private:
  std::array<std::int64_t, max_rank> values_{};
  std::size_t rank_ = 0;
};

/// Where an array's elements lie: its shape, and the strides between them, in elements.
class KERNDOCK_API Layout {
 public:
  /// No elements.
  Layout() = default;
  /// Contiguous and row-major. Throws if an extent is negative, or the size overflows.
  explicit Layout(const Shape& shape);
  /// Also throws if a stride is negative.
  Layout(const Shape& shape, const Shape& strides);

  [[nodiscard]] const Shape& shape() const noexcept { return shape_; }
  [[nodiscard]] const Shape& strides() const noexcept { return strides_; }
  /// How many elements there are.
  [[nodiscard]] std::int64_t count() const noexcept { return count_; }
  /// How many elements lie from the first to the last, gaps included.
  [[nodiscard]] std::int64_t reach() const noexcept { return reach_; }
  [[nodiscard]] bool contiguous() const noexcept { return contiguous_; }

 private:
  friend class AnyBuffer;

  struct Flat {};

  Layout(Flat /*tag*/, std::int64_t count) : count_(count), reach_(count), shape_(count) {}

  std::int64_t count_ = 0;
  bool contiguous_ = true;
  std::int64_t reach_ = 0;
  Shape shape_{0};
  Shape strides_{1};
};

}  // namespace kerndock
