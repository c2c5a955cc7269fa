// Converts the values that cross a C boundary, from the C API or a host function, to C++'s.

#include "command/abi_values.hpp"

#include <algorithm>
#include <cstring>

#include "schema/geometry.hpp"
#include "schema/type.hpp"

namespace kerndock::command {
namespace {

/// No release's struct comes near this, so a larger `size` was never set.
constexpr std::uint32_t max_abi_struct_size = 1024;

/// This release's form of a struct from another. Fields that `given` lacks are zero, and those
/// that it has in addition must be.
template <class Struct>
Struct resized(const Struct* given, std::string_view name) {
  static_assert(std::has_unique_object_representations_v<Struct>,
                "a later field could lie in padding, which a caller need not zero");
  const auto* bytes = reinterpret_cast<const unsigned char*>(given);
  std::uint32_t size = 0;
  std::memcpy(&size, bytes, sizeof size);
  if (size == 0 || size % alignof(Struct) != 0 || size > max_abi_struct_size) {
    fail(Code::bad_argument, "its size is {}, but must be sizeof({})", size, name);
  }
  const std::size_t known = std::min<std::size_t>(size, sizeof(Struct));
  if (std::any_of(bytes + known, bytes + size, [](unsigned char byte) { return byte != 0; })) {
    fail(Code::unsupported,
         "this {} is from a later release of Kerndock: it has {} bytes, and uses fields past the "
         "{} that this release knows",
         name, size, known);
  }
  Struct copy{};
  std::memcpy(&copy, bytes, known);
  return copy;
}

Type type_of_value(const kerndock_value& value) {
  if (value.type == nullptr) return to_type(value.type_code);
  std::string_view spelling = value.type;
  if (spelling.ends_with("[]")) spelling.remove_suffix(2);
  return spelling == "char" ? type_of<char> : type_named(spelling);
}

void check_addressable(std::uint64_t count, Type type) {
  std::int64_t bytes = 0;
  if (__builtin_mul_overflow(count, type.size, &bytes)) {
    fail(Code::bad_argument, "{} elements of {} are too many to address", count, to_string(type));
  }
}

void check_memory(Type type, const void* data, std::uint64_t reach, std::int32_t place) {
  check_addressable(reach, type);
  if (reach != 0) non_null(data, place == KERNDOCK_ON_HOST ? "host memory" : "device memory");
}

Argument buffer_argument(const kerndock_value& value) {
  if (value.shape != nullptr || value.strides != nullptr || value.rank != 0 || value.place != 0) {
    fail(Code::bad_argument, "a buffer has no shape or place; use KERNDOCK_VALUE_ARRAY");
  }
  const Type type = type_of_value(value);
  check_addressable(value.count, type);
  // Host functions pass on an `optional` buffer as they got it. Binding refuses any other null.
  if (value.data == nullptr && value.count != 0) return Argument::null();
  Argument argument =
      Argument::host(type, value.data, value.count, value.kind == KERNDOCK_VALUE_BUFFER);
  argument.kind = Argument::Kind::device;
  return argument;
}

Argument array_argument(const kerndock_value& value, Layout& layout) {
  if (value.place < KERNDOCK_ON_HOST) fail(Code::bad_argument, "{} is not a place", value.place);
  const Type type = type_of_value(value);
  const bool writable = value.kind == KERNDOCK_VALUE_ARRAY;
  const bool is_flat = value.shape == nullptr && value.rank == 0;
  if (!is_flat) ::new (&layout) Layout(to_layout(value.rank, value.shape, value.strides));
  if (is_flat && value.strides != nullptr) fail(Code::bad_argument, "strides need a shape");
  check_memory(type, value.data, is_flat ? value.count : static_cast<std::uint64_t>(layout.reach()),
               value.place);
  Argument argument = is_flat ? Argument::host(type, value.data, value.count, writable)
                              : Argument::host(type, value.data, layout, writable);
  if (value.place != KERNDOCK_ON_HOST) argument.kind = Argument::Kind::device;
  if (value.place >= KERNDOCK_ON_GPU(0)) argument.gpu = value.place - KERNDOCK_ON_GPU(0);
  return argument;
}

/// No result names an allocation: a host function's outer call has been ordered with other streams
/// already, and another library's array is its caller's to order.
Argument unnamed_argument(const kerndock_value& value, Layout& layout) {
  switch (value.kind) {
    case KERNDOCK_VALUE_NULL: return Argument::null();
    case KERNDOCK_VALUE_SCALAR:
      return Argument::scalar(type_of_value(value), non_null(value.data, "the value"));
    case KERNDOCK_VALUE_BUFFER:
    case KERNDOCK_VALUE_CONST_BUFFER: return buffer_argument(value);
    case KERNDOCK_VALUE_ARRAY:
    case KERNDOCK_VALUE_CONST_ARRAY: return array_argument(value, layout);
    case KERNDOCK_VALUE_TYPE: return Argument::type_choice({}, type_of_value(value));
    default: fail(Code::bad_argument, "{} is not a kind of value in this release", value.kind);
  }
}

Argument named_argument(const kerndock_value& value, Layout& layout) {
  Argument argument = unnamed_argument(value, layout);
  if (value.name != nullptr) argument.name = value.name;
  return argument;
}

}  // namespace

Type to_type(std::uint64_t code) {
  const auto element = static_cast<Element>(code % 256);
  const std::uint64_t count = code / 256;
  const bool is_number = element < Element::bytes || schema::is_fp8(element);
  if (is_number && count <= 1) return schema::scalar_type(element);
  if (is_number && count <= 4) {
    return {element, static_cast<std::uint16_t>(count),
            schema::scalar_type(element).size * static_cast<std::uint32_t>(count)};
  }
  if (element == Element::bytes && count != 0 && count <= UINT32_MAX) {
    return {element, 1, static_cast<std::uint32_t>(count)};
  }
  fail(Code::bad_argument, "{} is not a kerndock_type", code);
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

Launch to_launch(const kerndock_geometry* geometry) {
  if (geometry == nullptr) return {};
  const kerndock_geometry known =
      with_context("geometry", [&] { return resized(geometry, "kerndock_geometry"); });
  Launch launch{to_axes(known.grid_axes, &known.grid[0]),
                to_axes(known.block_axes, &known.block[0])};
  if (known.shared_bytes >= 0) launch.shared = known.shared_bytes;
  return launch;
}

kerndock_state_kind to_state_kind(const kerndock_state_kind* kind) {
  const kerndock_state_kind known = resized(non_null(kind, "kind"), "kerndock_state_kind");
  non_null(known.name, "its state's name");
  non_null(known.make, "its state's make");
  non_null(known.destroy, "its state's destroy");
  return known;
}

Argument to_host(Type type, const void* data, std::size_t count, bool writable) {
  check_memory(type, data, count, KERNDOCK_ON_HOST);
  return Argument::host(type, data, count, writable);
}

Argument to_argument(const kerndock_value* value, Layout& layout) {
  if (non_null(value, "the kerndock_value")->size == sizeof(kerndock_value)) [[likely]] {
    return named_argument(*value, layout);
  }
  return named_argument(resized(value, "kerndock_value"), layout);
}

}  // namespace kerndock::command
