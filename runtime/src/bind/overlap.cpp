#include "bind/overlap.hpp"

#include <algorithm>
#include <cstdint>
#include <cstdlib>

namespace kerndock::bind {
namespace {

/// A buffer's elements as bytes: within `width` of a multiple of `pitch` from its start.
struct Stripes {
  std::int64_t pitch = 0;
  std::int64_t width = 0;

  friend bool operator==(const Stripes&, const Stripes&) = default;
};

Stripes stripes_of(const Parameter& buffer, const Call& call) {
  if (!buffer.is_strided()) return {};
  const Extents extents = call.extents_of(buffer);
  if (extents.contiguous) return {};
  const std::int64_t pitch = extents.strides[0];
  const std::int64_t width = extents.reach - (extents.sizes[0] - 1) * pitch;
  return {pitch * buffer.type.size, width * buffer.type.size};
}

/// Whether the two lie side by side in the same rows, like two columns of one matrix.
bool interleave(const Stripes& a, const Stripes& b, std::int64_t distance) {
  if (a.pitch == 0 || a.pitch != b.pitch) return false;
  const std::int64_t shift = (distance % a.pitch + a.pitch) % a.pitch;
  return a.width <= shift && shift + b.width <= a.pitch;
}

}  // namespace

bool are_twins(const Parameter& output, const Parameter& input) {
  const auto is_same = [](const schema::Dimension& one, const schema::Dimension& other) {
    return one.extent.source() == other.extent.source();
  };
  return output.role == Role::out && !output.zeroed && input.role == Role::in &&
         output.type == input.type && !output.names_a_stride() && !input.names_a_stride() &&
         !output.dimensions.empty() &&
         std::ranges::equal(output.dimensions, input.dimensions, is_same);
}

void check_meeting_ranges(std::size_t written, std::size_t other, const Call& call) {
  const Bound& a = call.bound[written];
  const Bound& b = call.bound[other];
  if (a.bytes == 0 || b.bytes == 0 || a.data == nullptr || b.data == nullptr) return;

  const Parameter& first = call.signature->parameters[written];
  const Parameter& second = call.signature->parameters[other];
  const Stripes first_stripes = stripes_of(first, call);
  const Stripes second_stripes = stripes_of(second, call);
  const auto distance =
      reinterpret_cast<std::intptr_t>(b.data) - reinterpret_cast<std::intptr_t>(a.data);
  if (interleave(first_stripes, second_stripes, distance)) return;

  if (distance != 0 || a.bytes != b.bytes || first_stripes != second_stripes) {
    call.refuse("{} is written, but overlaps {}: they span {} and {} bytes, and start {} apart",
                first.name, second.name, a.bytes, b.bytes, std::abs(distance));
  }
  if (!call.kernel->in_place) {
    call.refuse("{} is written, but is the same {} bytes as {}, and the kernel is not in_place",
                first.name, a.bytes, second.name);
  }
  if (first.zeroed || second.zeroed) {
    call.refuse("{} is the same {} bytes as {}, which zeroing would destroy", first.name, a.bytes,
                second.name);
  }
}

}  // namespace kerndock::bind
