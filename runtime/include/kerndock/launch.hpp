#pragma once

// The grid, block and shared memory that a caller may give.

#include <concepts>
#include <cstdint>
#include <optional>

namespace kerndock {

/// A size along x, y and z: `{64}`, `{16, 16}` or `{8, 8, 4}`. An empty one says nothing.
struct Dim3 {
  std::int64_t x = 1;
  std::int64_t y = 1;
  std::int64_t z = 1;
  int axes = 0;  ///< How many were given.

  constexpr Dim3() = default;

  template <std::integral X, std::integral Y, std::integral Z>
  constexpr Dim3(X along_x, Y along_y, Z along_z)
      : x(static_cast<std::int64_t>(along_x)),
        y(static_cast<std::int64_t>(along_y)),
        z(static_cast<std::int64_t>(along_z)),
        axes(3) {}
  template <std::integral X, std::integral Y>
  constexpr Dim3(X along_x, Y along_y) : Dim3(along_x, along_y, 1) {
    axes = 2;
  }
  template <std::integral X>
  constexpr Dim3(X along_x) : Dim3(along_x, 1, 1) {  // NOLINT(google-explicit-constructor)
    axes = 1;
  }

  friend constexpr bool operator==(const Dim3&, const Dim3&) = default;
};

/// Geometry that the caller chooses, where the kernel's schema leaves it open.
struct Launch {
  Dim3 grid{};                           ///< In blocks.
  Dim3 block{};                          ///< In threads.
  std::optional<std::int64_t> shared{};  ///< Bytes of dynamic shared memory.
};

}  // namespace kerndock
