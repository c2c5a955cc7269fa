// A stream's work on memory: allocating, copying, filling, and moving data to and from the host.

#include <algorithm>
#include <array>
#include <optional>
#include <vector>

#include "backend/backends.hpp"
#include "backend/global.hpp"
#include "core/stream_state.hpp"
#include "kerndock/stream.hpp"
#include "schema/layout.hpp"

namespace kerndock {
namespace {

using command::writable;
using memory::Access;

/// `action` is what messages call it.
void upload_bytes(StreamState& stream, const void* source, const Argument& target,
                  std::size_t bytes, std::string_view action) {
  const std::array touch{
      command::touch_of(stream.device(), target, bytes, Access::write, action, "the buffer")};
  stream.executor().transfer(touch, action, [&] {
    if (bytes != 0) stream.executor().queue().upload(writable(target.data), source, bytes);
  });
}

/// Goes through the host, a piece at a time, and so waits for the source.
void copy_between_devices(StreamState& stream, Argument source, Argument target) {
  const std::size_t bytes = command::check_copy(source, target);
  stream.check_is_running("a copy between devices");
  std::array<std::optional<StreamState>, 2> others;
  const auto stream_for = [&](const Argument& buffer, std::size_t which) -> StreamState& {
    if (command::is_on(stream.device(), buffer)) return stream;
    return others[which].emplace(stream.context(),
                                 StreamOptions{backend::device_with(buffer.allocation->gpu())});
  };
  StreamState& reader = stream_for(source, 0);
  StreamState& writer = stream_for(target, 1);

  std::vector<std::byte> piece(std::min(bytes, std::size_t{64} << 20));
  for (std::size_t done = 0; done < bytes; done += piece.size()) {
    const std::size_t count = std::min(piece.size(), bytes - done);
    reader.download(source, piece.data(), count, "copy");
    upload_bytes(writer, piece.data(), target, count, "copy");
    source.data = writable(source.data) + count;
    target.data = writable(target.data) + count;
  }
}

}  // namespace

void StreamState::download(const Argument& source, void* target, std::size_t bytes,
                           std::string_view action) {
  const std::array touch{
      command::touch_of(device(), source, bytes, Access::read, action, "the buffer")};
  executor_.transfer(touch, action, [&] {
    if (bytes != 0) executor_.queue().download(target, source.data, bytes);
  });
  timeline().synchronize();
}

void StreamState::read_global(const registry::GlobalEntry& global, void* target) {
  const std::unique_ptr<backend::Global> source =
      global.plugin.global(global.schema, executor_.device());
  executor_.step({}, "get_global", [&] { source->read(executor_.queue(), target); });
  timeline().synchronize();
}

AnyBuffer Stream::allocate(Type type, const Shape& shape) {
  const Layout layout(shape);
  const std::int64_t bytes = schema::size_in_bytes(layout.count(), type);
  state().executor().check_is_not_captured("allocate");
  return {type, layout, bytes == 0 ? nullptr : state().executor().allocate(bytes)};
}

AnyBuffer Stream::allocate_pinned(Type type, std::size_t count) {
  const Layout layout(count);
  const std::int64_t bytes = schema::size_in_bytes(layout.count(), type);
  if (bytes == 0) return AnyBuffer(type);
  const std::shared_ptr<void> pinned = state().executor().device().allocate_pinned(bytes);
  return {type, layout, std::make_shared<Allocation>(state().device().gpu, pinned.get(), pinned)};
}

void Stream::copy(const AnyBuffer& source, const AnyBuffer& target) {
  const backend::DeviceInfo& here = state().device();
  const std::array arguments{Argument::device(source), Argument::device(target)};
  if (!command::is_on(here, arguments[0]) || !command::is_on(here, arguments[1])) {
    return copy_between_devices(state(), arguments[0], arguments[1]);
  }
  const command::Copy copy(here, arguments);
  state().submit(copy, arguments);
}

void Stream::fill_with(const AnyBuffer& buffer, const Argument& value) {
  const std::array arguments{Argument::device(buffer), value};
  const command::Fill fill(state().device(), arguments);
  state().submit(fill, arguments);
}

void Stream::upload_from(const Argument& values, const AnyBuffer& buffer) {
  const Argument target = Argument::device(buffer);
  command::check_device_side(target, Access::write, "upload");
  const std::size_t bytes =
      command::check_host_side(values, target.type, target.count, Access::read, "upload");
  state().check_is_running("upload");
  upload_bytes(state(), values.data, target, bytes, "upload");
}

void Stream::download_to(const AnyBuffer& buffer, const Argument& values) {
  const Argument source = Argument::device(buffer);
  command::check_device_side(source, Access::read, "download");
  const std::size_t bytes =
      command::check_host_side(values, source.type, source.count, Access::write, "download");
  state().check_is_running("download");
  state().download(source, writable(values.data), bytes, "download");
}

void Stream::set_global_from(std::string_view name, const Argument& values) {
  const auto global = state().context()->registry.hold_global(name);
  const command::GlobalWrite write(*global, state().executor().device(), {&values, 1});
  state().submit(write, {&values, 1});
}

void Stream::get_global_to(std::string_view name, const Argument& values) {
  const auto entry = state().context()->registry.hold_global(name);
  const manifest::GlobalSchema& global = entry->schema;
  command::check_host_side(values, global.type, global.count, Access::write, global.full_name);
  state().check_is_running("get_global");
  state().read_global(*entry, writable(values.data));
}

std::size_t Stream::global_bytes(std::string_view name) const {
  return state().context()->registry.hold_global(name)->schema.bytes();
}

}  // namespace kerndock
