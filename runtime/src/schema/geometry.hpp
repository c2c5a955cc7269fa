#pragma once

// Grids and blocks: their defaults, their limits and their spelling.

#include <array>
#include <cstdint>
#include <span>
#include <string>

#include "base/text.hpp"
#include "image/launch_rules.hpp"
#include "kerndock/launch.hpp"

namespace kerndock::schema {

/// A launch's shape, once it is known to be within a device's limits.
struct Geometry {
  using Axes = std::array<std::uint32_t, 3>;

  Axes grid{};
  Axes block{};
  Axes cluster{1, 1, 1};
  std::uint32_t shared = 0;  ///< Dynamic bytes.
  bool cooperative = false;

  [[nodiscard]] bool has_cluster() const { return (cluster[0] | cluster[1] | cluster[2]) != 1; }
  [[nodiscard]] std::int64_t blocks() const { return std::int64_t{grid[0]} * grid[1] * grid[2]; }
  [[nodiscard]] std::int64_t threads_per_block() const {
    return std::int64_t{block[0]} * block[1] * block[2];
  }

  friend bool operator==(const Geometry&, const Geometry&) = default;
};

/// The largest launch of one function on one device. The defaults are an H100's.
struct Limits {
  std::array<std::int64_t, 3> block{1024, 1024, 64};
  std::array<std::int64_t, 3> grid{2147483647, 65535, 65535};
  /// In a block. The function's may be lower, through its registers or its `__launch_bounds__`.
  std::int64_t threads = 1024;
  std::int64_t device_threads = 1024;
  /// Bytes in a block, static and dynamic together.
  std::int64_t shared = 232448;
  std::int64_t static_shared = 0;
  /// Blocks in a cluster. It is 1 where there are no clusters.
  std::int64_t cluster = 8;
  image::LaunchRules rules{};
};

/// The block of a kernel that declares none, for a grid with that many axes.
constexpr Dim3 default_block(int axes) {
  if (axes <= 1) return {256};
  return axes == 2 ? Dim3{16, 16} : Dim3{8, 8, 4};
}

/// From no axes to three.
inline Dim3 to_dim3(std::span<const std::int64_t> axes) {
  if (axes.size() <= 1) return axes.empty() ? Dim3{} : Dim3{axes[0]};
  return axes.size() == 2 ? Dim3{axes[0], axes[1]} : Dim3{axes[0], axes[1], axes[2]};
}

/// Puts `size` in three slots.
constexpr void store(const Dim3& size, std::int64_t* axes) {
  axes[0] = size.x;
  axes[1] = size.y;
  axes[2] = size.z;
}

/// `256`, or `16x16`.
inline std::string spell_axes(std::span<const std::int64_t, 3> axes) {
  if (axes[2] != 1) return text("{}x{}x{}", axes[0], axes[1], axes[2]);
  return axes[1] != 1 ? text("{}x{}", axes[0], axes[1]) : text("{}", axes[0]);
}

/// As a manifest has it: `block = 256`, or `block = [16, 16]`.
inline std::string spell_key(std::string_view key, std::span<const std::int64_t, 3> axes) {
  const std::string sizes = replace_all(spell_axes(axes), "x", ", ");
  return axes[1] * axes[2] == 1 ? text("{} = {}", key, sizes) : text("{} = [{}]", key, sizes);
}

inline std::string spell_axes(const Geometry::Axes& axes) {
  return spell_axes(std::array<std::int64_t, 3>{axes[0], axes[1], axes[2]});
}

}  // namespace kerndock::schema
