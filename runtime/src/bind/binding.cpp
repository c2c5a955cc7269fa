#include "bind/binding.hpp"

#include <algorithm>
#include <utility>

#include "bind/descriptor_limits.hpp"
#include "bind/extents.hpp"
#include "bind/overlap.hpp"
#include "bind/overload.hpp"
#include "bind/sizes.hpp"
#include "bind/variant.hpp"

namespace kerndock::bind {
namespace {

[[noreturn]] void refuse_missing(const Parameter& parameter, const Call& call) {
  call.refuse("{} is missing ({})", parameter.name, parameter.spelling);
}

void check_may_be_absent(const Parameter& buffer, Absent may_be_absent, const Call& call) {
  if (!buffer.is_passed()) return;
  const Absent needed = buffer.role == Role::out ? Absent::outputs : Absent::any_buffer;
  if (may_be_absent < needed) refuse_missing(buffer, call);
  if (buffer.dimensions.empty()) {
    call.refuse("{} must be given, since its size is not in the schema", buffer.name);
  }
}

void check_is_its_kind(const Parameter& buffer, const Argument& argument, const Call& call) {
  const std::string& name = buffer.name;
  if (!argument.is_buffer()) {
    call.refuse("{} is {}, but must be a buffer ({})", name, describe(argument), buffer.spelling);
  }
  if (schema::group_size(argument.type, buffer.type) == 0) {
    call.refuse("{} holds {}, but must hold {} (wrong dtype)", name, to_string(argument.type),
                to_string(buffer.type));
  }
  if (buffer.is_written() && !argument.writable) {
    call.refuse("{} is read-only (const, immutable or a temporary), but the kernel writes it ({})",
                name, buffer.spelling);
  }
}

bool have_same_extents(const Parameter& a, const Parameter& b) {
  const auto spelling = [](const Dimension& dimension) {
    return std::pair(dimension.extent.source(), dimension.stride ? dimension.stride->source() : "");
  };
  return a.type.size == b.type.size && !a.has_descriptor() && !b.has_descriptor() &&
         std::ranges::equal(a.dimensions, b.dimensions, {}, spelling, spelling);
}

}  // namespace

Binding::Binding(const KernelSchema& kernel, std::span<const Argument> arguments,
                 const Settings& settings)
    : form_(arguments),
      arrangement_(kernel, arguments),
      call_(kernel,
            settings.signature != nullptr ? *settings.signature
                                          : choose_overload(kernel, arguments, arrangement_),
            settings.sms),
      own_signature_(call_.signature) {
  add_scalars(arguments);
  if (!settings.checks_limits) limited_.clear();
  // Where a scalar and a buffer have changed places, the scalar's is the plainer complaint.
  take_scalars(arguments.data());
  add_buffers(arguments, settings.may_be_absent);
  for (std::size_t i = 1; i < views_.size(); ++i) {
    views_[i].is_like_last = have_same_extents(*views_[i - 1].parameter, *views_[i].parameter);
  }
  for (Slot slot = slot::first_name; slot < call_.signature->scope.size(); ++slot) {
    if (call_.signature->is_inferable(slot) && call_.origins[slot] == origin::unknown) {
      unknown_.push_back(slot);
    }
  }
}

void Binding::add_scalars(std::span<const Argument> arguments) {
  const Signature& signature = *call_.signature;
  const auto add = [&](std::size_t place, Slot slot, std::uint32_t word, ScalarTarget target) {
    scalars_.push_back({static_cast<std::uint16_t>(place), slot != slot::none, word, target});
    if (slot != slot::none) call_.origins[slot] = origin::given;
  };
  for (const Parameter& parameter : signature.parameters) {
    if (parameter.role != Role::scalar) continue;
    const std::uint16_t place = arrangement_.place_of(parameter);
    const ScalarTarget target{parameter.type, parameter.range, parameter.in_formula,
                              parameter.name};
    const bool is_given = place != Arrangement::nowhere && arguments[place].kind != Kind::absent;
    if (is_given) {
      add(place, parameter.slot, parameter.word, target);
    } else if (!parameter.default_value.empty()) {
      // It is taken once, since every call of this form leaves it out.
      add(place, parameter.slot, parameter.word, target);
      take_scalar(scalars_.back(),
                  Argument::scalar(parameter.type, parameter.default_value.data()));
      scalars_.pop_back();
    } else if (!parameter.inferable) {
      refuse_missing(parameter, call_);
    }
    if (parameter.allowed && is_given) limited_.push_back(&parameter);
  }
  for (std::size_t place = 0; place < arguments.size(); ++place) {
    const std::string_view name = arguments[place].name;
    const Slot slot = signature.scope.find(name).value_or(slot::none);
    if (!signature.is_inferable(slot) || signature.find(name) != nullptr) continue;
    add(place, slot, slot, {type_of<std::int64_t>, {}, true, signature.scope.name(slot)});
  }
}

void Binding::add_buffers(std::span<const Argument> arguments, Absent may_be_absent) {
  for (const std::uint16_t index : call_.signature->buffers) {
    const Parameter& parameter = call_.signature->parameters[index];
    const std::uint16_t place = arrangement_.place_of(parameter);
    const Argument argument = place != Arrangement::nowhere ? arguments[place] : Argument{};
    call_.bound[index].kind = argument.kind;
    if (parameter.optional) {
      call_.values[parameter.presence] = argument.kind != Kind::null ? 1 : 0;
      call_.origins[parameter.presence] = origin::given;
      if (argument.kind == Kind::null) continue;
    }
    if (argument.kind == Kind::absent) {
      check_may_be_absent(parameter, may_be_absent, call_);
      views_.emplace_back(parameter, argument);
      continue;
    }
    check_is_its_kind(parameter, argument, call_);
    const View& view = views_.emplace_back(parameter, argument);
    const auto rank = static_cast<std::uint8_t>(view.flat ? 0 : Form::rank_of(argument));
    buffers_.push_back({place, index, static_cast<std::uint16_t>(views_.size() - 1), rank,
                        parameter.is_written(), parameter.alignment - 1});
    sizes_.resize(sizes_.size() + 1 + 2 * std::size_t{rank});
  }
}

inline bool Binding::take_launch(const Launch& launch) {
  if (!says_anything(launch) && !says_anything(launch_)) [[likely]] {
    return false;
  }
  const Launch last = std::exchange(launch_, launch);
  return last.grid != launch.grid || last.block != launch.block || last.shared != launch.shared;
}

[[gnu::always_inline]] inline bool Binding::take_scalars(const Argument* arguments) {
  bool differs = false;
  for (const Scalar& scalar : scalars_) differs |= take_scalar(scalar, arguments[scalar.place]);
  return differs;
}

[[gnu::always_inline]] inline bool Binding::take_buffers(const Argument* arguments) {
  std::int64_t differences = 0;
  std::int64_t* last = sizes_.data();
  const auto take_size = [&](std::int64_t size) {
    differences |= std::exchange(*last++, size) ^ size;
  };
  for (const Buffer& buffer : buffers_) {
    const Argument& argument = arguments[buffer.place];
    if ((reinterpret_cast<std::uintptr_t>(argument.data) & buffer.misaligned) != 0) [[unlikely]] {
      check_alignment(call_.signature->parameters[buffer.parameter], argument,
                      buffer.misaligned + 1, call_);
    }
    call_.bound[buffer.parameter].data = argument.data;
    take_size(argument.count);
    for (std::size_t axis = 0; axis < buffer.rank; ++axis) {
      take_size(argument.layout->shape()[axis]);
      take_size(argument.layout->strides()[axis]);
    }
  }
  return differences != 0;
}

[[gnu::always_inline]] inline void Binding::look_at_buffers(const Argument* arguments) {
  call_.signature = own_signature_;
  for (const Slot slot : unknown_) call_.origins[slot] = origin::unknown;
  for (const Buffer& buffer : buffers_) views_[buffer.view].look_at(arguments[buffer.place], call_);
  infer_extents(views_, unknown_.size(), call_);
}

void Binding::infer(std::span<const Argument> arguments) try {
  has_sizes_ = false;
  take_scalars(arguments.data());
  look_at_buffers(arguments.data());
} catch (const Expression::Undefined& undefined) {
  call_.refuse_undefined(undefined);
}

[[gnu::noinline]] void Binding::work_out_sizes(const Launch& launch, const Argument* arguments) {
  try {
    look_at_buffers(arguments);
    choose_variant(launch, call_);
    check_extents(views_, call_);
    if (!call_.signature->descriptors.empty()) check_descriptors(call_);
  } catch (const Expression::Undefined& undefined) {
    call_.refuse_undefined(undefined);
  }
}

[[gnu::hot]] bool Binding::bind(const Launch& launch, std::span<const Argument> arguments) {
  bool is_new = !std::exchange(has_sizes_, false);
  is_new |= take_launch(launch);
  is_new |= take_scalars(arguments.data());
  for (const Parameter* scalar : limited_) check_is_allowed(*scalar, call_);
  is_new |= take_buffers(arguments.data());
  if (is_new) work_out_sizes(launch, arguments.data());
  check_overlap(call_);
  has_sizes_ = true;
  return is_new;
}

bool Binding::refit(const Signature& configured) { return bind::refit(call_, configured, before_); }

void check_alignment(const Parameter& parameter, const Argument& argument, std::uint32_t alignment,
                     const Call& call) {
  const auto excess = reinterpret_cast<std::uintptr_t>(argument.data) % alignment;
  if (argument.kind == Kind::device && excess != 0 && argument.count != 0) {
    call.refuse("{} must be aligned to {} bytes, but its address is {} past such a boundary",
                parameter.name, alignment, excess);
  }
}

Call bind_call(const KernelSchema& kernel, const Launch& launch,
               std::span<const Argument> arguments, const Settings& settings) {
  Binding binding(kernel, arguments, settings);
  binding.bind(launch, arguments);
  return std::move(binding.call());
}

}  // namespace kerndock::bind
