// The path of every dispatch. The common cases are here; the rest, and finding the words for what
// is wrong, are left to the files that this one calls.

#include "schema/bind.hpp"

#include <algorithm>
#include <cstring>

#include "schema/bind_arguments.hpp"
#include "schema/bind_extents.hpp"
#include "schema/bind_overlap.hpp"

namespace kerndock {
namespace {

constexpr Argument absent{};

/// The arguments by position, in one of the two positional forms.
struct Positional {
  const Argument* arguments;
  std::size_t form;

  const Argument& operator[](const Parameter& parameter) const {
    const std::uint16_t position = parameter.position[form];
    return position == Parameter::not_passed ? absent : arguments[position];
  }
};

bool any_named(std::span<const Argument> arguments) {
  return std::any_of(arguments.begin(), arguments.end(),
                     [](const Argument& argument) { return !argument.name.empty(); });
}

void forget_origins(Call& call) {
  // A fixed size compiles to two stores, and covers nearly every kernel.
  constexpr std::size_t usual = 16;
  std::uint16_t* names = &call.origins[slot::first_name];
  std::fill_n(names, usual, origin::unknown);
  const std::size_t count = call.signature->scope.size() - slot::first_name;
  if (count > usual) [[unlikely]] {
    std::fill_n(names, count, origin::unknown);
  }
}

void take_scalar(const Parameter& parameter, const Argument& argument, Call& call) {
  if (parameter.slot != slot::none) {
    call.pointers[parameter.index] = &call.values[parameter.slot];
    if (argument.kind != Argument::Kind::absent) {
      take_integer(parameter, argument, call);
    } else if (!parameter.inferable && parameter.role != Role::computed) {
      refuse_missing(parameter, call);
    }
  } else if (argument.kind == Argument::Kind::scalar && argument.type == parameter.type) {
    call.pointers[parameter.index] = argument.data;
  } else {
    call.pointers[parameter.index] = convert_scalar(parameter, argument, call);
  }
}

/// Settles a contiguous buffer for a plain `x[n]`, if its length is right.
bool settle_length(const Parameter& parameter, const Argument& argument, Call& call) {
  if (parameter.length == slot::none || !argument.contiguous) return false;
  std::int64_t& length = call.values[parameter.length];
  std::uint16_t& origin = call.origins[parameter.length];
  if (origin == origin::unknown) {
    length = argument.count;
    origin = origin::inferred + parameter.index;
  } else if (length != argument.count &&
             (origin != origin::given || length < 0 || length > argument.count)) {
    return false;
  }
  call.bound[parameter.index].bytes = length * parameter.type.size;
  return true;
}

/// Returns whether the buffer's extents are settled as well.
bool take_buffer(const Parameter& parameter, const Argument& argument, const BindSettings& settings,
                 Call& call) {
  Bound& bound = call.bound[parameter.index];
  bound = {&argument, argument.data, unsettled};
  call.pointers[parameter.index] = &bound.data;

  const auto address = reinterpret_cast<std::uintptr_t>(argument.data);
  const bool usual = argument.kind == Argument::Kind::device && argument.type == parameter.type &&
                     (argument.writable || !parameter.is_written()) &&
                     (address & (parameter.alignment - 1)) == 0 && !parameter.zeroed;
  if (!usual) [[unlikely]] {
    check_unusual_buffer(parameter, argument, settings.outputs_may_be_absent, call);
    if (argument.kind < Argument::Kind::host || argument.type != parameter.type) return false;
  }
  return settle_length(parameter, argument, call);
}

/// Puts the caller's geometry where the schema leaves room for it.
void take_launch(const Variant& variant, const Launch& launch, Call& call) {
  if (!variant.declares_grid) {
    store(launch.grid, &call.values[slot::grid]);
    if (!variant.declares_block) store(default_block(launch.grid.axes), &call.values[slot::block]);
  }
  if (launch.block.axes != 0 && (!variant.declares_block || variant.tunable)) {
    store(launch.block, &call.values[slot::block]);
  }
  if (launch.shared && !variant.declares_shared) call.values[slot::shared] = *launch.shared;
}

/// Refuses geometry that the caller had to give and didn't, or gave against the schema's.
void check_launch(const Launch& launch, const Call& call) {
  if (!call.variant->declares_grid && launch.grid.axes == 0) {
    call.refuse_launch("its schema has no threads or grid, so the caller must give a grid");
  }
  const auto check = [&](std::string_view name, const Dim3& wanted, Slot first) {
    const std::array<std::int64_t, 3> axes{wanted.x, wanted.y, wanted.z};
    if (wanted.axes != 0 && !std::equal(axes.begin(), axes.end(), call.axes(first).begin())) {
      call.refuse_launch("the {} can't be {}: its schema fixes it at {}", name, spell_axes(axes),
                         spell_axes(call.axes(first)));
    }
  };
  check("block", launch.block, slot::block);
  check("grid", launch.grid, slot::grid);
  if (launch.shared && *launch.shared != call.values[slot::shared]) {
    call.refuse_launch("shared memory can't be {} bytes: its schema fixes it at {}", *launch.shared,
                       call.values[slot::shared]);
  }
}

/// How many blocks, in whole clusters, hold `threads` along the axis that `step` is for.
std::int64_t blocks_for(std::int64_t threads, const Step& step, const Call& call) {
  const int axis = step.target - slot::grid;
  const std::int64_t block = call.values[slot::block + axis];
  const std::int64_t cluster = call.values[slot::cluster + axis];
  if (threads < 0) call.refuse("threads can't be negative: {}", call.explain(step.expression));
  if (threads == 0) return 0;
  if (block < 1) return 1;  // The block is refused along with the other limits.
  const std::int64_t blocks = ceil_div(threads, block);
  const bool round_up = cluster > 1 && cluster <= INT32_MAX && blocks <= INT32_MAX;
  return round_up ? ceil_div(blocks, cluster) * cluster : blocks;
}

[[noreturn]] void refuse_condition(const Expression& condition, const Call& call) {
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

void check_derived_scalars(const Call& call) {
  for (const std::uint16_t index : call.signature->derived) {
    const Parameter& parameter = call.signature->parameters[index];
    // A u64 that the caller gave may be past the range, and has been checked already.
    if (!parameter.range.holds(call.values[parameter.slot]) &&
        call.origins[parameter.slot] != origin::given) {
      call.refuse("{}, which doesn't fit in {}", call.explain(parameter.slot),
                  to_string(parameter.type));
    }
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

void bind_or_throw(const Launch& launch, std::span<const Argument> arguments,
                   const BindSettings& settings, Call& call) {
  const Signature& first = call.kernel->signatures.front();
  const bool named = any_named(arguments);
  Positional positional{arguments.data(), arguments.size() == first.arity[0] ? 0U : 1U};
  call.signature = &first;
  if (named || arguments.size() != first.arity[positional.form]) [[unlikely]] {
    arrange_arguments(arguments, call);
    positional = {call.arranged.data(), 1};
  }
  if (call.kernel->signatures.size() > 1) {
    call.signature = &choose_signature(positional.arguments, positional.form, call);
  }

  forget_origins(call);
  if (named) take_named_extents(arguments, call);
  for (const Parameter& parameter : call.signature->parameters) {
    if (!parameter.is_buffer()) take_scalar(parameter, positional[parameter], call);
  }
  bool settled = true;
  for (const Parameter& parameter : call.signature->parameters) {
    if (!parameter.is_buffer()) continue;
    settled = take_buffer(parameter, positional[parameter], settings, call) && settled;
  }

  if (!settled) infer_extents(call);
  choose_variant(launch, call);
  check_derived_scalars(call);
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

}  // namespace kerndock
