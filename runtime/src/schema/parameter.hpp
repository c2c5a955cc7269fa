#pragma once

// One of a kernel's parameters, and the grammar that a manifest spells it in.

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kerndock/parameter_info.hpp"
#include "schema/allowed.hpp"
#include "schema/descriptor.hpp"
#include "schema/expression.hpp"
#include "schema/number.hpp"
#include "schema/type.hpp"

namespace kerndock::schema {

/// The most that CUDA passes to a kernel.
inline constexpr std::uint32_t max_struct_bytes = 32764;

/// One dimension of a buffer: `cols`, or `rows : pitch`.
struct Dimension {
  Expression extent;
  std::optional<Expression> stride;
};

/// What the kernel is given for a parameter.
enum class Passing : std::uint8_t { value, pointer, null, texture, tensor_map };

/// Which calls give a parameter by its position.
enum class Position : std::uint8_t {
  always,
  with_defaults,  ///< Those that give all the scalars which have defaults.
  never,          ///< A reload added it.
};

/// One of a kernel's parameters. What binding reads most comes first, within one cache line.
struct alignas(64) Parameter {
  Type type;
  Role role = Role::scalar;
  Passing passing = Passing::value;
  bool zeroed = false;
  bool optional = false;
  bool inferable = false;   ///< A scalar that the buffers' shapes can supply.
  bool in_formula = false;  ///< A scalar that some expression reads.
  std::uint32_t alignment = 1;
  /// For an integer scalar, where its value goes.
  Slot slot = slot::none;
  /// For an optional buffer, where the value of `present(NAME)` goes.
  Slot presence = slot::none;
  /// For all but a pointer, the word where its value starts. An integer's is its slot.
  std::uint32_t word = 0;
  /// Its place among all the parameters.
  std::uint16_t index = 0;
  Range range;

  std::vector<Dimension> dimensions;  ///< None for `[*]`.
  Expression formula;                 ///< For a computed integer.
  std::int64_t constant = 0;          ///< The bits of any other computed scalar.
  Sampling sampling;                  ///< For a texture.
  Tiling tiling;                      ///< For a tensor map, as is the next.
  std::vector<Expression> box;
  bool is_pointwise = false;  ///< A buffer that a variant's `pointwise` is about.
  // From `args`.
  std::shared_ptr<const Allowed> allowed;   ///< Null for any value.
  std::vector<std::int64_t> default_value;  ///< Its bytes. Empty if it has none.
  Meta default_number;                      ///< The same, as hosts are told it.
  // Which reload of a runtime added it, and which gave it a default; or 0.
  std::uint32_t added_at = 0;
  std::uint32_t defaulted_at = 0;
  std::string name;
  std::string type_name;  ///< The name in `types` that it depends on, if any.
  std::string spelling;   ///< As the manifest has it.
  int line = 0;

  [[nodiscard]] bool is_buffer() const { return role >= Role::in; }
  [[nodiscard]] bool is_written() const { return role >= Role::out; }
  /// Whether callers may pass it.
  [[nodiscard]] bool is_passed() const { return kerndock::is_passed(role); }
  /// For a caller that came with that reload. No later one has a call of its read anew.
  [[nodiscard]] Position position_for(std::uint32_t vintage) const {
    if (added_at > vintage) return Position::never;
    return !default_value.empty() && defaulted_at <= vintage ? Position::with_defaults
                                                             : Position::always;
  }
  [[nodiscard]] bool is_constant() const { return role == Role::computed && slot == slot::none; }
  /// Whether it is a texture or a tensor map. Those hold their buffer's strides, so the schema
  /// needn't name any.
  [[nodiscard]] bool has_descriptor() const { return passing >= Passing::texture; }
  [[nodiscard]] bool names_a_stride() const {
    for (const Dimension& dimension : dimensions) {
      if (dimension.stride) return true;
    }
    return false;
  }
  [[nodiscard]] bool is_strided() const { return has_descriptor() || names_a_stride(); }

  // A descriptor's words are its value, then its buffer's strides, and then any box.
  [[nodiscard]] std::size_t strides_word() const {
    return word + (passing == Passing::tensor_map ? tensor_map_size / 8 : 1);
  }
  [[nodiscard]] std::size_t box_word() const { return strides_word() + dimensions.size(); }
};

/// A parameter whose expressions are still text, since they may use names that come after it.
struct ParameterSyntax {
  struct Dimension {
    std::string_view extent;
    std::string_view stride;  ///< Empty if there is none.
  };

  Parameter parameter;
  std::vector<Dimension> dimensions;
  std::vector<std::string_view> box;
  std::string_view formula;
};

/// Reads `in f32 x[rows : pitch, cols]` and the like. The result refers to `spelling`. Only a
/// struct's member may be a constant that is not an integer.
ParameterSyntax parse_parameter(std::string_view spelling, const TypeBindings& types,
                                bool is_member = false);

// These read the other items of a struct: `align(N)` and `pad<N>`. They give nothing for any else.
std::optional<std::uint32_t> parse_alignment(std::string_view spelling);
std::optional<std::uint32_t> parse_padding(std::string_view spelling);

}  // namespace kerndock::schema

namespace kerndock {

/// `in`, `out`, `scalar` and so on.
std::string_view to_string(Role role);

}  // namespace kerndock
