#pragma once

// A call's parameters, as a worker passes them on.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "backend/worker/protocol.hpp"
#include "memory/scratch.hpp"
#include "memory/textures.hpp"

namespace kerndock::worker {

using namespace backend::worker;

/// What is kept between calls to make their textures.
struct TextureMeans {
  explicit TextureMeans(memory::Timeline& on) : timeline(on), scratch(on), cache(on) {}

  memory::Timeline& timeline;
  memory::ScratchStack scratch;
  memory::TextureCache cache;
};

/// It can become any other call's, and then takes no new memory.
class Slots {
 public:
  /// Aligns the values, and makes the textures, whose copies it queues.
  void take(const request::Run& run, TextureMeans& means);
  /// Once the call has been queued.
  void release() { scratch_.reset(); }

  [[nodiscard]] const void* const* addresses() const { return addresses_.data(); }
  [[nodiscard]] std::span<const std::uint64_t> textures() const { return handles_; }

 private:
  void make_textures(const request::Run& run, TextureMeans& means);

  std::vector<std::max_align_t> values_;
  std::vector<void*> addresses_;
  std::vector<std::uint64_t> handles_;
  std::optional<memory::ScratchStack::Frame> scratch_;
};

}  // namespace kerndock::worker
