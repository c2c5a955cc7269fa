#pragma once

// The work that a back end is given, now or for later. It is flat data, and has been checked.

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <span>
#include <vector>

#include "backend/module.hpp"
#include "base/interface.hpp"
#include "schema/geometry.hpp"

namespace kerndock::backend {

struct UnmadeTexture;

struct KernelLaunch {
  const Function& function;
  const schema::Geometry& geometry;
  const void* const* slots;  ///< Where the value of each of the kernel's parameters is.
  std::span<const std::uint64_t> textures{};  ///< The handles that are among those.
  /// For an isolated plugin's function: those that its worker is to make.
  const std::vector<UnmadeTexture>* unmade_textures = nullptr;
};

/// `rows` runs of `width` units, `pitch` bytes apart, each set to `value`.
struct Memset {
  void* target = nullptr;
  std::uint32_t value = 0;
  std::size_t unit = 1;  ///< 1 byte; or for one row, 2 or 4. The target is aligned to it.
  std::size_t width = 0;
  std::size_t pitch = 0;
  std::size_t rows = 1;
};

/// `rows` runs of `width` bytes, which are `pitch` apart on both sides. Either may be the host's.
struct RowCopy {
  void* target = nullptr;
  const void* source = nullptr;
  std::size_t width = 0;
  std::size_t pitch = 0;
  std::size_t rows = 1;
};

/// Does it now, where both sides are the host's.
inline void copy_on_host(const RowCopy& copy) {
  for (std::size_t row = 0; row < copy.rows; ++row) {
    std::memcpy(static_cast<std::byte*>(copy.target) + row * copy.pitch,
                static_cast<const std::byte*>(copy.source) + row * copy.pitch, copy.width);
  }
}

/// Takes work on the device's own memory, to be done in order. None of it is empty.
class Sink : public Interface {
 public:
  virtual void launch(const KernelLaunch& launch) = 0;
  /// The two don't overlap.
  virtual void copy(void* target, const void* source, std::size_t bytes) = 0;
  virtual void fill(const Memset& fill) = 0;
};

/// Gives a sink the work of one of a graph's steps, which are numbered from 0.
using EmitStep = std::function<void(std::size_t step, Sink& sink)>;

/// Steps that a device can run many times, each after some earlier ones.
class DeviceGraph : public Interface {
 public:
  /// Replaces the work of some steps, for later replays. Returns false if one changed too much:
  /// then the graph is of no more use.
  [[nodiscard]] virtual bool update(std::span<const std::size_t> steps, const EmitStep& emit) = 0;
};

}  // namespace kerndock::backend
