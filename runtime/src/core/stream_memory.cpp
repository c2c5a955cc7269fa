// A stream's work on memory. stream.cpp has its dispatches.

#include <algorithm>
#include <vector>

#include "base/fail.hpp"
#include "core/stream_state.hpp"
#include "core/transfer.hpp"
#include "kerndock/stream.hpp"
#include "schema/layout.hpp"

namespace kerndock {
namespace {

/// Goes through the host, a piece at a time, and so waits for the source.
void copy_between_devices(StreamState& to, const Argument& source, const Argument& target,
                          std::size_t bytes) {
  to.check_is_running("a copy between devices");
  const std::string& here = to.timeline().device().name;
  const auto stream_for = [&](const Argument& buffer) -> std::unique_ptr<StreamState> {
    return buffer.allocation->device() == here ? nullptr
                                               : to.sibling_on(buffer.allocation->device());
  };
  const std::unique_ptr<StreamState> for_source = stream_for(source);
  const std::unique_ptr<StreamState> for_target = stream_for(target);
  StreamState& reader = for_source ? *for_source : to;
  StreamState& writer = for_target ? *for_target : to;
  reader.order(*source.allocation, Access::read, "copy", "the source");
  writer.order(*target.allocation, Access::write, "copy", "the target");

  std::vector<std::byte> piece(std::min(bytes, std::size_t{64} << 20));
  for (std::size_t done = 0; done < bytes; done += piece.size()) {
    const std::size_t count = std::min(piece.size(), bytes - done);
    reader.queue().download(piece.data(), writable(source.data) + done, count);
    reader.queue().synchronize();
    writer.queue().upload(writable(target.data) + done, piece.data(), count);
  }
}

}  // namespace

void StreamState::copy(const Argument& source, const Argument& target) {
  const std::size_t bytes = check_copy(source, target);
  const std::string& here = timeline_->device().name;
  if (bytes != 0 && (source.allocation->device() != here || target.allocation->device() != here)) {
    return copy_between_devices(*this, source, target, bytes);
  }
  if (recording_) return recording_->push_back(Node::copy(source, target, device_));
  if (bytes == 0) return;
  order(*source.allocation, Access::read, "copy", "the source");
  order(*target.allocation, Access::write, "copy", "the target");
  queue().copy(writable(target.data), source.data, bytes);
}

void StreamState::fill(const Argument& target, const Argument& value) {
  if (recording_) return recording_->push_back(Node::fill(target, value, device_));
  if (check_fill(target, value) == 0) return;
  order(*target.allocation, Access::write, "fill", "the buffer");
  emit_fill(target, value, queue());
}

void StreamState::set_global(registry::GlobalEntry& global, const Argument& values) {
  if (recording_) return recording_->push_back(Node::set_global(global, values, device_));
  const manifest::GlobalSchema& schema = global.schema;
  const std::size_t bytes =
      check_host_side(values, schema.type, schema.count, Access::read, schema.full_name);
  check_is_running("set_global");
  queue().upload(global.plugin.memory_of(schema, device()).data(), values.data, bytes);
  global.plugin.note_set(schema, device(), {static_cast<const char*>(values.data), bytes});
}

AnyBuffer Stream::allocate(Type type, const Shape& shape) {
  const Layout layout(shape);
  const std::int64_t bytes = schema::size_in_bytes(layout.count(), type);
  state().check_is_not_captured("allocate");
  return {type, layout,
          bytes == 0 ? nullptr : std::make_shared<Allocation>(state().timeline(), bytes)};
}

AnyBuffer Stream::allocate_pinned(Type type, std::size_t count) {
  const Layout layout(count);
  const std::int64_t bytes = schema::size_in_bytes(layout.count(), type);
  if (bytes == 0) return AnyBuffer(type);
  const std::shared_ptr<void> memory = state().device().allocate_pinned(bytes);
  return {type, layout, std::make_shared<Allocation>(device(), memory.get(), memory)};
}

void Stream::copy(const AnyBuffer& source, const AnyBuffer& target) {
  state().copy(Argument::device(source), Argument::device(target));
}

void Stream::fill_with(const AnyBuffer& buffer, const Argument& value) {
  state().fill(Argument::device(buffer), value);
}

void Stream::upload_from(const Argument& values, const AnyBuffer& buffer) {
  check_device_side(Argument::device(buffer), Access::write, "upload");
  const std::size_t bytes =
      check_host_side(values, buffer.type(), buffer.layout().count(), Access::read, "upload");
  state().check_is_running("upload");
  if (bytes == 0) return;
  state().order(*buffer.allocation_, Access::write, "upload", "the buffer");
  state().queue().upload(buffer.data(), values.data, bytes);
}

void Stream::download_to(const AnyBuffer& buffer, const Argument& values) {
  check_device_side(Argument::device(buffer), Access::read, "download");
  const std::size_t bytes =
      check_host_side(values, buffer.type(), buffer.layout().count(), Access::write, "download");
  state().check_is_running("download");
  if (bytes != 0) {
    state().order(*buffer.allocation_, Access::read, "download", "the buffer");
    state().queue().download(writable(values.data), buffer.data(), bytes);
  }
  state().queue().synchronize();
}

void Stream::set_global_from(std::string_view name, const Argument& values) {
  state().context().registry.with_global(
      name, [&](registry::GlobalEntry& global) { state().set_global(global, values); });
}

void Stream::get_global_to(std::string_view name, const Argument& values) {
  state().context().registry.with_global(name, [&](registry::GlobalEntry& entry) {
    const manifest::GlobalSchema& global = entry.schema;
    const std::size_t bytes =
        check_host_side(values, global.type, global.count, Access::write, global.full_name);
    state().check_is_running("get_global");
    state().queue().download(writable(values.data),
                             entry.plugin.memory_of(global, state().device()).data(), bytes);
    state().queue().synchronize();
  });
}

std::size_t Stream::global_bytes(std::string_view name) const {
  std::size_t bytes = 0;
  state().context().registry.with_global(
      name, [&](registry::GlobalEntry& global) { bytes = global.schema.bytes(); });
  return bytes;
}

}  // namespace kerndock
