#include "command/host_copies.hpp"

#include <algorithm>
#include <cstring>
#include <functional>

#include "schema/layout.hpp"

namespace kerndock::command {

HostCopies::HostCopies(KernelCall& call, memory::Timeline& timeline, bool may_stage)
    : may_stage_(may_stage), call_(call), queue_(timeline.queue()), pool_(*timeline.pool()) {
  // A device that reaches the host's memory uses it where it is, unless that is misaligned.
  bool must_copy = !timeline.device().info().can.reaches_host_memory;
  for (const std::uint16_t index : call.call().signature->buffers) {
    const schema::Parameter& parameter = call.call().signature->parameters[index];
    const bind::Bound& bound = call.call().bound[index];
    if (bound.kind != Argument::Kind::host) continue;
    if (bound.bytes == 0) {
      call.redirect(index, nullptr);
      continue;
    }
    if (bound.data == nullptr) {
      call.call().refuse("{} has {} bytes of host memory at a null pointer", parameter.name,
                         bound.bytes);
    }
    buffers_.push_back({&parameter, writable(bound.data), static_cast<std::size_t>(bound.bytes)});
    const auto address = reinterpret_cast<std::uintptr_t>(bound.data);
    must_copy = must_copy || address % call.alignment_of(parameter) != 0;
  }
  if (!must_copy) buffers_.clear();
  std::sort(buffers_.begin(), buffers_.end(),
            [](const Buffer& a, const Buffer& b) { return std::less()(a.host, b.host); });
  for (Buffer& buffer : buffers_) lay_out(buffer);
}

HostCopies::~HostCopies() {
  if (block_.data != nullptr) pool_.release(queue_, block_);
}

/// An `out` with exact extents is written in full by the schema's geometry, so what it holds before
/// doesn't matter.
bool HostCopies::needs_old_contents(const schema::Parameter& buffer) const {
  if (buffer.role != Role::out) return true;
  const bind::Call& call = call_.call();
  return !buffer.zeroed && (buffer.dimensions.empty() || call.has_no_blocks() ||
                            call.is_overridden || call.kernel->has_steps());
}

void HostCopies::lay_out(Buffer& buffer) {
  if (regions_.empty() || buffer.host >= regions_.back().host + regions_.back().bytes) {
    regions_.push_back({buffer.host, 0, bytes_ + -bytes_ % backend::allocation_alignment, false});
  }
  Region& region = regions_.back();
  const auto distance = static_cast<std::size_t>(buffer.host - region.host);
  if (const std::uint32_t alignment = call_.alignment_of(*buffer.parameter);
      distance % alignment != 0) {
    call_.call().refuse(
        "{} must be aligned to {} bytes, but starts {} bytes into another host buffer",
        buffer.parameter->name, alignment, distance);
  }
  region.bytes = std::max(region.bytes, distance + buffer.bytes);
  region.upload = region.upload || needs_old_contents(*buffer.parameter);
  buffer.offset = region.offset + distance;
  bytes_ = region.offset + region.bytes;
}

/// Whether the kernel may as well work on the staging buffer's host side, across the bus. That
/// saves two copies, which cost more than a small launch. It would lose where many threads read the
/// same bytes, or where there are atomics, which need an output that is set beforehand.
bool HostCopies::can_cross_the_bus() const {
  constexpr std::size_t most_bytes = 64 << 10;
  constexpr std::int64_t most_threads = 1 << 14;
  if (!call_.kernel().schema.is_launched() || bytes_ > most_bytes) return false;
  if (!call_.call().signature->descriptors.empty()) return false;
  std::int64_t threads = 1;
  for (schema::Slot axis = 0; axis < 6 && threads <= most_threads; ++axis) {
    threads *= call_.call().values[schema::slot::block + axis];
  }
  return threads <= most_threads &&
         std::none_of(buffers_.begin(), buffers_.end(), [&](const Buffer& buffer) {
           const schema::Parameter& parameter = *buffer.parameter;
           return parameter.is_written() && (parameter.zeroed || needs_old_contents(parameter));
         });
}

void HostCopies::send() {
  if (buffers_.empty()) return;
  // The call ends by waiting, so the staging buffer is free again for the next.
  if (may_stage_ && bytes_ <= backend::StagingBuffer::bytes) staging_ = queue_.staging_buffer();
  if (staging_.device != nullptr) return send_staged();

  block_ = with_context(call_.name(), [&] { return pool_.allocate(queue_, bytes_); });
  std::byte* block = writable(block_.data);
  for (const Buffer& buffer : buffers_) {
    call_.redirect(buffer.parameter->index, block + buffer.offset);
  }
  for (const Region& region : regions_) {
    if (region.upload) queue_.upload(block + region.offset, region.host, region.bytes);
  }
}

void HostCopies::send_staged() {
  across_bus_ = can_cross_the_bus();
  for (const Buffer& buffer : buffers_) {
    call_.redirect(buffer.parameter->index,
                   (across_bus_ ? staging_.host : staging_.device) + buffer.offset);
  }
  std::size_t start = bytes_;
  std::size_t end = 0;
  for (const Region& region : regions_) {
    if (!region.upload) continue;
    std::memcpy(staging_.host + region.offset, region.host, region.bytes);
    start = std::min(start, region.offset);
    end = region.offset + region.bytes;
  }
  if (start < end && !across_bus_) {
    queue_.copy(staging_.device + start, staging_.host + start, end - start);
  }
}

void HostCopies::fetch() {
  std::size_t start = bytes_;
  std::size_t end = 0;
  for (Buffer& buffer : buffers_) {
    if (!buffer.parameter->is_written()) continue;
    if (staging_.device != nullptr) {
      start = std::min(start, buffer.offset);
      end = std::max(end, buffer.offset + buffer.bytes);
      continue;
    }
    if (buffer.parameter->is_strided()) buffer.rows.resize(buffer.bytes);
    queue_.download(buffer.rows.empty() ? buffer.host : buffer.rows.data(),
                    writable(block_.data) + buffer.offset, buffer.bytes);
  }
  if (start < end && !across_bus_) {
    queue_.copy(staging_.host + start, staging_.device + start, end - start);
  }
}

void HostCopies::deliver() const {
  for (const Buffer& buffer : buffers_) {
    if (!buffer.rows.empty()) deliver(buffer, buffer.rows.data());
    if (staging_.host != nullptr && buffer.parameter->is_written()) {
      deliver(buffer, staging_.host + buffer.offset);
    }
  }
}

void HostCopies::deliver(const Buffer& buffer, const std::byte* copy) const {
  if (!buffer.parameter->is_strided()) {
    std::memcpy(buffer.host, copy, buffer.bytes);
    return;
  }
  // The gaps between rows are not ours to write: another thread may be using them.
  const std::size_t size = buffer.parameter->type.size;
  schema::for_each_rows(call_.call().layout_of(*buffer.parameter), [&](const schema::Rows& rows) {
    for (std::int64_t row = 0; row < rows.count; ++row) {
      const std::size_t at = (rows.offset + row * rows.pitch) * size;
      std::memcpy(buffer.host + at, copy + at, rows.width * size);
    }
  });
}

}  // namespace kerndock::command
