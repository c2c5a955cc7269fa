#pragma once

// The schema's types: their names, sizes and alignments.

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kerndock/type.hpp"
#include "kerndock/type_match.hpp"

namespace kerndock::schema {

using detail::group_size;
using detail::is_complex;
using detail::is_floating;
using detail::is_fp8;
using detail::same_element;

/// What a name in a kernel's `types` stands for in one overload: T = f32.
struct TypeBinding {
  std::string name;
  Type type;
};
using TypeBindings = std::vector<TypeBinding>;

/// Reads `f32`, `i32x4`, `bytes<24>`, or `T` and `Tx4` for a bound `T`.
Type parse_type(std::string_view spelling, const TypeBindings& bindings = {});

/// The binding that `spelling` uses, or null.
const TypeBinding* find_binding(std::string_view spelling, const TypeBindings& bindings);

/// The elements that a manifest can name: all but `bytes` and `character`.
std::span<const Element> named_elements();

/// One lane of `element`, which is not `bytes`.
Type scalar_type(Element element);

/// One lane of a vector, or one byte of a struct.
Type lane_type(Type type);

/// What CUDA aligns the type to. A struct's alignment is not in its schema type, so it gives 1.
std::uint32_t alignment_of(Type type);

/// How CUDA C++ spells the type: `float`, `int4`, `__half`. Empty where it has no name for it.
std::string cuda_spelling(Type type);

/// `bool` counts.
constexpr bool is_integer(Type type) {
  return type.lanes == 1 && (type.element <= Element::u64 || type.element == Element::character);
}

/// Whether C++ may hold it in a struct of several members: a vector, a complex number, or `bytes`.
constexpr bool is_aggregate(Type type) {
  return type.lanes > 1 || is_complex(type.element) || type.element == Element::bytes;
}

}  // namespace kerndock::schema
