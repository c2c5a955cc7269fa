#include "command/descriptors.hpp"

#include <utility>

namespace kerndock::command {
namespace {

/// Turns a buffer's axes about, and counts its strides in bytes.
template <class Described>
Described describe_axes(const schema::Parameter& buffer, const bind::Call& call) {
  const bind::Extents extents = call.extents_of(buffer);
  Described described;
  described.type = buffer.type;
  described.rank = static_cast<std::uint8_t>(extents.rank);
  std::int64_t dense = buffer.type.size;
  for (std::size_t axis = 0; axis < described.extents.size(); ++axis) {
    const std::size_t outer = extents.rank - 1 - axis;
    const std::int64_t size = axis < extents.rank ? extents.sizes[outer] : 1;
    described.extents[axis] = size;
    described.strides[axis] = size > 1 ? extents.strides[outer] * buffer.type.size : dense;
    dense = size * described.strides[axis];
  }
  return described;
}

/// Null until the runtime has put it somewhere.
const void* known_address(const schema::Parameter& buffer, const bind::Call& call) {
  const bind::Bound& bound = call.bound[buffer.index];
  return bound.kind == Argument::Kind::device ? bound.data : nullptr;
}

template <class Action>
decltype(auto) for_buffer(const schema::Parameter& buffer, const bind::Call& call,
                          const Action& action) {
  try {
    return action();
  } catch (const Error& error) {
    fail(error.code(), "{}: {}: {}", call.kernel->full_name, buffer.name, error.what());
  }
}

backend::UnmadeTexture place_among(std::span<const schema::Formal* const> formals,
                                   std::uint16_t texture) {
  for (std::uint32_t slot = 0; slot < formals.size(); ++slot) {
    for (const schema::Formal::Member& member : formals[slot]->members) {
      if (member.parameter == texture) return {{}, slot, member.offset};
    }
  }
  fail(Code::bad_manifest, "a texture is none of its function's parameters");
}

}  // namespace

void Descriptors::measure(bind::Call& call, const registry::Callable& code) {
  unmade_.clear();
  textures_.clear();
  tensor_maps_.clear();
  for (const std::uint16_t index : call.signature->descriptors) {
    if (call.has_no_blocks() || call.bound[index].kind == Argument::Kind::null) continue;
    const schema::Parameter& buffer = call.signature->parameters[index];
    if (buffer.passing == schema::Passing::texture) {
      auto texels = describe_axes<backend::Texels>(buffer, call);
      texels.sampling = buffer.sampling;
      texels.place = static_cast<std::uint16_t>(textures_.size());
      textures_.push_back({&buffer, texels});
      if (code.isolated != nullptr) unmade_.push_back(place_among(code.formals, index));
      continue;
    }
    auto tensor = describe_axes<backend::Tensor>(buffer, call);
    tensor.tiling = buffer.tiling;
    for (std::size_t axis = 0; axis < tensor.rank; ++axis) {
      tensor.box[axis] = call.values[buffer.box_word() + tensor.rank - 1 - axis];
    }
    tensor_maps_.push_back({&buffer, tensor});
  }
  handles_.resize(textures_.size());
}

void Descriptors::encode(TensorMap& map, bind::Call& call, const backend::Device& device) {
  const void* address = call.bound[map.parameter->index].data;
  if (address == map.tensor.data) return;
  backend::Tensor moved = map.tensor;
  moved.data = address;
  moved.has_only_moved = map.tensor.data != nullptr;
  for_buffer(*map.parameter, call,
             [&] { device.make_tensor_map(moved, &call.values[map.parameter->word]); });
  map.tensor.data = address;
}

std::size_t Descriptors::plan(bind::Call& call, const backend::Device& device) {
  for (TensorMap& map : tensor_maps_) {
    if (known_address(*map.parameter, call) != nullptr) encode(map, call, device);
  }
  if (!unmade_.empty()) return 0;
  std::size_t scratch_bytes = 0;
  for (Texture& texture : textures_) {
    const void* address = known_address(*texture.parameter, call);
    if (address != texture.source.data || !texture.is_planned) {
      texture.source.data = address;
      texture.plan = device.plan_texture(texture.source, nullptr);
      texture.is_planned = true;
    }
    scratch_bytes += texture.plan.scratch_bytes;
  }
  return scratch_bytes;
}

void Descriptors::make(bind::Call& call, const backend::Device& device, std::byte* scratch,
                       memory::TextureSource& source, backend::Sink& sink) {
  for (TensorMap& map : tensor_maps_) encode(map, call, device);
  for (Texture& texture : textures_) {
    const schema::Parameter& buffer = *texture.parameter;
    const void* address = call.bound[buffer.index].data;
    if (!unmade_.empty()) {
      texture.source.data = address;
      unmade_[texture.source.place].source = texture.source;
      continue;
    }
    if (address != texture.source.data || texture.plan.scratch_bytes != 0) {
      texture.source.data = address;
      texture.plan = device.plan_texture(texture.source, scratch);
    }
    for_buffer(buffer, call, [&] {
      const backend::Texture& made = source.texture_for(texture.plan);
      made.load(texture.source, scratch, sink);
      handles_[texture.source.place] = made.handle;
      call.values[buffer.word] = static_cast<std::int64_t>(made.handle);
    });
    scratch += texture.plan.scratch_bytes;
  }
}

}  // namespace kerndock::command
