#include "core/transfer.hpp"

#include <algorithm>
#include <cstring>
#include <string>

#include "base/fail.hpp"
#include "schema/layout.hpp"

namespace kerndock {
namespace {

/// Whether `count` of `type` are the same data as `other`.
bool is_same_data(const Argument& other, Type type, std::int64_t count) {
  return (schema::group_size(other.type, type) != 0 || schema::group_size(type, other.type) != 0) &&
         schema::size_in_bytes(other.count, other.type) == schema::size_in_bytes(count, type);
}

/// The bytes of `value`, as an element of `type`.
std::string to_element(const Argument& value, Type type) {
  std::string bytes(type.size, '\0');
  if (value.kind == Argument::Kind::scalar || value.kind == Argument::Kind::host) {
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
  const bool is_memory =
      values.kind == Argument::Kind::host || values.kind == Argument::Kind::scalar;
  if (!is_memory || !values.contiguous) {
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

std::size_t check_fill(const Argument& target, const Argument& value) {
  const std::size_t bytes = check_device_side(target, Access::write, "fill");
  to_element(value, target.type);
  return bytes;
}

void emit_fill(const Argument& target, const Argument& value, backend::Sink& sink) {
  const std::string element = to_element(value, target.type);
  std::byte* start = writable(target.data);
  const std::size_t bytes = target.count * element.size();
  if (bytes == 0) return;
  std::size_t unit = 4;
  while ((reinterpret_cast<std::uintptr_t>(start) | element.size()) % unit != 0) unit /= 2;
  const auto fill = [&](std::size_t offset, std::size_t width) {
    std::uint32_t word = 0;
    std::memcpy(&word, &element[offset], unit);
    sink.fill({start + offset, word, unit, width});
  };
  if (element.substr(unit) == element.substr(0, element.size() - unit)) {
    return fill(0, bytes / unit);
  }

  // A device repeats at most four bytes, so a longer pattern is written once and then doubled.
  for (std::size_t offset = 0; offset < element.size(); offset += unit) fill(offset, 1);
  for (std::size_t done = element.size(); done < bytes; done *= 2) {
    sink.copy(start + done, start, std::min(done, bytes - done));
  }
}

void emit_zeroing(const bind::Call& call, backend::Sink& sink) {
  for (const schema::Parameter& buffer : call.signature->parameters) {
    const bind::Bound& bound = call.bound[buffer.index];
    if (!buffer.zeroed || bound.bytes == 0) continue;
    if (!buffer.is_strided()) {
      sink.fill({.target = writable(bound.data), .width = static_cast<std::size_t>(bound.bytes)});
      continue;
    }
    const std::size_t size = buffer.type.size;
    const auto clear_rows = [&](const schema::Rows& rows) {
      sink.fill({writable(bound.data) + rows.offset * size, 0, 1, rows.width * size,
                 rows.pitch * size, static_cast<std::size_t>(rows.count)});
    };
    schema::for_each_rows(call.layout_of(buffer), std::cref(clear_rows));
  }
}

}  // namespace kerndock
