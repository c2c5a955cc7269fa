#include "command/transfer.hpp"

#include <algorithm>
#include <cstring>
#include <string>

#include "base/fail.hpp"
#include "bind/call.hpp"
#include "schema/layout.hpp"

namespace kerndock::command {
namespace {

using memory::Access;

/// An 8-bit float's codes may be copied as `u8`s, since many libraries hold them so.
bool is_copied_as(Type given, Type wanted) {
  return schema::group_size(given, wanted) != 0 ||
         (schema::is_fp8(wanted.element) && schema::same_element(given.element, Element::u8));
}

/// Whether `count` of `type` are the same data as `other`.
bool is_same_data(const Argument& other, Type type, std::int64_t count) {
  return (is_copied_as(other.type, type) || is_copied_as(type, other.type)) &&
         schema::size_in_bytes(other.count, other.type) == schema::size_in_bytes(count, type);
}

bool is_host_memory(const Argument& values) {
  return values.contiguous &&
         (values.kind == Argument::Kind::host || values.kind == Argument::Kind::scalar);
}

/// The bytes of `value`, as an element of `type`.
std::string to_element(const Argument& value, Type type) {
  std::string bytes(type.size, '\0');
  if (is_host_memory(value)) {
    if (is_same_data(value, type, 1)) {
      return bytes.assign(static_cast<const char*>(value.data), type.size);
    }
    const auto is_number = [](Type some) {
      return some.lanes == 1 && some.element != Element::bytes;
    };
    if (value.count == 1 && is_number(value.type) && is_number(type) &&
        schema::store_number(schema::load_number(value.type.element, value.data), type.element,
                             bytes.data())) {
      return bytes;
    }
  }
  fail(Code::bad_argument, "fill: {} doesn't fit in {}", bind::describe(value), to_string(type));
}

}  // namespace

std::size_t check_device_side(const Argument& buffer, Access access, std::string_view action) {
  if (buffer.kind != Argument::Kind::device) {
    fail(Code::bad_argument, "{}: {} is not in a device's memory", action, bind::describe(buffer));
  }
  if (!buffer.contiguous) {
    fail(Code::bad_argument, "{}: the buffer is not contiguous: it has shape {} with strides {}",
         action, to_string(buffer.layout->shape()), to_string(buffer.layout->strides()));
  }
  if (access == Access::write && !buffer.writable) {
    fail(Code::bad_argument, "{}: the buffer is read-only", action);
  }
  return static_cast<std::size_t>(schema::size_in_bytes(buffer.count, buffer.type));
}

std::size_t check_host_side(const Argument& values, Type type, std::int64_t count, Access access,
                            std::string_view action) {
  if (!is_host_memory(values)) {
    fail(Code::bad_argument, "{}: the host's side must be contiguous host memory", action);
  }
  if (!is_same_data(values, type, count)) {
    fail(Code::bad_argument, "{}: the host has {} {}, but the device has {} {}", action,
         values.count, to_string(values.type), count, to_string(type));
  }
  if (access == Access::write && !values.writable) {
    fail(Code::bad_argument, "{}: the host's memory is read-only (const, immutable or a temporary)",
         action);
  }
  return static_cast<std::size_t>(schema::size_in_bytes(count, type));
}

std::size_t check_copy(const Argument& source, const Argument& target) {
  const std::size_t bytes = check_device_side(source, Access::read, "copy");
  check_device_side(target, Access::write, "copy");
  if (!is_same_data(source, target.type, target.count)) {
    fail(Code::bad_argument, "copy: the source has {} {}, but the target has {} {}", source.count,
         to_string(source.type), target.count, to_string(target.type));
  }
  const auto distance =
      reinterpret_cast<std::intptr_t>(target.data) - reinterpret_cast<std::intptr_t>(source.data);
  if (static_cast<std::size_t>(std::abs(distance)) < bytes) {
    fail(Code::bad_argument, "copy: the source and the target overlap");
  }
  return bytes;
}

memory::Touch touch_of(const backend::DeviceInfo& device, const Argument& buffer, std::size_t bytes,
                       Access access, std::string_view action, std::string_view name) {
  if (!is_on(device, buffer)) refuse_device(device, buffer, action, name);
  return {buffer.allocation, memory::ByteRange::of(buffer.data, bytes), access, name};
}

void Copy::check(std::span<const Argument> arguments) {
  const Argument& source = arguments[0];
  const Argument& target = arguments[1];
  bytes_ = check_copy(source, target);
  effects_.touches = {touch_of(*device_, source, bytes_, Access::read, name(), "the source"),
                      touch_of(*device_, target, bytes_, Access::write, name(), "the target")};
  source_ = source.data;
  target_ = writable(target.data);
}

void Copy::emit(backend::Sink& sink) const {
  if (bytes_ != 0) sink.copy(target_, source_, bytes_);
}

void Fill::check(std::span<const Argument> arguments) {
  const Argument& target = arguments[0];
  bytes_ = check_device_side(target, Access::write, name());
  element_ = to_element(arguments[1], target.type);
  effects_.touches = {touch_of(*device_, target, bytes_, Access::write, name(), "the buffer")};
  target_ = writable(target.data);
}

void Fill::emit(backend::Sink& sink) const {
  if (bytes_ == 0) return;
  std::size_t unit = 4;
  while ((reinterpret_cast<std::uintptr_t>(target_) | element_.size()) % unit != 0) unit /= 2;
  const auto fill = [&](std::size_t offset, std::size_t width) {
    std::uint32_t word = 0;
    std::memcpy(&word, &element_[offset], unit);
    sink.fill({target_ + offset, word, unit, width});
  };
  if (element_.substr(unit) == element_.substr(0, element_.size() - unit)) {
    return fill(0, bytes_ / unit);
  }

  // A device repeats at most four bytes, so a longer pattern is written once and then doubled.
  for (std::size_t offset = 0; offset < element_.size(); offset += unit) fill(offset, 1);
  for (std::size_t done = element_.size(); done < bytes_; done *= 2) {
    sink.copy(target_ + done, target_, std::min(done, bytes_ - done));
  }
}

GlobalWrite::GlobalWrite(registry::GlobalEntry& global, backend::Device& device,
                         std::span<const Argument> arguments)
    : global_(&global), device_(&device), name_("set " + global.schema.full_name) {
  effects_.is_barrier = true;
  effects_.is_device_work = false;
  check(arguments);
  plugin().note_given(global.schema);
}

void GlobalWrite::check(std::span<const Argument> arguments) {
  const manifest::GlobalSchema& global = global_->schema;
  const std::size_t bytes =
      check_host_side(arguments[0], global.type, global.count, Access::read, global.full_name);
  plugin().global(global, *device_);  // Code that lacks it is refused now.
  bytes_.assign(static_cast<const char*>(arguments[0].data), bytes);
}

void GlobalWrite::run_on(backend::Queue& queue) const {
  plugin().set_global(global_->schema, *device_, queue, bytes_);
}

}  // namespace kerndock::command
