#include "core/call_memory.hpp"

#include <algorithm>
#include <cstring>
#include <functional>
#include <vector>

#include "core/transfer.hpp"
#include "schema/layout.hpp"

namespace kerndock {
namespace {

using Kind = Argument::Kind;

/// An `out` with exact extents is written in full, so what it holds before doesn't matter.
bool needs_old_contents(const schema::Parameter& buffer, const bind::Call& call) {
  if (buffer.role != Role::out) return true;
  return !buffer.zeroed && (buffer.dimensions.empty() || call.has_no_blocks());
}

/// Whether the kernel may as well work on the mailbox's host side, across the bus. That saves two
/// copies, which cost more than a small launch. It would lose where many threads read the same
/// bytes, or where there are atomics, which need an output that is set beforehand.
bool can_cross_the_bus(const bind::Call& call, std::size_t bytes) {
  constexpr std::size_t most_bytes = 64 << 10;
  constexpr std::int64_t most_threads = 1 << 14;
  std::int64_t threads = 1;
  for (schema::Slot axis = 0; axis < 6 && threads <= most_threads; ++axis) {
    threads *= call.values[schema::slot::block + axis];
  }
  const std::vector<schema::Parameter>& parameters = call.signature->parameters;
  return !call.kernel->host && bytes <= most_bytes && threads <= most_threads &&
         std::none_of(parameters.begin(), parameters.end(), [&](const schema::Parameter& buffer) {
           return buffer.is_written() && call.bound[buffer.index].argument->kind == Kind::host &&
                  (buffer.zeroed || needs_old_contents(buffer, call));
         });
}

}  // namespace

// NOLINTNEXTLINE(*-member-init): the arrays are large, and only what has been filled is read
CallMemory::CallMemory(bind::Call& call, const registry::Callable& callable, Timeline& timeline)
    : call_(call), queue_(timeline.queue()), pool_(*timeline.pool()), memory_(nullptr, {this}) {
  plan(callable, timeline.device().is_cpu());
  if (has_host_buffers_ && queue_.is_captured()) {
    fail(Code::not_recordable,
         "{}: host memory can't be passed while another library is capturing the stream",
         call.kernel->full_name);
  }
  if (region_count_ != 0) place();
  emit_zeroing(call, queue_);
}

void CallMemory::plan(const registry::Callable& callable, bool on_cpu) {
  std::array<const schema::Parameter*, schema::max_parameters> host;  // NOLINT(*-member-init)
  std::size_t count = 0;
  // The CPU uses the host's memory where it is, unless that is misaligned.
  bool copy = !on_cpu;
  for (const schema::Parameter& parameter : call_.signature->parameters) {
    region_of_[parameter.index] = nullptr;
    if (!parameter.is_buffer()) continue;
    bind::Bound& bound = call_.bound[parameter.index];
    const bool is_host = bound.argument->kind == Kind::host;
    has_host_buffers_ = has_host_buffers_ || is_host;
    if (bound.bytes == 0) {
      if (is_host) bound.data = nullptr;
    } else if (is_host) {
      host[count++] = &parameter;
      copy = copy ||
             reinterpret_cast<std::uintptr_t>(bound.data) % callable.alignment_of(parameter) != 0;
    } else if (parameter.role == Role::scratch && bound.data == nullptr) {
      add_region(parameter);
    }
  }
  if (!copy) return;
  std::sort(host.begin(), host.begin() + count,
            [&](const schema::Parameter* a, const schema::Parameter* b) {
              return std::less()(call_.bound[a->index].data, call_.bound[b->index].data);
            });
  for (const schema::Parameter* buffer : std::span(host.data(), count)) add_region(*buffer);
}

void CallMemory::add_region(const schema::Parameter& buffer) {
  const bind::Bound& bound = call_.bound[buffer.index];
  const auto* start = static_cast<const std::byte*>(bound.data);
  Region* region = region_count_ != 0 ? &regions_[region_count_ - 1] : nullptr;
  const bool joins = start != nullptr && region != nullptr && region->host != nullptr &&
                     start < region->host + region->bytes;
  if (joins && (start - region->host) % buffer.alignment != 0) {
    call_.refuse("{} must be aligned to {} bytes, but starts {} bytes into another host buffer",
                 buffer.name, buffer.alignment, start - region->host);
  }
  if (!joins) {
    region = &regions_[region_count_++];
    const std::size_t padding = -bytes_ % backend::allocation_alignment;
    *region = {start, 0, bytes_ + padding, false};
  }
  region->bytes = std::max<std::size_t>(region->bytes, start - region->host + bound.bytes);
  region->upload = region->upload || (start != nullptr && needs_old_contents(buffer, call_));
  region_of_[buffer.index] = region;
  bytes_ = region->offset + region->bytes;
}

void CallMemory::place() {
  // A call with host buffers ends by waiting, so the mailbox is free again for the next.
  if (has_host_buffers_ && bytes_ <= backend::Mailbox::bytes) mailbox_ = queue_.mailbox();
  if (mailbox_.device == nullptr) {
    memory_.reset(static_cast<std::byte*>(
        with_context(call_.kernel->full_name, [&] { return pool_.allocate(queue_, bytes_); })));
  }
  across_bus_ = !memory_ && can_cross_the_bus(call_, bytes_);
  std::byte* block = memory_ ? memory_.get() : mailbox_.device;
  for (const schema::Parameter& parameter : call_.signature->parameters) {
    if (const Region* region = region_of_[parameter.index]) {
      const void*& data = call_.bound[parameter.index].data;
      std::byte* start = across_bus_ && region->host != nullptr ? mailbox_.host : block;
      data = start + region->offset + (static_cast<const std::byte*>(data) - region->host);
    }
  }
  if (!memory_) return post();
  for (const Region& region : std::span(regions_.data(), region_count_)) {
    if (region.upload) queue_.upload(block + region.offset, region.host, region.bytes);
  }
}

void CallMemory::post() {
  std::size_t start = bytes_;
  std::size_t end = 0;
  for (const Region& region : std::span(regions_.data(), region_count_)) {
    if (!region.upload) continue;
    std::memcpy(mailbox_.host + region.offset, region.host, region.bytes);
    start = std::min(start, region.offset);
    end = region.offset + region.bytes;
  }
  if (start < end && !across_bus_) {
    queue_.copy(mailbox_.device + start, mailbox_.host + start, end - start);
  }
}

bool CallMemory::comes_back(const schema::Parameter& parameter) const {
  const Region* region = region_of_[parameter.index];
  return region != nullptr && region->host != nullptr && parameter.is_written();
}

void CallMemory::collect() {
  const auto offset_of = [&](const schema::Parameter& buffer) {
    return writable(call_.bound[buffer.index].data) -
           (across_bus_ ? mailbox_.host : mailbox_.device);
  };
  auto start = static_cast<std::int64_t>(bytes_);
  std::int64_t end = 0;
  for (const schema::Parameter& parameter : call_.signature->parameters) {
    if (!comes_back(parameter)) continue;
    start = std::min(start, offset_of(parameter));
    end = std::max(end, offset_of(parameter) + call_.bound[parameter.index].bytes);
  }
  if (start < end && !across_bus_) {
    queue_.copy(mailbox_.host + start, mailbox_.device + start, end - start);
  }
  queue_.synchronize();
  for (const schema::Parameter& parameter : call_.signature->parameters) {
    if (comes_back(parameter)) deliver(parameter, mailbox_.host + offset_of(parameter));
  }
}

void CallMemory::download(const schema::Parameter& buffer) {
  const bind::Bound& bound = call_.bound[buffer.index];
  if (!buffer.is_strided()) {
    return queue_.download(writable(bound.argument->data), bound.data, bound.bytes);
  }
  std::vector<std::byte> copy(bound.bytes);
  queue_.download(copy.data(), bound.data, copy.size());
  queue_.synchronize();
  deliver(buffer, copy.data());
}

void CallMemory::deliver(const schema::Parameter& buffer, const std::byte* copy) const {
  const bind::Bound& bound = call_.bound[buffer.index];
  std::byte* host = writable(bound.argument->data);
  if (!buffer.is_strided()) {
    std::memcpy(host, copy, bound.bytes);
    return;
  }
  // The gaps between rows are not ours to write: another thread may be using them.
  const std::size_t size = buffer.type.size;
  schema::for_each_rows(call_.layout_of(buffer), [&](const schema::Rows& rows) {
    for (std::int64_t row = 0; row < rows.count; ++row) {
      const std::size_t at = (rows.offset + row * rows.pitch) * size;
      std::memcpy(host + at, copy + at, rows.width * size);
    }
  });
}

void CallMemory::finish() {
  if (!has_host_buffers_) return;
  if (mailbox_.device != nullptr) return collect();
  for (const schema::Parameter& parameter : call_.signature->parameters) {
    if (comes_back(parameter)) download(parameter);
  }
  queue_.synchronize();
}

}  // namespace kerndock
