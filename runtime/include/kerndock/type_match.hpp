#pragma once

// Which types' data a parameter takes as it is. Calls and the typed header share these rules.

#include <cstdint>

#include "kerndock/type.hpp"

namespace kerndock::detail {

constexpr bool is_complex(Element element) {
  return element == Element::c64 || element == Element::c128;
}

constexpr bool is_fp8(Element element) {
  return element == Element::f8e4m3 || element == Element::f8e5m2;
}

/// Complex numbers count.
constexpr bool is_floating(Element element) {
  return (element >= Element::f16 && element <= Element::c128) || is_fp8(element);
}

/// Whether data of element `given` can be read as `wanted` with no conversion.
constexpr bool same_element(Element given, Element wanted) {
  return given == wanted ||
         (given == Element::character && (wanted == Element::i8 || wanted == Element::u8));
}

/// How many elements of `given` make one of `wanted` in a buffer: 3 for `f32` and `f32x3`, and 1
/// where they match. It is 0 where the one doesn't bind to the other.
constexpr std::uint32_t group_size(Type given, Type wanted) {
  if (wanted.element == Element::bytes) {
    // A struct of like members looks like a vector, libraries have their own structs for an 8-bit
    // float, and raw bytes can stand for anything.
    const bool is_struct =
        given.element == Element::bytes || given.lanes > 1 || is_fp8(given.element);
    if (is_struct) return given.size == wanted.size ? 1 : 0;
    return same_element(given.element, Element::u8) ? wanted.size : 0;
  }
  if (given.lanes == 2 && wanted.lanes == 1) {  // CUDA's complex numbers are float2 and double2.
    const bool is_pair = (given.element == Element::f32 && wanted.element == Element::c64) ||
                         (given.element == Element::f64 && wanted.element == Element::c128);
    return is_pair ? 1 : 0;
  }
  if (!same_element(given.element, wanted.element)) return 0;
  if (given.lanes == wanted.lanes) return 1;
  return given.lanes == 1 ? wanted.lanes : 0;
}

}  // namespace kerndock::detail
