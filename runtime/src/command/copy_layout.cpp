#include "command/copy_layout.hpp"

#include <algorithm>
#include <utility>

#include "schema/layout.hpp"

namespace kerndock::command {

void CopyLayout::add(const schema::Parameter& buffer, Space space) {
  const bind::Bound& bound = call_.call().bound[buffer.index];
  if (bound.bytes == 0) return call_.redirect(buffer.index, nullptr);
  if (bound.data == nullptr) {
    call_.call().refuse("{} has {} bytes of host memory at a null pointer", buffer.name,
                        bound.bytes);
  }
  buffers.push_back({&buffer, writable(bound.data), static_cast<std::size_t>(bound.bytes), space});
}

void CopyLayout::arrange() {
  std::ranges::sort(buffers, {}, [](const Buffer& buffer) {
    return std::pair(buffer.space, reinterpret_cast<std::uintptr_t>(buffer.start));
  });
  for (Buffer& buffer : buffers) lay_out(buffer);
}

bool CopyLayout::needs_old_contents(const schema::Parameter& buffer) const {
  if (buffer.role != Role::out) return true;
  return !buffer.zeroed &&
         (!is_written_in_full(buffer, call_.call()) || call_.kernel().schema.has_steps());
}

void CopyLayout::for_each_result(const Buffer& buffer, const std::byte* result,
                                 const std::function<void(const backend::RowCopy&)>& visit) const {
  if (!buffer.parameter->is_strided()) return visit({buffer.start, result, buffer.bytes});
  const std::size_t size = buffer.parameter->type.size;
  schema::for_each_rows(call_.call().layout_of(*buffer.parameter), [&](const schema::Rows& rows) {
    const std::size_t at = rows.offset * size;
    visit({buffer.start + at, result + at, rows.width * size, rows.pitch * size,
           static_cast<std::size_t>(rows.count)});
  });
}

void CopyLayout::lay_out(Buffer& buffer) {
  if (regions.empty() || regions.back().space != buffer.space ||
      buffer.start >= regions.back().start + regions.back().bytes) {
    // A device's buffers have been found to be aligned as they lie.
    const bool is_host = call_.call().bound[buffer.parameter->index].kind == Argument::Kind::host;
    const std::size_t lead =
        is_host ? 0
                : reinterpret_cast<std::uintptr_t>(buffer.start) % backend::allocation_alignment;
    regions.push_back({buffer.start, 0, padded(bytes) + lead, buffer.space, false});
  }
  Region& region = regions.back();
  const auto distance = static_cast<std::size_t>(buffer.start - region.start);
  buffer.offset = region.offset + distance;
  if (const std::uint32_t alignment = call_.alignment_of(*buffer.parameter);
      buffer.offset % std::min<std::size_t>(alignment, backend::allocation_alignment) != 0) {
    call_.call().refuse(
        "{} must be aligned to {} bytes, but starts {} bytes into another host buffer",
        buffer.parameter->name, alignment, distance);
  }
  region.bytes = std::max(region.bytes, distance + buffer.bytes);
  region.is_needed = region.is_needed || needs_old_contents(*buffer.parameter);
  bytes = region.offset + region.bytes;
}

}  // namespace kerndock::command
