#include "command/host_copies.hpp"

#include <algorithm>
#include <cstring>

namespace kerndock::command {

HostCopies::HostCopies(KernelCall& call, memory::Timeline& timeline, bool may_stage)
    : may_stage_(may_stage),
      call_(call),
      queue_(timeline.queue()),
      pool_(*timeline.pool()),
      layout_(call) {
  for (const std::uint16_t index : call.call().signature->buffers) {
    if (call.call().bound[index].kind != Argument::Kind::host) continue;
    layout_.add(call.call().signature->parameters[index], CopyLayout::Space::host);
  }
  // A device that reaches the host's memory uses it where it is, unless that is misaligned.
  const auto is_aligned = [&](const CopyLayout::Buffer& buffer) {
    return reinterpret_cast<std::uintptr_t>(buffer.start) % call.alignment_of(*buffer.parameter) ==
           0;
  };
  if (timeline.device().info().can.reaches_host_memory &&
      std::ranges::all_of(layout_.buffers, is_aligned)) {
    layout_.buffers.clear();
  }
  layout_.arrange();
}

HostCopies::~HostCopies() {
  if (block_.data != nullptr) pool_.release(queue_, block_);
}

/// Whether the kernel may as well work on the staging buffer's host side, across the bus. That
/// saves two copies, which cost more than a small launch. It would lose where many threads read the
/// same bytes, or where there are atomics, which need an output that is set beforehand.
bool HostCopies::can_cross_the_bus() const {
  constexpr std::size_t most_bytes = 64 << 10;
  constexpr std::int64_t most_threads = 1 << 14;
  if (!call_.kernel().schema.is_launched() || layout_.bytes > most_bytes) return false;
  if (!call_.call().signature->descriptors.empty()) return false;
  std::int64_t threads = 1;
  for (schema::Slot axis = 0; axis < 6 && threads <= most_threads; ++axis) {
    threads *= call_.call().values[schema::slot::block + axis];
  }
  return threads <= most_threads &&
         std::none_of(layout_.buffers.begin(), layout_.buffers.end(),
                      [&](const CopyLayout::Buffer& buffer) {
                        const schema::Parameter& parameter = *buffer.parameter;
                        return parameter.is_written() &&
                               (parameter.zeroed || layout_.needs_old_contents(parameter));
                      });
}

void HostCopies::send() {
  if (layout_.buffers.empty()) return;
  // The call ends by waiting, so the staging buffer is free again for the next.
  if (may_stage_ && layout_.bytes <= backend::StagingBuffer::bytes) {
    staging_ = queue_.staging_buffer();
  }
  if (staging_.device != nullptr) return send_staged();

  block_ = with_context(call_.name(), [&] { return pool_.allocate(queue_, layout_.bytes); });
  std::byte* block = writable(block_.data);
  for (const CopyLayout::Buffer& buffer : layout_.buffers) {
    call_.redirect(buffer.parameter->index, block + buffer.offset);
  }
  for (const CopyLayout::Region& region : layout_.regions) {
    if (region.is_needed) queue_.upload(block + region.offset, region.start, region.bytes);
  }
}

void HostCopies::send_staged() {
  across_bus_ = can_cross_the_bus();
  for (const CopyLayout::Buffer& buffer : layout_.buffers) {
    call_.redirect(buffer.parameter->index,
                   (across_bus_ ? staging_.host : staging_.device) + buffer.offset);
  }
  std::size_t start = layout_.bytes;
  std::size_t end = 0;
  for (const CopyLayout::Region& region : layout_.regions) {
    if (!region.is_needed) continue;
    std::memcpy(staging_.host + region.offset, region.start, region.bytes);
    start = std::min(start, region.offset);
    end = region.offset + region.bytes;
  }
  if (start < end && !across_bus_) {
    queue_.copy(staging_.device + start, staging_.host + start, end - start);
  }
}

void HostCopies::fetch() {
  std::size_t start = layout_.bytes;
  std::size_t end = 0;
  if (staging_.device == nullptr) rows_.resize(layout_.buffers.size());
  for (const CopyLayout::Buffer& buffer : layout_.buffers) {
    if (!buffer.parameter->is_written()) continue;
    if (staging_.device != nullptr) {
      start = std::min(start, buffer.offset);
      end = std::max(end, buffer.offset + buffer.bytes);
      continue;
    }
    std::vector<std::byte>& rows = rows_[&buffer - layout_.buffers.data()];
    if (buffer.parameter->is_strided()) rows.resize(buffer.bytes);
    queue_.download(rows.empty() ? buffer.start : rows.data(),
                    writable(block_.data) + buffer.offset, buffer.bytes);
  }
  if (start < end && !across_bus_) {
    queue_.copy(staging_.host + start, staging_.device + start, end - start);
  }
}

void HostCopies::deliver() const {
  for (const CopyLayout::Buffer& buffer : layout_.buffers) {
    if (!buffer.parameter->is_written()) continue;
    if (staging_.host != nullptr) {
      layout_.for_each_result(buffer, staging_.host + buffer.offset, backend::copy_on_host);
    } else if (buffer.parameter->is_strided()) {
      layout_.for_each_result(buffer, rows_[&buffer - layout_.buffers.data()].data(),
                              backend::copy_on_host);
    }
  }
}

}  // namespace kerndock::command
