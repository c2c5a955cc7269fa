#include "command/uses.hpp"

#include <boost/container_hash/hash.hpp>

namespace kerndock::command {
namespace {

memory::Losses* losses_of(const memory::Touch& touch) {
  return touch.allocation != nullptr ? &touch.allocation->losses : nullptr;
}

memory::Area area_of(const schema::Parameter& buffer, const bind::Call& call) {
  const bind::Bound& bound = call.bound[buffer.index];
  memory::Area area{memory::ByteRange::of(bound.data, bound.bytes)};
  if (!buffer.is_strided()) return area;
  const bind::Extents extents = call.extents_of(buffer);
  if (extents.count == extents.reach) return area;
  std::size_t pattern = buffer.type.size;
  boost::hash_range(pattern, extents.sizes.begin(), extents.sizes.begin() + extents.rank);
  boost::hash_range(pattern, extents.strides.begin(), extents.strides.begin() + extents.rank);
  area.pattern = pattern | 1;
  return area;
}

}  // namespace

void add_uses(const KernelCall& call, const Effects& effects, std::vector<memory::Use>& uses) {
  const bind::Call& bound = call.call();
  for (const memory::Access access : {memory::Access::read, memory::Access::write}) {
    const memory::Touch* touch = call.effects().touches.data();
    for (const bind::Binding::Buffer& given : call.binding().buffers()) {
      if (bound.bound[given.parameter].kind != Argument::Kind::device) continue;
      const schema::Parameter& buffer = bound.signature->parameters[given.parameter];
      const bool is_read = buffer.role != Role::out;
      // What is read is sound, or else the call is lost too.
      const bool is_whole = is_read || buffer.zeroed || is_written_in_full(buffer, bound);
      if (access == memory::Access::read ? is_read : buffer.is_written()) {
        uses.push_back({losses_of(*touch), area_of(buffer, bound), access, is_whole, buffer.name});
        if (const Allocation* all = effects.is_declared_barrier ? touch->allocation : nullptr) {
          const memory::Area around{memory::ByteRange::of(all->data(), all->bytes())};
          uses.push_back({losses_of(*touch), around, access, false, buffer.name});
        }
      }
      ++touch;
    }
  }
}

void add_uses(std::span<const memory::Touch> touches, std::vector<memory::Use>& uses) {
  for (const memory::Touch& touch : touches) {
    uses.push_back({losses_of(touch), {touch.range}, touch.access, true, touch.name});
  }
}

}  // namespace kerndock::command
