#pragma once

// Making a call's textures and tensor maps of its buffers.

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "backend/device.hpp"
#include "bind/call.hpp"
#include "memory/textures.hpp"
#include "registry/loaded_plugin.hpp"

namespace kerndock::command {

/// It puts them among the call's values, and does again only what has changed.
class Descriptors {
 public:
  /// For a call whose sizes are new. One that launches nothing has none.
  void measure(bind::Call& call, const registry::Callable& code);
  /// Does what it can with the addresses that are known. Returns how much scratch is needed.
  std::size_t plan(bind::Call& call, const backend::Device& device);
  /// Every buffer is in the device's memory by now. Copies go to `sink`.
  void make(bind::Call& call, const backend::Device& device, std::byte* scratch,
            memory::TextureSource& source, backend::Sink& sink);

  /// Whether `make` would have nothing to do, were every buffer the device's.
  [[nodiscard]] bool is_made_by_planning() const { return textures_.empty(); }
  [[nodiscard]] std::span<const std::uint64_t> texture_handles() const { return handles_; }
  /// For isolated code, in place of those.
  [[nodiscard]] const std::vector<backend::UnmadeTexture>& unmade() const { return unmade_; }

 private:
  struct Texture {
    const schema::Parameter* parameter = nullptr;
    backend::Texels source;
    backend::TexturePlan plan{};
    bool is_planned = false;
  };
  struct TensorMap {
    const schema::Parameter* parameter = nullptr;
    backend::Tensor tensor;  ///< Its address is the one that the call's map has, or null.
  };

  static void encode(TensorMap& map, bind::Call& call, const backend::Device& device);

  std::vector<Texture> textures_;
  std::vector<TensorMap> tensor_maps_;
  std::vector<std::uint64_t> handles_;          ///< By texture.
  std::vector<backend::UnmadeTexture> unmade_;  ///< The same.
};

}  // namespace kerndock::command
