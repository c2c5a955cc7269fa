#pragma once

// What a kernel takes, in the form that checking a call needs.

#include <algorithm>
#include <array>
#include <bitset>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "kerndock/meta.hpp"
#include "kerndock/plugin_info.hpp"
#include "schema/constants.hpp"
#include "schema/expression.hpp"
#include "schema/formal.hpp"
#include "schema/parameter.hpp"
#include "schema/scope.hpp"
#include "schema/step.hpp"

namespace kerndock::schema {

inline constexpr std::size_t max_parameters = 256;

/// One thing to do in working out a call's computed scalars and geometry.
struct Clause {
  enum class Kind : std::uint8_t {
    assign,   ///< Gives `target` the expression's value.
    block,    ///< The same, unless the caller chose the block.
    cover,    ///< Gives `target`, an axis of the grid, enough blocks for that many threads.
    require,  ///< Refuses the call unless it holds.
    when,     ///< Moves on to the next variant unless it holds.
  };

  Kind kind = Kind::assign;
  Slot target = slot::none;
  Expression expression;
};

/// One function that a kernel may run, and how it is launched.
struct Variant {
  /// The built-in slots before any clause: constant and default geometry.
  std::array<std::int64_t, slot::sms> initial{1, 1, 1, 1, 1, 1, 1, 1, 1, 0};
  /// In an order in which each finds its inputs ready.
  std::vector<Clause> clauses;
  /// Its place among all the variants of all the kernel's signatures.
  std::size_t index = 0;

  bool declares_grid = false;
  bool declares_block = false;
  bool declares_shared = false;
  bool declares_cluster = false;
  bool tunable = false;
  bool cooperative = false;
  /// Whether the code may lack it: the fallback after `variants`, where no `entry` was given.
  bool may_be_missing = false;
  bool is_left_out = false;  ///< Of the code, since its kernel's `choice` is for another.
  /// If it promises to be pointwise, the elements of each thread's run.
  std::optional<Expression> pointwise;

  /// The function as the source spells it.
  std::string entry;
  /// What the plugin calls that function: `saxpy`, or `sum<f32>#2`.
  std::string symbol;
  int line = 0;
};

/// A kernel's parameters for one choice of its `types`.
struct Signature {
  /// The members of a struct are among them, as any others.
  std::vector<Parameter> parameters;
  std::vector<Formal> formals;
  /// The first whose `when` holds runs.
  std::vector<Variant> variants;
  /// For a kernel that is made of others. It has one variant, which only checks.
  std::vector<Step> steps;
  /// The buffers, by index, that must not overlap. The first of each pair is written.
  std::vector<std::pair<std::uint16_t, std::uint16_t>> exclusive;
  /// Parameters, by index: the integers that are inferable or computed, the buffers, and those
  /// of them that are textures or tensor maps.
  std::vector<std::uint16_t> derived;
  std::vector<std::uint16_t> buffers;
  std::vector<std::uint16_t> descriptors;
  Scope scope;
  /// The slots whose values the buffers' shapes can supply.
  std::bitset<slot::limit> inferable;
  /// How many 8-byte words hold a call's values: the scope's slots, then those that have none.
  std::uint32_t words = 0;

  /// The parameter called `name`, or null.
  [[nodiscard]] const Parameter* find(std::string_view name) const;
  /// The parameter whose value, or whose presence, is in `slot`; or null.
  [[nodiscard]] const Parameter* owner_of(Slot slot) const;
  /// Whether a buffer's shape can supply the value in `slot`.
  [[nodiscard]] bool is_inferable(Slot slot) const { return slot < slot::limit && inferable[slot]; }
  /// The names of the extents and strides that are not parameters.
  [[nodiscard]] std::vector<std::string> bare_extents() const;
  /// For messages: `x`, or `the struct of q to scale`.
  [[nodiscard]] std::string name_of(const Formal& formal) const;
};

/// Something that a call should have been given, and gets a warning without.
struct Expectation {
  enum class Kind : std::uint8_t { block, shared, global };

  Kind kind = Kind::block;
  std::string global{};  ///< Its bare name.
};

struct CheckHints;

struct KernelSchema {
  /// One for each combination of `types`. They differ only in their types.
  std::vector<Signature> signatures;
  bool in_place = false;
  bool may_overlap = false;
  bool barrier = false;
  /// A caller who gives a grid may give the rest of the geometry too, whatever is declared.
  bool overridable = false;
  bool host = false;  ///< Its entries are host functions.
  bool is_private = false;
  bool is_amended = false;  ///< A reload has added a parameter, or a default.

  std::string name;
  std::string full_name;  ///< `plugin.kernel`.
  std::string doc;
  std::vector<std::string> implements;
  Meta meta;
  Meta args;
  BackwardInfo backward;
  /// One source file, which stands for all that are linked with it; or any number of prebuilt
  /// images of the same code. A kernel with steps has none. Each is a `manifest::name_of_code` if
  /// it is compiled apart from the file's other kernels.
  std::vector<std::string> sources;
  std::vector<std::string> listed_sources;  ///< As its `source` has them.
  std::vector<Constant> constants;
  std::vector<Macro> macros;  ///< Its own constants, and those of its file's other kernels.
  /// What it was read with, if not with its defaults.
  std::optional<Choice> choice;
  std::vector<Expectation> expects;
  std::shared_ptr<const CheckHints> hints;  ///< From its `check` table, and its `args`.
  int line = 0;

  [[nodiscard]] bool has_steps() const { return !signatures.front().steps.empty(); }
  /// Whether it has device code of its own.
  [[nodiscard]] bool is_launched() const { return !host && !has_steps(); }
  [[nodiscard]] bool has_state() const {
    return std::ranges::count(signatures.front().parameters, Role::state, &Parameter::role) != 0;
  }
  [[nodiscard]] std::size_t variant_count() const {
    return signatures.back().variants.back().index + 1;
  }
  /// The one that has a variant with that `symbol`, or null.
  [[nodiscard]] const Signature* signature_with(std::string_view function) const;
  /// Whether a search would try other blocks for one of its variants.
  [[nodiscard]] bool searches_block(const Variant& variant) const {
    return variant.tunable || (!variant.declares_block && constants.empty());
  }
  /// Whether a search would have anything to try. A caller's grid may count on the defaults.
  [[nodiscard]] bool can_tune(const Variant& variant) const {
    const auto varies = [](const Constant& constant) { return constant.values.size() > 1; };
    return is_launched() && variant.declares_grid &&
           (searches_block(variant) || std::ranges::any_of(constants, varies));
  }
  /// `(f32 a, in f32 x[n], ...)`.
  [[nodiscard]] std::string parameter_list() const;
};

}  // namespace kerndock::schema
