#include "values.hpp"

#include "bind/call.hpp"
#include "boundary.hpp"
#include "handles.hpp"
#include "schema/type.hpp"

namespace kerndock::c {

Type to_type(kerndock_type type) {
  const auto element = static_cast<Element>(type % 256);
  const std::uint64_t count = type / 256;
  if (element < Element::bytes && count <= 1) return schema::scalar_type(element);
  if (element < Element::bytes && count <= 4) {
    return {element, static_cast<std::uint16_t>(count),
            schema::scalar_type(element).size * static_cast<std::uint32_t>(count)};
  }
  if (element == Element::bytes && count != 0 && count <= UINT32_MAX) {
    return {element, 1, static_cast<std::uint32_t>(count)};
  }
  fail(Code::bad_argument, "{} is not a kerndock_type", type);
}

kerndock_type from_type(Type type) {
  if (type.element == Element::bytes) return KERNDOCK_BYTES(type.size);
  return KERNDOCK_VECTOR(static_cast<kerndock_type>(type.element), type.lanes > 1 ? type.lanes : 0);
}

Shape to_shape(std::size_t rank, const std::int64_t* shape) {
  return Shape(span_of(shape, rank, "shape"));
}

Layout to_layout(std::size_t rank, const std::int64_t* shape, const std::int64_t* strides) {
  return strides == nullptr ? Layout(to_shape(rank, shape))
                            : Layout(to_shape(rank, shape), to_shape(rank, strides));
}

Dim3 to_axes(std::size_t axes, const std::int64_t* sizes) {
  if (axes > 3) fail(Code::bad_launch, "a grid or a block has up to 3 axes, not {}", axes);
  return schema::to_dim3(span_of(sizes, axes, "block"));
}

Launch to_launch(const kerndock_launch* launch) {
  if (launch == nullptr) return {};
  Launch converted{to_axes(launch->grid_axes, &launch->grid[0]),
                   to_axes(launch->block_axes, &launch->block[0])};
  if (launch->shared_bytes != 0) converted.shared = launch->shared_bytes;
  return converted;
}

Argument to_host(Type type, const void* values, std::size_t count, bool writable) {
  if (count > static_cast<std::size_t>(INT64_MAX) / type.size) {
    fail(Code::bad_argument, "{} elements of {} are too many to address", count, to_string(type));
  }
  return Argument::host(type, count != 0 ? non_null(values, "host memory") : values, count,
                        writable);
}

Arguments::Arguments(const kerndock_argument* arguments, std::size_t count) {
  const std::span given = span_of(arguments, count, "arguments");
  if (count > few_.size()) many_.resize(count);
  list_ = {many_.empty() ? few_.data() : many_.data(), count};
  std::size_t index = 0;
  try {
    for (; index < count; ++index) {
      list_[index] = convert(given[index]);
      list_[index].name = or_empty(given[index].name);
    }
  } catch (const Error& error) {
    fail(error.code(), "arguments[{}]: {}", index, error.what());
  }
}

Argument Arguments::convert(const kerndock_argument& argument) {
  const bool writable = argument.kind == KERNDOCK_ARG_OUTPUT;
  switch (argument.kind) {
    case KERNDOCK_ARG_NULL: return Argument::null();
    case KERNDOCK_ARG_SCALAR:
      return Argument::scalar(to_type(argument.type), non_null(argument.data, "the value"));
    case KERNDOCK_ARG_BUFFER:
      return Argument::device(
          static_cast<const kerndock_buffer*>(non_null(argument.data, "the buffer"))->value);
    case KERNDOCK_ARG_INPUT:
    case KERNDOCK_ARG_OUTPUT: break;
    default: fail(Code::bad_argument, "{} is not a kind of argument", argument.kind);
  }
  const Argument flat = to_host(to_type(argument.type), argument.data, argument.count, writable);
  if (argument.shape == nullptr) return flat;
  const Layout& layout =
      layouts_.emplace_front(to_layout(argument.rank, argument.shape, argument.strides));
  detail::check_view(layout, argument.count, argument.strides == nullptr);
  return Argument::host(flat.type, flat.data, layout, writable);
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

kerndock_argument kerndock_arg_null() {
  return {KERNDOCK_ARG_NULL, 0, 0, nullptr, 0, nullptr, nullptr, nullptr};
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
