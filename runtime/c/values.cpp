// Types and arguments in the C API.

#include "values.hpp"

#include "boundary.hpp"
#include "handles.hpp"

namespace kerndock::c {
namespace {

/// The `kerndock_value` that a null, a scalar or host memory is short for.
kerndock_value expand(const kerndock_argument& argument, std::uint32_t kind) {
  const bool has_shape = argument.shape != nullptr;
  return {.size = sizeof(kerndock_value),
          .kind = kind,
          .type = nullptr,
          .data = argument.data,
          .count = argument.count,
          .name = nullptr,
          .type_code = argument.type,
          .shape = argument.shape,
          .strides = has_shape ? argument.strides : nullptr,
          .rank = has_shape ? argument.rank : 0,
          .place = KERNDOCK_ON_HOST};
}

Argument convert_as(std::uint32_t kind, const kerndock_argument& argument, Layout& layout) {
  const kerndock_value value = expand(argument, kind);
  return command::to_argument(&value, layout);
}

Argument convert_host(std::uint32_t kind, const kerndock_argument& argument, Layout& layout) {
  const Argument converted = convert_as(kind, argument, layout);
  if (converted.layout != nullptr) {
    // Unlike an array, it has a count as well as a shape, and the shape must lie within that.
    to_host(converted.type, argument.data, argument.count, converted.writable);
    detail::check_view(layout, argument.count, argument.strides == nullptr);
  }
  return converted;
}

Argument convert_unnamed(const kerndock_argument& argument, Layout& layout) {
  switch (argument.kind) {
    case KERNDOCK_ARG_NULL: return convert_as(KERNDOCK_VALUE_NULL, argument, layout);
    case KERNDOCK_ARG_SCALAR: return convert_as(KERNDOCK_VALUE_SCALAR, argument, layout);
    case KERNDOCK_ARG_INPUT: return convert_host(KERNDOCK_VALUE_CONST_ARRAY, argument, layout);
    case KERNDOCK_ARG_OUTPUT: return convert_host(KERNDOCK_VALUE_ARRAY, argument, layout);
    case KERNDOCK_ARG_BUFFER:
      return Argument::device(
          static_cast<const kerndock_buffer*>(non_null(argument.data, "the buffer"))->value);
    case KERNDOCK_ARG_VALUE:
      if (argument.shape != nullptr) {
        fail(Code::bad_argument, "the shape of a kerndock_value goes in the value itself");
      }
      return command::to_argument(static_cast<const kerndock_value*>(argument.data), layout);
    case KERNDOCK_ARG_PLACEHOLDER:
      ::new (&layout) Layout(to_layout(argument.rank, argument.shape, argument.strides));
      return Argument::placeholder(to_type(argument.type), layout);
    default: fail(Code::bad_argument, "{} is not a kind of argument", argument.kind);
  }
}

}  // namespace

kerndock_type from_type(Type type) {
  if (type.element == Element::bytes) return KERNDOCK_BYTES(type.size);
  return KERNDOCK_VECTOR(static_cast<kerndock_type>(type.element), type.lanes > 1 ? type.lanes : 0);
}

Launch to_launch(const kerndock_launch* launch) {
  if (launch == nullptr) return {};
  Launch converted{to_axes(launch->grid_axes, &launch->grid[0]),
                   to_axes(launch->block_axes, &launch->block[0])};
  if (launch->shared_bytes != 0) converted.shared = launch->shared_bytes;
  return converted;
}

command::AbiArguments to_arguments(const kerndock_argument* arguments, std::size_t count) {
  return {arguments, count, [](const kerndock_argument& argument, Layout& layout) {
            Argument converted = convert_unnamed(argument, layout);
            if (argument.name != nullptr) converted.name = argument.name;
            return converted;
          }};
}

std::vector<std::string> to_strings(const char* const* texts, std::size_t count, const char* name) {
  std::vector<std::string> strings;
  for (const char* each : span_of(texts, count, name)) {
    if (each == nullptr) fail(Code::bad_argument, "{}[{}] is null", name, strings.size());
    strings.emplace_back(each);
  }
  return strings;
}

std::vector<std::string> names_of(const std::vector<Kernel>& kernels) {
  std::vector<std::string> names;
  names.reserve(kernels.size());
  for (const Kernel& kernel : kernels) names.push_back(kernel.name());
  return names;
}

}  // namespace kerndock::c

using namespace kerndock::c;

kerndock_status kerndock_type_named(const char* spelling, kerndock_type* type) {
  return guard(
      [&] { *KERNDOCK_NEED(type) = from_type(kerndock::type_named(KERNDOCK_NEED(spelling))); });
}

size_t kerndock_type_size(kerndock_type type) {
  std::size_t size = 0;
  guard([&] { size = to_type(type).size; });
  return size;
}

kerndock_argument kerndock_arg_scalar(kerndock_type type, const void* value) {
  return {KERNDOCK_ARG_SCALAR, 0, type, value, 1, nullptr, nullptr, nullptr};
}

kerndock_argument kerndock_arg_input(kerndock_type type, const void* data, size_t count) {
  return {KERNDOCK_ARG_INPUT, 0, type, data, count, nullptr, nullptr, nullptr};
}

kerndock_argument kerndock_arg_output(kerndock_type type, void* data, size_t count) {
  return {KERNDOCK_ARG_OUTPUT, 0, type, data, count, nullptr, nullptr, nullptr};
}

kerndock_argument kerndock_arg_buffer(const kerndock_buffer* buffer) {
  return {KERNDOCK_ARG_BUFFER, 0, 0, buffer, 0, nullptr, nullptr, nullptr};
}

kerndock_argument kerndock_arg_value(const kerndock_value* value) {
  return {KERNDOCK_ARG_VALUE, 0, 0, value, 0, nullptr, nullptr, nullptr};
}

kerndock_argument kerndock_arg_null() {
  return {KERNDOCK_ARG_NULL, 0, 0, nullptr, 0, nullptr, nullptr, nullptr};
}

kerndock_argument kerndock_arg_placeholder(kerndock_type type, uint32_t rank,
                                           const int64_t* shape) {
  return {KERNDOCK_ARG_PLACEHOLDER, rank, type, nullptr, 0, shape, nullptr, nullptr};
}

kerndock_argument kerndock_arg_shaped(kerndock_argument host, uint32_t rank, const int64_t* shape,
                                      const int64_t* strides) {
  host.rank = rank;
  host.shape = shape;
  host.strides = strides;
  return host;
}

kerndock_argument kerndock_arg_named(const char* name, kerndock_argument argument) {
  argument.name = name;
  return argument;
}
