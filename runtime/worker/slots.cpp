#include "slots.hpp"

#include <cstring>

namespace kerndock::worker {

void Slots::take(const request::Run& run, TextureMeans& means) {
  const auto units_of = [](std::string_view value) {
    return value.size() / sizeof(std::max_align_t) + 1;
  };
  std::size_t units = 0;
  for (const std::string_view value : run.slots) units += units_of(value);
  if (values_.size() < units) values_.resize(units);
  addresses_.clear();
  std::max_align_t* next = values_.data();
  for (const std::string_view value : run.slots) {
    addresses_.push_back(std::memcpy(next, value.data(), value.size()));
    next += units_of(value);
  }
  handles_.clear();
  if (!run.textures.empty()) make_textures(run, means);
}

void Slots::make_textures(const request::Run& run, TextureMeans& means) {
  const backend::Device& device = means.timeline.device();
  std::size_t bytes = 0;
  for (const backend::UnmadeTexture& texture : run.textures) {
    bytes += device.plan_texture(texture.source, nullptr).scratch_bytes;
  }
  std::byte* scratch = scratch_.emplace(means.scratch, bytes).data();
  for (const auto& [source, slot, offset] : run.textures) {
    const backend::TexturePlan plan = device.plan_texture(source, scratch);
    const backend::Texture& made = means.cache.texture_for(plan);
    made.load(source, scratch, means.timeline.queue());
    std::memcpy(static_cast<std::byte*>(addresses_[slot]) + offset,
                &handles_.emplace_back(made.handle), sizeof made.handle);
    scratch += plan.scratch_bytes;
  }
}

}  // namespace kerndock::worker
