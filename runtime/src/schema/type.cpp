#include "schema/type.hpp"

#include <algorithm>
#include <array>

#include "base/fail.hpp"

namespace kerndock::schema {
namespace {

struct ElementFacts {
  std::string_view name;
  std::uint32_t size;
  std::string_view cuda_scalar;
  std::string_view cuda_vector;  ///< Before the lane count.
  std::string_view after_lanes{};
};

constexpr std::array<ElementFacts, 19> elements{{
    {"bool", 1, "bool", ""},
    {"i8", 1, "signed char", "char"},
    {"i16", 2, "short", "short"},
    {"i32", 4, "int", "int"},
    {"i64", 8, "long", "longlong"},
    {"u8", 1, "unsigned char", "uchar"},
    {"u16", 2, "unsigned short", "ushort"},
    {"u32", 4, "unsigned int", "uint"},
    {"u64", 8, "unsigned long", "ulonglong"},
    {"f16", 2, "__half", "__half"},
    {"bf16", 2, "__nv_bfloat16", "__nv_bfloat16"},
    {"f32", 4, "float", "float"},
    {"f64", 8, "double", "double"},
    {"c64", 8, "float2", ""},
    {"c128", 16, "double2", ""},
    {"bytes", 1, "", ""},
    {"char", 1, "char", ""},
    {"f8e4m3", 1, "__nv_fp8_e4m3", "__nv_fp8x", "_e4m3"},
    {"f8e5m2", 1, "__nv_fp8_e5m2", "__nv_fp8x", "_e5m2"},
}};

constexpr std::array nameable{
    Element::boolean, Element::i8,  Element::i16, Element::i32,    Element::i64,    Element::u8,
    Element::u16,     Element::u32, Element::u64, Element::f8e4m3, Element::f8e5m2, Element::f16,
    Element::bf16,    Element::f32, Element::f64, Element::c64,    Element::c128};

constexpr std::int64_t max_struct_size = std::int64_t{1} << 30;

const ElementFacts& facts(Element element) {
  return elements.at(static_cast<std::size_t>(element));
}

/// Takes `x2`, `x3` or `x4` off the end of `spelling`.
std::uint16_t take_lanes(std::string_view& spelling) {
  const std::size_t size = spelling.size();
  if (size < 3 || spelling[size - 2] != 'x' || spelling.back() < '2' || spelling.back() > '4') {
    return 1;
  }
  const auto lanes = static_cast<std::uint16_t>(spelling.back() - '0');
  spelling.remove_suffix(2);
  return lanes;
}

Type parse_struct(std::string_view spelling) {
  const std::string_view inside = spelling.substr(spelling.find('<') + 1);
  const auto size = parse_integer(trim(inside.substr(0, inside.size() - 1)));
  if (!spelling.ends_with('>') || !size || *size < 1 || *size > max_struct_size) {
    fail(Code::bad_manifest, "'{}' must be bytes<N>, with N from 1 to {}", spelling,
         max_struct_size);
  }
  return {Element::bytes, 1, static_cast<std::uint32_t>(*size)};
}

Type parse_scalar(std::string_view spelling) {
  for (const Element element : nameable) {
    if (facts(element).name == spelling) return scalar_type(element);
  }
  const auto suggest = [&](std::string_view other) {
    fail(Code::bad_manifest, "unknown type '{}'; did you mean {}?", spelling, other);
  };
  if (spelling == "cudaTextureObject_t") suggest("'in texture f32 NAME[height, width]'");
  if (spelling == "CUtensorMap") suggest("'in tensormap(64, 32) f16 NAME[m, k]'");
  std::vector<std::string> names;
  for (const Element element : nameable) {
    for (const std::uint16_t lanes : {1, 2, 3, 4}) {
      const Type type{element, lanes, facts(element).size * lanes};
      if (!spelling.empty() && cuda_spelling(type) == spelling) suggest(to_string(type));
    }
    names.emplace_back(facts(element).name);
  }
  fail(Code::bad_manifest,
       "unknown type '{}'; the types are {}, vectors such as f32x4, and bytes<N>", spelling,
       join(names, " "));
}

}  // namespace

std::span<const Element> named_elements() { return nameable; }

Type scalar_type(Element element) { return {element, 1, facts(element).size}; }

Type lane_type(Type type) {
  return scalar_type(type.element == Element::bytes ? Element::u8 : type.element);
}

const TypeBinding* find_binding(std::string_view spelling, const TypeBindings& bindings) {
  take_lanes(spelling);
  const auto found = std::find_if(bindings.begin(), bindings.end(),
                                  [&](const TypeBinding& b) { return b.name == spelling; });
  return found == bindings.end() ? nullptr : &*found;
}

Type parse_type(std::string_view spelling, const TypeBindings& bindings) {
  if (spelling.starts_with("bytes<")) return parse_struct(spelling);
  const TypeBinding* binding = find_binding(spelling, bindings);
  const std::uint16_t lanes = take_lanes(spelling);
  const Type lane = binding != nullptr ? binding->type : parse_scalar(spelling);
  if (lanes == 1) return lane;
  if (lane.lanes != 1 || facts(lane.element).cuda_vector.empty()) {
    fail(Code::bad_manifest, "there are no vectors of {}", to_string(lane));
  }
  return {lane.element, lanes, lane.size * lanes};
}

std::uint32_t alignment_of(Type type) {
  if (type.element == Element::bytes) return 1;
  return type.lanes == 3 ? type.size / 3 : std::min(type.size, 16U);
}

std::string cuda_spelling(Type type) {
  const ElementFacts& element = facts(type.element);
  if (type.lanes == 1) return std::string(element.cuda_scalar);
  const bool is_half = type.element == Element::f16 || type.element == Element::bf16;
  const bool is_missing = is_half ? type.lanes != 2 : is_fp8(type.element) && type.lanes == 3;
  if (element.cuda_vector.empty() || is_missing) return "";
  return text("{}{}{}", element.cuda_vector, type.lanes, element.after_lanes);
}

}  // namespace kerndock::schema

namespace kerndock {

std::string to_string(Type type) {
  if (type.element == Element::bytes) return text("bytes<{}>", type.size);
  const std::string_view name = schema::facts(type.element).name;
  return type.lanes == 1 ? std::string(name) : text("{}x{}", name, type.lanes);
}

Type type_named(std::string_view spelling) {
  try {
    return schema::parse_type(spelling);
  } catch (const Error& error) {
    throw Error(Code::bad_argument, error.what());
  }
}

}  // namespace kerndock
