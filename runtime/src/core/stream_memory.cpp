// A stream's work on memory. stream.cpp has its dispatches.

#include "base/fail.hpp"
#include "core/stream_state.hpp"
#include "kerndock/stream.hpp"
#include "schema/layout.hpp"

namespace kerndock {
namespace {

/// Refuses host memory that isn't a copy's worth of `count` elements of `type`, or that would be
/// written though it is read-only. Returns its size.
std::size_t check_host_side(const Argument& values, Type type, std::int64_t count, Access access,
                            std::string_view action) {
  const bool is_memory =
      values.kind == Argument::Kind::host || values.kind == Argument::Kind::scalar;
  if (!is_memory || !values.contiguous) {
    fail(Code::bad_argument, "{}: the host's side must be contiguous host memory", action);
  }
  const std::int64_t bytes = size_in_bytes(count, type);
  const bool same_type = group_size(values.type, type) != 0 || group_size(type, values.type) != 0;
  if (!same_type || size_in_bytes(values.count, values.type) != bytes) {
    fail(Code::bad_argument, "{}: the host has {} {}, but the device has {} {}", action,
         values.count, to_string(values.type), count, to_string(type));
  }
  if (access == Access::write && !values.writable) {
    fail(Code::bad_argument, "{}: the host's memory is read-only (const, or a temporary)", action);
  }
  return static_cast<std::size_t>(bytes);
}

void check_device_side(const AnyBuffer& buffer, Access access, std::string_view action) {
  if (!buffer.layout().contiguous()) {
    fail(Code::bad_argument, "{}: the buffer is not contiguous: it has shape {} with strides {}",
         action, to_string(buffer.shape()), to_string(buffer.layout().strides()));
  }
  if (access == Access::write && !buffer.writable()) {
    fail(Code::bad_argument, "{}: the buffer is read-only", action);
  }
}

void* writable_data(const Argument& values) { return const_cast<void*>(values.data); }

}  // namespace

AnyBuffer Stream::allocate(Type type, const Shape& shape) {
  AnyBuffer buffer(type);
  buffer.layout_ = Layout(shape);
  if (const std::int64_t bytes = size_in_bytes(buffer.layout_.count(), type)) {
    buffer.allocation_ = std::make_shared<Allocation>(state().timeline(), bytes);
    buffer.data_ = buffer.allocation_->data();
  }
  return buffer;
}

void Stream::upload_from(const Argument& values, const AnyBuffer& buffer) {
  check_device_side(buffer, Access::write, "upload");
  const std::size_t bytes =
      check_host_side(values, buffer.type(), buffer.layout().count(), Access::read, "upload");
  if (bytes == 0) return;
  state().order(*buffer.allocation_, Access::write, "upload", "the buffer");
  state().timeline().queue().upload(buffer.data(), values.data, bytes);
}

void Stream::download_to(const AnyBuffer& buffer, const Argument& values) {
  check_device_side(buffer, Access::read, "download");
  const std::size_t bytes =
      check_host_side(values, buffer.type(), buffer.layout().count(), Access::write, "download");
  if (bytes != 0) {
    state().order(*buffer.allocation_, Access::read, "download", "the buffer");
    state().timeline().queue().download(writable_data(values), buffer.data(), bytes);
  }
  synchronize();
}

void StreamState::set_global(std::string_view name, const Argument& values) {
  const auto& [global, plugin] = context_->registry.global(name);
  const std::size_t bytes =
      check_host_side(values, global.type, global.count, Access::read, global.full_name);
  timeline_->queue().upload(plugin.memory_of(global).data(), values.data, bytes);
}

void Stream::set_global_from(std::string_view name, const Argument& values) {
  state().set_global(name, values);
}

void Stream::get_global_to(std::string_view name, const Argument& values) {
  const auto& [global, plugin] = state().context().registry.global(name);
  const std::size_t bytes =
      check_host_side(values, global.type, global.count, Access::write, global.full_name);
  state().timeline().queue().download(writable_data(values), plugin.memory_of(global).data(),
                                      bytes);
  synchronize();
}

std::size_t Stream::global_bytes(std::string_view name) const {
  return state().context().registry.global(name).schema.bytes();
}

}  // namespace kerndock
