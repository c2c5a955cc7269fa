#include "bind/variant.hpp"

#include <algorithm>
#include <cstring>

#include "bind/scalars.hpp"
#include "schema/geometry.hpp"

namespace kerndock::bind {
namespace {

/// Puts the caller's geometry where the schema leaves room for it.
[[gnu::noinline]] void take_launch(const Variant& variant, const Launch& launch, Call& call) {
  if (!variant.declares_grid || call.is_overridden) {
    schema::store(launch.grid, &call.values[slot::grid]);
    if (!variant.declares_block) {
      schema::store(schema::default_block(launch.grid.axes), &call.values[slot::block]);
    }
  }
  if (launch.block.axes != 0 &&
      (!variant.declares_block || variant.tunable || call.is_overridden)) {
    schema::store(launch.block, &call.values[slot::block]);
  }
  if (launch.shared && (!variant.declares_shared || call.is_overridden)) {
    call.values[slot::shared] = *launch.shared;
  }
}

/// Whether `clause` is for a part of the geometry that an overriding launch gives, or is a
/// requirement on the geometry, which that caller answers for.
[[gnu::noinline]] bool is_overridden(const Clause& clause, const Launch& launch) {
  if (clause.kind == Clause::Kind::require) {
    const std::vector<Slot>& inputs = clause.expression.inputs();
    return std::any_of(inputs.begin(), inputs.end(),
                       [](Slot input) { return input < slot::cluster; });
  }
  if (clause.target == slot::shared) return launch.shared.has_value();
  if (clause.kind == Clause::Kind::block) return launch.block.axes != 0;
  return clause.target >= slot::grid && clause.target < slot::grid + 3;
}

/// Refuses geometry that the caller had to give and didn't, or gave against the schema's.
[[gnu::noinline]] void check_launch(const Launch& launch, const Call& call) {
  if (!call.variant->declares_grid && launch.grid.axes == 0) {
    call.refuse_launch("its schema has no threads or grid, so the caller must give a grid");
  }
  const char* unless = call.kernel->overridable ? ", unless the call gives a grid too" : "";
  const auto check = [&](std::string_view name, const Dim3& wanted, Slot first) {
    const std::array<std::int64_t, 3> axes{wanted.x, wanted.y, wanted.z};
    if (wanted.axes != 0 && !std::equal(axes.begin(), axes.end(), call.axes(first).begin())) {
      call.refuse_launch("the {} can't be {}: its schema fixes it at {}{}", name,
                         schema::spell_axes(axes), schema::spell_axes(call.axes(first)), unless);
    }
  };
  check("block", launch.block, slot::block);
  check("grid", launch.grid, slot::grid);
  if (launch.shared && *launch.shared != call.values[slot::shared]) {
    call.refuse_launch("shared memory can't be {} bytes: its schema fixes it at {}{}",
                       *launch.shared, call.values[slot::shared], unless);
  }
}

[[noreturn, gnu::cold]] void refuse_threads(const Expression& threads, const Call& call) {
  call.refuse("threads can't be negative: {}", call.explain(threads));
}

/// How many blocks, in whole clusters, hold `threads` along the axis that `clause` is for.
std::int64_t blocks_for(std::int64_t threads, const Clause& clause, const Call& call) {
  const int axis = clause.target - slot::grid;
  const std::int64_t block = call.values[slot::block + axis];
  const std::int64_t cluster = call.values[slot::cluster + axis];
  if (threads < 0) refuse_threads(clause.expression, call);
  if (threads == 0) return 0;
  if (block < 1) return 1;  // The block is refused along with the other limits.
  const std::int64_t blocks = schema::ceil_div(threads, block);
  const bool round_up = cluster > 1 && cluster <= INT32_MAX && blocks <= INT32_MAX;
  return round_up ? schema::ceil_div(blocks, cluster) * cluster : blocks;
}

[[noreturn, gnu::cold]] void refuse_condition(const Expression& condition, const Call& call) {
  if (condition.source() == "0") {
    call.refuse(
        "its schema has require = [\"0\"], which refuses every call. A draft has that until its "
        "tensor maps are filled in: in the manifest that `kerndock new --from` writes, give each "
        "its element type, box and swizzle, and remove that line");
  }
  if (condition.inputs().empty()) call.refuse("requires {}", condition.source());
  call.refuse("requires {}, but {}", condition.source(), call.explain(condition.inputs()));
}

/// Works out computed scalars and geometry, up to the first condition that doesn't hold. Returns
/// that, or null.
const Clause* run_clauses(const Variant& variant, const Launch& launch, Call& call) {
  for (const Clause& clause : variant.clauses) {
    if (clause.kind == Clause::Kind::block && variant.tunable && launch.block.axes != 0) continue;
    if (call.is_overridden && is_overridden(clause, launch)) continue;
    const std::int64_t value = clause.expression.evaluate(call.values.data());
    if (clause.kind == Clause::Kind::cover) {
      call.values[clause.target] = blocks_for(value, clause, call);
    } else if (clause.target != slot::none) {
      call.values[clause.target] = value;
    } else if (value == 0) {
      return &clause;
    }
  }
  return nullptr;
}

[[noreturn, gnu::cold]] void refuse_range(const Parameter& parameter, const Call& call) {
  call.refuse("{}, which doesn't fit in {}", call.explain(parameter.slot),
              to_string(parameter.type));
}

/// Returns the `require` that the call breaks, or null.
[[gnu::always_inline]] inline const Clause* find_variant(const Launch& launch, Call& call) {
  const bool caller_chooses = says_anything(launch);
  call.is_overridden = launch.grid.axes != 0 && call.kernel->overridable;
  for (const Variant& variant : call.signature->variants) {
    std::memcpy(call.values.data(), variant.initial.data(), sizeof variant.initial);
    if (caller_chooses) take_launch(variant, launch, call);
    call.variant = &variant;
    const Clause* unmet = run_clauses(variant, launch, call);
    if (unmet == nullptr || unmet->kind != Clause::Kind::when) return unmet;
  }
  return nullptr;
}

[[gnu::always_inline]] inline void check_derived(const Call& call) {
  for (const std::uint16_t index : call.signature->derived) {
    const Parameter& parameter = call.signature->parameters[index];
    if (!parameter.range.holds(call.values[parameter.slot])) refuse_range(parameter, call);
    if (parameter.allowed) check_is_allowed(parameter, call);
  }
}

}  // namespace

void choose_variant(const Launch& launch, Call& call) {
  if (const Clause* unmet = find_variant(launch, call)) refuse_condition(unmet->expression, call);
  if (says_anything(launch) || !call.variant->declares_grid) check_launch(launch, call);
  check_derived(call);
}

bool takes_variant(std::size_t index, Call& call) {
  if (find_variant({}, call) != nullptr || call.variant->index != index) return false;
  check_derived(call);
  return true;
}

}  // namespace kerndock::bind
