#include "schema/compiled.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace kerndock::schema {
namespace {

constexpr std::uint32_t pointer_size = 8;

void check_size(const Parameter& parameter, std::uint64_t compiled) {
  const std::uint32_t size = parameter.is_buffer() ? pointer_size : parameter.type.size;
  if (size == compiled) return;
  throw Disagreement(&parameter,
                     text("{} is '{}' in the schema, which takes {}, but has {} in the kernel",
                          parameter.name, parameter.spelling, counted(size, "byte"), compiled));
}

}  // namespace

void check_parameter_count(const Signature& signature, std::size_t count) {
  if (count == signature.parameters.size()) return;
  throw Disagreement(nullptr, text("the schema has {}, but the kernel takes {}",
                                   counted(std::ssize(signature.parameters), "parameter"), count));
}

void check_parameter_sizes(const Signature& signature, std::span<const std::uint32_t> sizes) {
  check_parameter_count(signature, sizes.size());
  for (const Parameter& parameter : signature.parameters) {
    check_size(parameter, sizes[parameter.index]);
  }
}

void check_parameter_places(const Signature& signature,
                            std::span<const image::ParameterPlace> places) {
  check_parameter_count(signature, places.size());
  std::uint64_t end = 0;
  for (const Parameter& parameter : signature.parameters) {
    const image::ParameterPlace& place = places[parameter.index];
    check_size(parameter, place.size);
    const std::uint64_t alignment =
        parameter.is_buffer() ? pointer_size : alignment_of(parameter.type);
    const std::uint64_t offset = (end + alignment - 1) / alignment * alignment;
    // A struct's alignment is not in the schema, and a look-alike of a vector may have its own.
    const bool is_aggregate = !parameter.is_buffer() &&
                              (parameter.type.lanes > 1 || parameter.type.element >= Element::c64);
    if (is_aggregate ? place.offset < end : place.offset != offset) {
      throw Disagreement(
          &parameter, text("{} is '{}' in the schema, which lies at offset {}, but is at {} in the "
                           "kernel",
                           parameter.name, parameter.spelling, offset, place.offset));
    }
    end = place.offset + place.size;
  }
}

}  // namespace kerndock::schema
