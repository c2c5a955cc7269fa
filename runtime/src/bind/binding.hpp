#pragma once

// Checking calls against a kernel's schema. The rules fall into three stages, by what they read:
//
// 1. The form: which argument is for which parameter, the overload, and each buffer's kind and
// type.
// 2. The sizes: extents, the variant, requirements, geometry and computed scalars.
// 3. The values: scalars' conversions and limits, and buffers' alignment and overlap.
//
// A binding runs the first when it is made, the second when a size differs from the last call's,
// and the third for every call. So a call that repeats is quick, and no rule is written twice.

#include <algorithm>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "bind/arrangement.hpp"
#include "bind/call.hpp"
#include "bind/form.hpp"
#include "bind/scalars.hpp"
#include "bind/view.hpp"
#include "kerndock/launch.hpp"

namespace kerndock::bind {

/// The buffers that a call may leave out, for a caller that wants to learn their layouts.
enum class Absent : std::uint8_t { none, outputs, any_buffer };

/// What binding needs to know besides the call.
struct Settings {
  /// The value of `device.sms`.
  std::int64_t sms = 1;
  Absent may_be_absent = Absent::none;
  /// If set, it is used whatever the arguments' types would choose.
  const Signature* signature = nullptr;
  /// Whether the scalars that are given must be within their `args`' limits.
  bool checks_limits = true;
};

/// Binds calls of one kernel that have one form. Its errors name the kernel, the parameter and the
/// values.
class Binding {
 public:
  /// A buffer that the caller gives.
  struct Buffer {
    std::uint16_t place;      ///< Among the arguments.
    std::uint16_t parameter;  ///< Its index.
    std::uint16_t view;
    std::uint8_t rank;  ///< Of the layout that is read. It is 0 where only the count matters.
    bool written;
    std::uint32_t misaligned;  ///< The bits that its address must not have.
  };

  /// A scalar that the caller gives.
  struct Scalar {
    std::uint16_t place = 0;
    bool is_integer = false;
    std::uint32_t word = 0;
    ScalarTarget target;
  };

  /// Refuses a form that the kernel can't take.
  Binding(const KernelSchema& kernel, std::span<const Argument> arguments,
          const Settings& settings);

  [[nodiscard]] bool fits(std::span<const Argument> arguments) const {
    return form_.is_form_of(arguments);
  }

  /// Checks a call that `fits`, and allocates nothing unless it throws. Returns whether its sizes
  /// were worked out anew.
  bool bind(const Launch& launch, std::span<const Argument> arguments);

  /// Makes the call that was just bound one of another configuration, as `bind::refit` does. It
  /// stays so until its sizes are next worked out.
  [[nodiscard]] bool refit(const Signature& configured);

  /// Has the next `bind` work the sizes out anew.
  void forget_sizes() { has_sizes_ = false; }

  /// Only infers the extents of a call that `fits`, for sizes that stand in for unknown ones.
  void infer(std::span<const Argument> arguments);

  /// The scalar that `value` names, if no rule has anything to say of that value: it is of the
  /// parameter's own type, no expression reads it, and `args` set it no limit. Otherwise null.
  [[nodiscard]] const Scalar* find_free_scalar(const Argument& value) const {
    for (const Scalar& scalar : scalars_) {
      if (scalar.target.name != value.name) continue;
      const bool is_as_given =
          value.kind == Kind::scalar && value.count == 1 && value.type == scalar.target.type;
      const bool is_limited = std::ranges::count(limited_, scalar.word, &Parameter::word) != 0;
      return is_as_given && !scalar.target.in_formula && !is_limited ? &scalar : nullptr;
    }
    return nullptr;
  }
  /// Gives one scalar of the last call another value. Returns whether a size follows from that.
  [[gnu::always_inline]] bool take_scalar(const Scalar& scalar, const Argument& value) {
    std::int64_t& word = call_.values[scalar.word];
    if (!scalar.is_integer) {
      read_scalar(scalar.target, value, &word, call_);
      return false;
    }
    const std::int64_t integer = read_integer(scalar.target, value, call_);
    return std::exchange(word, integer) != integer && scalar.target.in_formula;
  }

  /// The last that was bound. After a refusal it means nothing until another is.
  [[nodiscard]] const Call& call() const { return call_; }
  [[nodiscard]] Call& call() { return call_; }
  [[nodiscard]] std::span<const Buffer> buffers() const { return buffers_; }
  [[nodiscard]] const View& view_of(const Buffer& buffer) const { return views_[buffer.view]; }
  [[nodiscard]] const Arrangement& arrangement() const { return arrangement_; }

 private:
  void add_scalars(std::span<const Argument> arguments);
  void add_buffers(std::span<const Argument> arguments, Absent may_be_absent);
  // These return whether a size differs from the last call's.
  bool take_launch(const Launch& launch);
  bool take_scalars(const Argument* arguments);
  bool take_buffers(const Argument* arguments);
  void look_at_buffers(const Argument* arguments);
  void work_out_sizes(const Launch& launch, const Argument* arguments);

  Form form_;
  std::vector<Scalar> scalars_;
  std::vector<const Parameter*> limited_;  ///< Those of them that `args` limit.
  std::vector<Buffer> buffers_;
  /// Of the last call's buffers: each one's count, and then its extents and strides.
  std::vector<std::int64_t> sizes_;
  bool has_sizes_ = false;  ///< Whether `call_` has what follows from them.
  Launch launch_;
  Arrangement arrangement_;
  Call call_;
  std::vector<View> views_;
  const Signature* own_signature_;    ///< That of the call, unless it has been refitted.
  std::vector<std::int64_t> before_;  ///< Room for that.
  std::vector<Slot> unknown_;         ///< The inferable slots that the caller doesn't give.
};

/// Refuses device memory whose address is not a multiple of `alignment`. Host memory needs no
/// alignment: it is copied to where the kernel can use it.
void check_alignment(const Parameter& parameter, const Argument& argument, std::uint32_t alignment,
                     const Call& call);

/// Binds just one call.
Call bind_call(const KernelSchema& kernel, const Launch& launch,
               std::span<const Argument> arguments, const Settings& settings);

}  // namespace kerndock::bind
