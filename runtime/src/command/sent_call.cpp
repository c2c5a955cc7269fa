#include "command/sent_call.hpp"

#include <algorithm>
#include <cstring>

#include "command/effects.hpp"

namespace kerndock::command {
namespace {

using backend::worker::news::Value;

std::size_t reach_of(const Argument& buffer) {
  return (buffer.layout != nullptr ? buffer.layout->reach() : buffer.count) * buffer.type.size;
}

Value to_value(const Argument& argument) {
  Value value{.type = argument.type == type_of<char> ? "char" : to_string(argument.type),
              .name = std::string(argument.name)};
  if (argument.kind == Argument::Kind::type) value.kind = KERNDOCK_VALUE_TYPE;
  if (argument.kind == Argument::Kind::scalar) {
    value.kind = KERNDOCK_VALUE_SCALAR;
    value.scalar.assign(static_cast<const char*>(argument.data), argument.type.size);
  }
  if (!argument.is_buffer()) return value;
  value.kind = argument.writable ? KERNDOCK_VALUE_ARRAY : KERNDOCK_VALUE_CONST_ARRAY;
  value.place = argument.kind == Argument::Kind::host ? KERNDOCK_ON_HOST
                : argument.gpu == ArrayView::on_host  ? KERNDOCK_ON_DEVICE
                                                      : KERNDOCK_ON_GPU(argument.gpu);
  value.address = reinterpret_cast<std::uintptr_t>(argument.data);
  value.count = argument.count;
  if (const Layout* layout = argument.layout) {
    value.shape.emplace(layout->shape().begin(), layout->shape().end());
    value.strides.assign(layout->strides().begin(), layout->strides().end());
  }
  return value;
}

}  // namespace

SentCall::SentCall(std::string_view kernel, const Launch& launch,
                   std::span<const Argument> arguments)
    : arguments_(arguments), message_{std::string(kernel), launch} {
  for (const Argument& argument : arguments) message_.values.push_back(to_value(argument));
  pack_host_memory();
}

/// Arrays that overlap still do.
void SentCall::pack_host_memory() {
  std::vector<Value*> arrays;
  for (Value& value : message_.values) {
    if (value.place == KERNDOCK_ON_HOST) arrays.push_back(&value);
  }
  std::ranges::sort(arrays, {}, &Value::address);
  std::string& memory = message_.host_memory;
  const char* copied_to = nullptr;
  for (Value* value : arrays) {
    const Argument& array = arguments_[value - message_.values.data()];
    const auto* start = static_cast<const char*>(array.data);
    if (std::greater_equal()(start, copied_to)) {
      memory.resize(padded(memory.size()));
      copied_to = start;
    }
    value->address = memory.size() - (copied_to - start);
    if (const char* end = start + reach_of(array); end > copied_to) {
      memory.append(std::exchange(copied_to, end), end);
    }
  }
}

void SentCall::deliver(std::string_view host_memory) const {
  for (std::size_t place = 0; place < arguments_.size(); ++place) {
    const Argument& array = arguments_[place];
    if (array.kind != Argument::Kind::host || !array.writable) continue;
    host_memory.copy(reinterpret_cast<char*>(writable(array.data)), reach_of(array),
                     message_.values[place].address);
  }
}

ReceivedCall::ReceivedCall(std::string_view message)
    : message_(wire::unpack<backend::worker::news::Dispatch>(message)),
      arguments_(message_.values.data(), message_.values.size(),
                 [this](const Value& value, Layout& layout) { return convert(value, layout); }) {
  for (Dim3* size : {&message_.launch.grid, &message_.launch.block}) {
    *size = to_axes(size->axes, std::array{size->x, size->y, size->z}.data());
  }
}

Argument ReceivedCall::convert(const Value& value, Layout& layout) {
  const bool is_scalar = value.kind == KERNDOCK_VALUE_SCALAR;
  const bool is_hosts = !is_scalar && value.place == KERNDOCK_ON_HOST;
  std::string& memory = message_.host_memory;
  if ((is_hosts && value.address > memory.size()) ||
      (value.shape && value.shape->size() != value.strides.size())) {
    fail(Code::io, "it lies outside the message");
  }
  static constexpr std::int64_t no_extents = 0;
  const auto numbers = [](const std::vector<std::int64_t>& list) {
    return list.empty() ? &no_extents : list.data();
  };
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  const auto* on_device = reinterpret_cast<const char*>(value.address);
  const kerndock_value abi{
      .size = sizeof abi,
      .kind = value.kind,
      .type = value.type.c_str(),
      .data = is_scalar  ? value.scalar.data()
              : is_hosts ? memory.data() + value.address
                         : on_device,
      .count = value.count,
      .name = value.name.c_str(),
      .type_code = 0,
      .shape = value.shape ? numbers(*value.shape) : nullptr,
      .strides = value.shape ? numbers(value.strides) : nullptr,
      .rank = value.shape ? static_cast<std::uint32_t>(value.shape->size()) : 0,
      .place = value.place};
  const Argument argument = to_argument(&abi, layout);
  if ((is_scalar && value.scalar.size() != argument.type.size) ||
      (argument.kind == Argument::Kind::host &&
       reach_of(argument) > memory.size() - value.address)) {
    fail(Code::io, "it lies outside the message");
  }
  return argument;
}

}  // namespace kerndock::command
