#pragma once

// What binding finds out about a call: its overload, its variant, and each parameter's value.

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "base/fail.hpp"
#include "kerndock/argument.hpp"
#include "schema/schema.hpp"

namespace kerndock::bind {

namespace slot = schema::slot;
using schema::Clause;
using schema::Dimension;
using schema::Expression;
using schema::KernelSchema;
using schema::Parameter;
using schema::Signature;
using schema::Slot;
using schema::Variant;
using Kind = Argument::Kind;

/// Throws a `bad_argument` that starts with the kernel's name.
template <class... Values>
[[noreturn, gnu::cold, gnu::noinline]] void refuse(const KernelSchema& kernel,
                                                   fmt::format_string<const Values&...> pattern,
                                                   const Values&... details) {
  fail(Code::bad_argument, "{}: {}", kernel.full_name, text(pattern, details...));
}

/// What a call has for one buffer.
struct Bound {
  Kind kind = Kind::absent;  ///< Of its argument. Scratch has none.
  /// Its address. Whoever supplies the memory replaces it.
  const void* data = nullptr;
  /// How far the kernel may reach from there.
  std::int64_t bytes = 0;
};

/// Where a slot's value came from. From `inferred` up, it is the index of a buffer, plus that.
namespace origin {
inline constexpr std::uint16_t unknown = 0;
inline constexpr std::uint16_t given = 1;
inline constexpr std::uint16_t inferred = 2;
}  // namespace origin

/// Among a descriptor's strides, one that its buffer doesn't show.
inline constexpr std::int64_t no_gaps = -1;

/// The extents and strides that the schema gives a buffer in one call. It is a `Layout` that costs
/// less to make: only the first `rank` of each are set.
struct Extents {  // NOLINT(*-member-init)
  std::size_t rank;
  std::array<std::int64_t, max_rank> sizes;
  std::array<std::int64_t, max_rank> strides;
  std::int64_t count;
  std::int64_t reach;
  bool contiguous;

  [[nodiscard]] Layout layout() const {
    return {Shape(std::span(sizes).first(rank)), Shape(std::span(strides).first(rank))};
  }
};

/// It holds copies of the caller's scalars, and refers only to the schema.
struct Call {
  /// `sms` is the value of `device.sms`.
  Call(const KernelSchema& schema, const Signature& overload, std::int64_t sms);

  const KernelSchema* kernel;
  const Signature* signature;
  const Variant* variant = nullptr;
  /// Whether the caller's geometry has taken the place of the schema's.
  bool is_overridden = false;

  /// By slot; and after those, by `Parameter::word`, the other scalars and the descriptors.
  std::vector<std::int64_t> values;
  std::vector<Bound> bound;            ///< By parameter.
  std::vector<std::uint16_t> origins;  ///< By slot.

  /// x, y and z of `slot::grid`, `slot::block` or `slot::cluster`.
  [[nodiscard]] std::span<const std::int64_t, 3> axes(Slot first) const {
    return std::span<const std::int64_t, 3>(&values[first], 3);
  }
  [[nodiscard]] bool has_no_blocks() const {
    return values[slot::grid] == 0 || values[slot::grid + 1] == 0 || values[slot::grid + 2] == 0;
  }

  /// Refuses the call if that overflows, or divides by zero.
  [[nodiscard]] std::int64_t evaluate(const Expression& expression) const;
  [[noreturn]] void refuse_undefined(const Expression::Undefined& undefined) const;

  /// For a buffer that is not `[*]`. Refuses what is negative, or too large to address.
  [[nodiscard]] Extents extents_of(const Parameter& buffer) const;
  /// The layout that the schema gives any buffer. A `[*]` is flat.
  [[nodiscard]] Layout layout_of(const Parameter& buffer) const;

  /// The elements of a thread's run, by the variant's `pointwise`. It is 0 where that promises
  /// nothing: the caller chose the grid, the launch has several axes, or it gives no such number.
  [[nodiscard]] std::int64_t pointwise_run() const;
  /// Of each buffer that such a promise is about.
  [[nodiscard]] std::int64_t pointwise_elements() const;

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
    bind::refuse(*kernel, pattern, details...);
  }
  /// The same, as a `bad_launch`.
  template <class... Values>
  [[noreturn, gnu::cold, gnu::noinline]] void refuse_launch(
      fmt::format_string<const Values&...> pattern, const Values&... details) const {
    fail(Code::bad_launch, "{}: {}", kernel->full_name, text(pattern, details...));
  }
};

/// `the f64 2.5`, `a buffer of 3 f32`, `null`.
std::string describe(const Argument& argument);

}  // namespace kerndock::bind
