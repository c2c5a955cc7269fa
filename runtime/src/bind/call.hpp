#pragma once

// A call that has been bound to its schema: everything that a launch needs, in fixed storage.

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include "base/fail.hpp"
#include "kerndock/argument.hpp"
#include "kerndock/launch.hpp"
#include "schema/geometry.hpp"
#include "schema/schema.hpp"

namespace kerndock::bind {

namespace slot = schema::slot;
using schema::Dimension;
using schema::Expression;
using schema::KernelSchema;
using schema::Parameter;
using schema::Signature;
using schema::Slot;
using schema::Step;
using schema::Variant;

/// What a call has for one parameter.
struct Bound {
  const Argument* argument;
  /// A buffer's address. The core replaces it where it supplies the memory.
  const void* data;
  /// How far the kernel may reach from there.
  std::int64_t bytes;
};

/// Where a slot's value came from. From `inferred` up, it is the index of a buffer, plus that.
namespace origin {
inline constexpr std::uint16_t unknown = 0;
inline constexpr std::uint16_t given = 1;
inline constexpr std::uint16_t inferred = 2;
}  // namespace origin

/// It refers to the schema and to the caller's arguments, and is large, so a stream keeps one.
struct Call {  // NOLINT(*-member-init): binding fills in what a call uses, and nothing else is read
  /// Room for any scalar that had to be converted.
  struct alignas(16) Cell {
    std::array<std::byte, 32> bytes;
  };

  const KernelSchema* kernel;
  const Signature* signature;
  const Variant* variant;
  /// Whether some buffer is in the host's memory, or is scratch, or must be cleared.
  bool needs_preparing;

  /// By slot.
  std::array<std::int64_t, slot::limit> values;
  std::array<std::uint16_t, slot::limit> origins;

  /// By parameter. `pointers` is what the kernel is given: the address of each parameter's value.
  std::array<const void*, schema::max_parameters> pointers;
  std::array<Bound, schema::max_parameters> bound;
  std::array<Cell, schema::max_parameters> cells;

  /// The arguments in the order of a full positional call, when some came by name.
  std::array<Argument, schema::max_parameters> arranged;

  /// x, y and z of `slot::grid`, `slot::block` or `slot::cluster`.
  [[nodiscard]] std::span<const std::int64_t, 3> axes(Slot first) const {
    return std::span<const std::int64_t, 3>(&values[first], 3);
  }
  [[nodiscard]] bool has_no_blocks() const {
    return values[slot::grid] == 0 || values[slot::grid + 1] == 0 || values[slot::grid + 2] == 0;
  }

  /// The layout that the schema gives a buffer in this call. A `[*]` is flat.
  [[nodiscard]] Layout layout_of(const Parameter& buffer) const;

  /// `n = 3 (from x)`.
  [[nodiscard]] std::string explain(Slot slot) const;
  /// The values of `slots`, each explained.
  [[nodiscard]] std::string explain(std::span<const Slot> slots) const;
  /// `n + 1 = 4, with n = 3 (from x)`.
  [[nodiscard]] std::string explain(const Expression& expression) const;

  /// Throws a `bad_argument` that starts with the kernel's name.
  template <class... Values>
  [[noreturn, gnu::cold, gnu::noinline]] void refuse(fmt::format_string<const Values&...> pattern,
                                                     const Values&... details) const {
    fail(Code::bad_argument, "{}: {}", kernel->full_name, text(pattern, details...));
  }
  /// The same, as a `bad_launch`.
  template <class... Values>
  [[noreturn, gnu::cold, gnu::noinline]] void refuse_launch(
      fmt::format_string<const Values&...> pattern, const Values&... details) const {
    fail(Code::bad_launch, "{}: {}", kernel->full_name, text(pattern, details...));
  }
};

/// `the f64 2.5`, `an f32 buffer of 3 elements`, `null`.
std::string describe(const Argument& argument);

}  // namespace kerndock::bind
