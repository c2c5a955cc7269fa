// The path of every dispatch. The common cases are here; the rest, and finding the words for what
// is wrong, are left to the files that this one calls.

#include "bind/bind.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "bind/bind_arguments.hpp"
#include "bind/bind_extents.hpp"
#include "bind/bind_overlap.hpp"
#include "bind/bind_plain.hpp"

namespace kerndock::bind {
namespace {

bool any_named(std::span<const Argument> arguments) {
  std::size_t letters = 0;
  for (const Argument& argument : arguments) letters |= argument.name.size();
  return letters != 0;
}

/// Whether each name is just that of the place where its argument stands, as in `out=out`.
[[gnu::noinline]] bool names_repeat_places(std::span<const Argument> arguments,
                                           const Signature& signature, std::size_t form) {
  bool has_begun = false;
  for (const Parameter& parameter : signature.parameters) {
    if (parameter.position[form] == Parameter::not_passed) continue;
    const std::string_view name = arguments[parameter.position[form]].name;
    has_begun = has_begun || !name.empty();
    if (has_begun && name != parameter.name) return false;
  }
  return true;
}

void forget_origins(const Signature& signature, Call& call) {
  // A fixed size compiles to two stores, and covers nearly every kernel.
  constexpr std::size_t usual = 16;
  std::uint16_t* names = &call.origins[slot::first_name];
  std::memset(names, 0, usual * sizeof *names);
  if (signature.scope.size() > slot::first_name + usual) [[unlikely]] {
    std::fill_n(names, signature.scope.size() - slot::first_name, origin::unknown);
  }
}

/// A short cut for `2.0` where the kernel takes an `f32`, which is all that Python has.
bool take_double_as_float(const Parameter& parameter, const Argument& argument, Call& call) {
  if (argument.kind != Argument::Kind::scalar || argument.type != type_of<double> ||
      parameter.type != type_of<float>) {
    return false;
  }
  double wide = 0;
  std::memcpy(&wide, argument.data, sizeof wide);
  if (!(std::abs(wide) <= std::numeric_limits<float>::max())) return false;
  const auto narrow = static_cast<float>(wide);
  call.pointers[parameter.index] =
      std::memcpy(&call.cells[parameter.index], &narrow, sizeof narrow);
  return true;
}

void take_scalars(const Signature& signature, const Argument* arguments, std::size_t form,
                  Call& call) {
  for (const std::uint16_t index : signature.scalars) {
    const Parameter& parameter = signature.parameters[index];
    if (parameter.position[form] == Parameter::not_passed) continue;
    const Argument& argument = arguments[parameter.position[form]];
    if (parameter.slot != slot::none) {
      take_integer(parameter, argument, call);
    } else if (argument.kind == Argument::Kind::scalar && argument.type == parameter.type) {
      call.pointers[index] = argument.data;
    } else if (!take_double_as_float(parameter, argument, call)) {
      call.pointers[index] = convert_scalar(parameter, argument, call);
    }
  }
}

/// Puts the caller's geometry where the schema leaves room for it.
[[gnu::noinline]] void take_launch(const Variant& variant, const Launch& launch, Call& call) {
  if (!variant.declares_grid) {
    schema::store(launch.grid, &call.values[slot::grid]);
    if (!variant.declares_block)
      schema::store(schema::default_block(launch.grid.axes), &call.values[slot::block]);
  }
  if (launch.block.axes != 0 && (!variant.declares_block || variant.tunable)) {
    schema::store(launch.block, &call.values[slot::block]);
  }
  if (launch.shared && !variant.declares_shared) call.values[slot::shared] = *launch.shared;
}

/// Refuses geometry that the caller had to give and didn't, or gave against the schema's.
[[gnu::noinline]] void check_launch(const Launch& launch, const Call& call) {
  if (!call.variant->declares_grid && launch.grid.axes == 0) {
    call.refuse_launch("its schema has no threads or grid, so the caller must give a grid");
  }
  const auto check = [&](std::string_view name, const Dim3& wanted, Slot first) {
    const std::array<std::int64_t, 3> axes{wanted.x, wanted.y, wanted.z};
    if (wanted.axes != 0 && !std::equal(axes.begin(), axes.end(), call.axes(first).begin())) {
      call.refuse_launch("the {} can't be {}: its schema fixes it at {}", name,
                         schema::spell_axes(axes), schema::spell_axes(call.axes(first)));
    }
  };
  check("block", launch.block, slot::block);
  check("grid", launch.grid, slot::grid);
  if (launch.shared && *launch.shared != call.values[slot::shared]) {
    call.refuse_launch("shared memory can't be {} bytes: its schema fixes it at {}", *launch.shared,
                       call.values[slot::shared]);
  }
}

[[noreturn, gnu::cold]] void refuse_threads(const Expression& threads, const Call& call) {
  call.refuse("threads can't be negative: {}", call.explain(threads));
}

/// How many blocks, in whole clusters, hold `threads` along the axis that `step` is for.
std::int64_t blocks_for(std::int64_t threads, const Step& step, const Call& call) {
  const int axis = step.target - slot::grid;
  const std::int64_t block = call.values[slot::block + axis];
  const std::int64_t cluster = call.values[slot::cluster + axis];
  if (threads < 0) refuse_threads(step.expression, call);
  if (threads == 0) return 0;
  if (block < 1) return 1;  // The block is refused along with the other limits.
  const std::int64_t blocks = schema::ceil_div(threads, block);
  const bool round_up = cluster > 1 && cluster <= INT32_MAX && blocks <= INT32_MAX;
  return round_up ? schema::ceil_div(blocks, cluster) * cluster : blocks;
}

[[noreturn, gnu::cold]] void refuse_condition(const Expression& condition, const Call& call) {
  if (condition.inputs().empty()) call.refuse("requires {}", condition.source());
  call.refuse("requires {}, but {}", condition.source(), call.explain(condition.inputs()));
}

/// Works out computed scalars and geometry. Returns false if the variant's `when` doesn't hold.
bool run_steps(const Variant& variant, const Launch& launch, Call& call) {
  for (const Step& step : variant.steps) {
    if (step.kind == Step::Kind::block && variant.tunable && launch.block.axes != 0) continue;
    const std::int64_t value = step.expression.evaluate(call.values.data());
    if (step.kind == Step::Kind::cover) {
      call.values[step.target] = blocks_for(value, step, call);
    } else if (step.target != slot::none) {
      call.values[step.target] = value;
    } else if (value == 0) {
      if (step.kind == Step::Kind::when) return false;
      refuse_condition(step.expression, call);
    }
  }
  return true;
}

void choose_variant(const Launch& launch, Call& call) {
  const bool caller_chooses = (launch.grid.axes | launch.block.axes) != 0 || launch.shared;
  for (const Variant& variant : call.signature->variants) {
    std::memcpy(call.values.data(), variant.initial.data(), sizeof variant.initial);
    if (caller_chooses) take_launch(variant, launch, call);
    call.variant = &variant;
    if (run_steps(variant, launch, call)) break;
  }
  if (caller_chooses || !call.variant->declares_grid) check_launch(launch, call);
}

[[noreturn, gnu::cold]] void refuse_range(const Parameter& parameter, const Call& call) {
  call.refuse("{}, which doesn't fit in {}", call.explain(parameter.slot),
              to_string(parameter.type));
}

void take_derived_scalars(const Signature& signature, Call& call) {
  for (const std::uint16_t index : signature.derived) {
    const Parameter& parameter = signature.parameters[index];
    if (!parameter.range.holds(call.values[parameter.slot])) refuse_range(parameter, call);
    call.pointers[index] = &call.values[parameter.slot];
  }
}

void check_overlap(const Call& call) {
  for (const auto& [written, other] : call.signature->exclusive) {
    const Bound& a = call.bound[written];
    const Bound& b = call.bound[other];
    const auto distance =
        reinterpret_cast<std::intptr_t>(b.data) - reinterpret_cast<std::intptr_t>(a.data);
    if (distance < a.bytes && -distance < b.bytes) check_meeting_ranges(written, other, call);
  }
}

void bind_or_throw(const Launch& launch, std::span<const Argument> given,
                   const BindSettings& settings, Call& call) {
  const std::vector<Signature>& signatures = call.kernel->signatures;
  call.signature = signatures.data();
  const Argument* arguments = given.data();
  std::size_t form = given.size() == call.signature->arity[0] ? 0 : 1;
  const bool positional = given.size() == call.signature->arity[form] &&
                          (!any_named(given) || names_repeat_places(given, *call.signature, form));
  if (!positional) [[unlikely]] {
    arrange_arguments(given, call);
    arguments = call.arranged.data();
    form = 1;
  }
  if (&signatures.back() != call.signature) {
    call.signature = settings.signature != nullptr ? settings.signature
                                                   : &choose_signature(arguments, form, call);
  }
  const Signature& signature = *call.signature;

  forget_origins(signature, call);
  take_scalars(signature, arguments, form, call);
  const schema::PlainCall& plain = signature.plain[form];
  bool settled = plain.settles_all;
  if (!positional || !take_plain_buffers(plain, arguments, call)) [[unlikely]] {
    take_named_extents(given, call);
    take_buffers(arguments, form, settings.may_be_absent, call);
    settled = false;
  }

  if (!settled) infer_extents(call);
  choose_variant(launch, call);
  take_derived_scalars(signature, call);
  if (!settled) check_extents(call);
  check_overlap(call);
}

}  // namespace

void bind_call(const KernelSchema& kernel, const Launch& launch,
               std::span<const Argument> arguments, const BindSettings& settings, Call& call) {
  call.kernel = &kernel;
  call.needs_preparing = false;
  call.values[slot::sms] = settings.sms;
  try {
    bind_or_throw(launch, arguments, settings, call);
  } catch (const Expression::Undefined& undefined) {
    const Expression& expression = *undefined.expression;
    call.refuse("{} {}{}{}", expression.source(), undefined.reason,
                expression.inputs().empty() ? "" : ", with ", call.explain(expression.inputs()));
  }
}

}  // namespace kerndock::bind
