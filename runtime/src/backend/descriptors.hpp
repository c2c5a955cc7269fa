#pragma once

// Textures and tensor maps, as a back end is asked for them. They have been checked.

#include <array>
#include <cstddef>
#include <cstdint>

#include "backend/work.hpp"
#include "base/interface.hpp"
#include "schema/descriptor.hpp"

namespace kerndock::backend {

/// Memory, and how it is sampled. Axes go from x, and strides are in bytes.
struct Texels {
  const void* data = nullptr;
  std::array<std::int64_t, schema::max_texture_rank> extents{1, 1, 1};
  std::array<std::int64_t, schema::max_texture_rank> strides{};
  Type type;
  schema::Sampling sampling;
  std::uint8_t rank = 1;
  std::uint16_t place = 0;  ///< Among a call's textures, no two of which share a copy.

  friend bool operator==(const Texels&, const Texels&) = default;
};

/// A texture that another process makes, and where its handle goes among a call's slots.
struct UnmadeTexture {
  Texels source;
  std::uint32_t slot = 0;
  std::uint32_t offset = 0;
};

struct TexturePlan {
  /// The source itself, or a copy in scratch; or with no address, one in the texture's own memory.
  Texels sampled;
  std::size_t scratch_bytes = 0;
  std::size_t own_bytes = 0;
};

/// Any thread may use it. It must outlive the work that reads it.
class Texture : public Interface {
 public:
  std::uint64_t handle = 0;  ///< What a kernel is passed.

  /// Gives `sink` whatever work makes it hold `source`, for which it was planned with `scratch`.
  virtual void load(const Texels& source, std::byte* scratch, Sink& sink) const = 0;
};

/// Axes go from the innermost, and strides are in bytes.
struct Tensor {
  using Axes = std::array<std::int64_t, schema::max_tensor_map_rank>;

  const void* data = nullptr;
  Axes extents{};
  Axes strides{};
  Axes box{};
  Type type;
  schema::Tiling tiling;
  std::uint8_t rank = 1;
  bool has_only_moved = false;  ///< The map is already this one's, but for its address.
};

}  // namespace kerndock::backend
