#include "bind/bind_arguments.hpp"

#include <algorithm>
#include <cstring>
#include <variant>
#include <vector>

#include "bind/bind_extents.hpp"
#include "schema/number.hpp"

namespace kerndock::bind {
namespace {

using Kind = Argument::Kind;

bool is_buffer(const Argument& argument) { return argument.kind >= Kind::host; }

[[noreturn]] void refuse_name(std::string_view name, const Call& call) {
  const Signature& signature = *call.signature;
  if (signature.find(name) != nullptr) {
    call.refuse("{} is supplied by the runtime, so it can't be passed", name);
  }
  std::vector<std::string> names = signature.bare_extents();
  for (const Parameter& parameter : signature.parameters) {
    if (parameter.is_passed()) names.push_back(parameter.name);
  }
  call.refuse("it has no parameter or extent called '{}'{}", name, did_you_mean(name, names));
}

void place_named(std::span<const Argument> named, Call& call) {
  const Signature& signature = *call.signature;
  for (auto at = named.begin(); at != named.end(); ++at) {
    if (at->name.empty()) call.refuse("named values come last, but {} doesn't", (at - 1)->name);
    if (std::any_of(named.begin(), at, [&](const Argument& a) { return a.name == at->name; })) {
      call.refuse("{} is given twice", at->name);
    }
    const Parameter* parameter = signature.find(at->name);
    if (parameter != nullptr && parameter->is_passed()) {
      call.arranged[parameter->position[1]] = *at;
    } else if (!signature.is_inferable(signature.scope.find(at->name).value_or(slot::none))) {
      refuse_name(at->name, call);
    }
  }
}

/// Whether `parameter` takes one of the positional arguments.
bool is_open(const Parameter& parameter, bool with_inferable, const Call& call) {
  return parameter.is_passed() && (with_inferable || !parameter.inferable) &&
         call.arranged[parameter.position[1]].name.empty();
}

std::size_t count_open(bool with_inferable, const Call& call) {
  const std::vector<Parameter>& parameters = call.signature->parameters;
  return static_cast<std::size_t>(
      std::count_if(parameters.begin(), parameters.end(),
                    [&](const Parameter& p) { return is_open(p, with_inferable, call); }));
}

[[noreturn]] void refuse_count(std::size_t given, const Call& call) {
  std::vector<std::string> required;
  std::vector<std::string> inferable;
  for (const Parameter& parameter : call.signature->parameters) {
    if (!is_open(parameter, true, call)) continue;
    (parameter.inferable ? inferable : required).push_back(parameter.name);
  }
  std::string message = text("takes {}", counted(std::ssize(required), "positional argument"));
  if (!required.empty()) message += text(" ({})", join(required, ", "));
  if (!inferable.empty()) {
    message += text(", or {} with {}", count_open(true, call), list_of(inferable, "and"));
  }
  message += text(", but got {}", given);
  if (given < required.size()) {
    const auto missing = std::span(required).subspan(given);
    message += text(": {} {} missing", list_of(missing, "and"), missing.size() > 1 ? "are" : "is");
  }
  call.refuse("{}", message);
}

bool buffers_match(const Signature& signature, const Argument* arguments, std::size_t form) {
  return std::all_of(signature.parameters.begin(), signature.parameters.end(), [&](const auto& p) {
    if (p.type_name.empty() || !p.is_buffer() || !p.is_passed()) return true;
    const Argument& argument = arguments[p.position[form]];
    return !is_buffer(argument) || schema::group_size(argument.type, p.type) != 0;
  });
}

/// How many arguments have exactly their parameter's type. A buffer outweighs every scalar.
std::size_t closeness(const Signature& signature, const Argument* arguments, std::size_t form) {
  std::size_t score = 1;
  for (const Parameter& parameter : signature.parameters) {
    if (parameter.position[form] == Parameter::not_passed) continue;
    const Argument& argument = arguments[parameter.position[form]];
    if (argument.kind >= Kind::scalar && argument.type == parameter.type) {
      score += parameter.is_buffer() ? schema::max_parameters : 1;
    }
  }
  return score;
}

[[noreturn]] void refuse_types(const Argument* arguments, std::size_t form, const Call& call) {
  std::vector<std::string> given;
  for (const Parameter& parameter : call.signature->parameters) {
    if (parameter.type_name.empty() || !parameter.is_buffer() || !parameter.is_passed()) continue;
    const Argument& argument = arguments[parameter.position[form]];
    if (!is_buffer(argument)) continue;
    given.push_back(text("{} holds {}", parameter.name, to_string(argument.type)));
  }
  std::vector<std::string> offered;
  for (const Signature& signature : call.kernel->signatures) {
    std::vector<std::string> bindings;
    for (const auto& [name, type] : signature.scope.types()) {
      bindings.push_back(text("{} = {}", name, to_string(type)));
    }
    offered.push_back(join(bindings, " with "));
  }
  call.refuse("{}, but it takes {} for {} (wrong dtype)", list_of(given, "and"),
              call.kernel->parameter_list(), list_of(offered, "or"));
}

[[noreturn]] void refuse_scalar(std::string_view name, Type type, const Argument& argument,
                                const Call& call) {
  call.refuse("{} is {}, but must be a value of type {}", name, describe(argument),
              to_string(type));
}

/// Converts the lanes of `argument` to those of `type`.
void convert_lanes(std::string_view name, Type type, const Argument& argument, std::byte* target,
                   const Call& call) {
  const Element from = argument.type.element;
  const bool is_list = argument.kind == Kind::host && argument.contiguous && type.lanes > 1;
  if ((argument.kind != Kind::scalar && !is_list) || from == Element::bytes ||
      argument.count * argument.type.lanes != type.lanes) {
    refuse_scalar(name, type, argument, call);
  }
  const auto* source = static_cast<const std::byte*>(argument.data);
  for (int lane = 0; lane < type.lanes; ++lane) {
    const schema::Number number = schema::load_number(from, source);
    if (from == Element::character && schema::same_element(from, type.element)) {
      *target = *source;
    } else if (!schema::store_number(number, type.element, target)) {
      call.refuse("{} = {}, which doesn't fit in {}", name, schema::spell_number(number, from),
                  to_string(type));
    }
    source += argument.type.size / argument.type.lanes;
    target += type.size / type.lanes;
  }
}

/// A short cut for an `int`, or a `size_t` that isn't vast.
bool load_usual_integer(const Argument& argument, std::int64_t& value) {
  if (argument.kind != Kind::scalar) return false;
  if (argument.type == type_of<std::int32_t>) {
    std::int32_t narrow = 0;
    std::memcpy(&narrow, argument.data, sizeof narrow);
    value = narrow;
    return true;
  }
  if (argument.type != type_of<std::uint64_t> && argument.type != type_of<std::int64_t>) {
    return false;
  }
  std::memcpy(&value, argument.data, sizeof value);
  return value >= 0;
}

/// The value of an integer as its slot holds it. A u64 keeps its bits.
std::int64_t to_slot(std::string_view name, Type type, const Argument& argument, bool in_formula,
                     const Call& call) {
  std::array<std::byte, 8> converted{};
  const bool as_given = argument.kind == Kind::scalar && argument.type == type;
  if (!as_given) convert_lanes(name, type, argument, converted.data(), call);
  const schema::Number number =
      schema::load_number(type.element, as_given ? argument.data : converted.data());
  if (const auto* value = std::get_if<std::int64_t>(&number)) return *value;
  const std::uint64_t big = std::get<std::uint64_t>(number);
  if (in_formula) call.refuse("{} = {}, which is too large to be a size", name, big);
  return static_cast<std::int64_t>(big);
}

[[noreturn]] void refuse_missing(const Parameter& parameter, const Call& call) {
  call.refuse("{} is missing ({})", parameter.name, parameter.spelling);
}

void check_buffer(const Parameter& parameter, const Argument& argument, Absent may_be_absent,
                  Call& call) {
  const std::string& name = parameter.name;
  if (argument.kind == Kind::null && parameter.optional) return;
  if (argument.kind != Kind::device || parameter.zeroed) call.needs_preparing = true;

  if (argument.kind == Kind::absent) {
    if (parameter.role == Role::scratch) return;
    const Absent needed = parameter.role == Role::out ? Absent::outputs : Absent::any_buffer;
    if (may_be_absent < needed) refuse_missing(parameter, call);
    if (!parameter.dimensions.empty()) return;
    call.refuse("{} must be given, since its size is not in the schema", name);
  }
  if (!is_buffer(argument)) {
    call.refuse("{} is {}, but must be a buffer ({})", name, describe(argument),
                parameter.spelling);
  }
  if (schema::group_size(argument.type, parameter.type) == 0) {
    call.refuse("{} holds {}, but must hold {} (wrong dtype)", name, to_string(argument.type),
                to_string(parameter.type));
  }
  if (parameter.is_written() && !argument.writable) {
    call.refuse("{} is read-only (const, immutable or a temporary), but the kernel writes it ({})",
                name, parameter.spelling);
  }
  check_alignment(parameter, argument, parameter.alignment, call);
}

}  // namespace

void arrange_arguments(std::span<const Argument> arguments, Call& call) {
  const auto first_named = std::find_if(arguments.begin(), arguments.end(),
                                        [](const Argument& a) { return !a.name.empty(); });
  const auto positional = static_cast<std::size_t>(first_named - arguments.begin());
  std::fill_n(call.arranged.begin(), call.signature->arity[1], Argument{});
  place_named(arguments.subspan(positional), call);

  // With nothing passed by position, what is left out is reported parameter by parameter.
  if (positional == 0) return;
  const bool with_inferable = positional != count_open(false, call);
  if (positional != count_open(with_inferable, call)) refuse_count(positional, call);
  const Argument* next = arguments.data();
  for (const Parameter& parameter : call.signature->parameters) {
    if (is_open(parameter, with_inferable, call)) call.arranged[parameter.position[1]] = *next++;
  }
}

const Signature& choose_signature(const Argument* arguments, std::size_t form, const Call& call) {
  const Signature* best = nullptr;
  std::size_t best_score = 0;
  for (const Signature& signature : call.kernel->signatures) {
    if (!buffers_match(signature, arguments, form)) continue;
    if (const std::size_t score = closeness(signature, arguments, form); score > best_score) {
      best = &signature;
      best_score = score;
    }
  }
  if (best == nullptr) refuse_types(arguments, form, call);
  return *best;
}

void take_named_extents(std::span<const Argument> arguments, Call& call) {
  for (const Argument& argument : arguments) {
    if (argument.name.empty() || call.signature->find(argument.name) != nullptr) continue;
    const Slot slot = call.signature->scope.find(argument.name).value();
    call.values[slot] = to_slot(argument.name, type_of<std::int64_t>, argument, true, call);
    call.origins[slot] = origin::given;
  }
}

void take_integer(const Parameter& parameter, const Argument& argument, Call& call) {
  if (argument.kind == Kind::absent) {
    if (parameter.inferable) return;
    refuse_missing(parameter, call);
  }
  std::int64_t& value = call.values[parameter.slot];
  if (!load_usual_integer(argument, value) || !parameter.range.holds(value)) {
    value = to_slot(parameter.name, parameter.type, argument, parameter.in_formula, call);
  }
  call.origins[parameter.slot] = origin::given;
  call.pointers[parameter.index] = &value;
}

const void* convert_scalar(const Parameter& parameter, const Argument& argument, Call& call) {
  if (argument.kind == Kind::absent) refuse_missing(parameter, call);
  const std::uint32_t group = schema::group_size(argument.type, parameter.type);
  const bool is_list = argument.kind == Kind::host && argument.contiguous &&
                       (group > 1 || parameter.type.element == Element::bytes);
  if ((argument.kind == Kind::scalar || is_list) && group != 0 && argument.count == group) {
    return argument.data;
  }
  if (parameter.type.element == Element::bytes) {
    refuse_scalar(parameter.name, parameter.type, argument, call);
  }
  std::byte* cell = call.cells[parameter.index].bytes.data();
  convert_lanes(parameter.name, parameter.type, argument, cell, call);
  return cell;
}

void take_buffers(const Argument* arguments, std::size_t form, Absent may_be_absent, Call& call) {
  static constexpr Argument absent{};
  for (const std::uint16_t index : call.signature->buffers) {
    const Parameter& parameter = call.signature->parameters[index];
    const Argument& argument = parameter.is_passed() ? arguments[parameter.position[form]] : absent;
    check_buffer(parameter, argument, may_be_absent, call);
    call.bound[index] = {&argument, argument.data, unsettled};
    call.pointers[index] = &call.bound[index].data;
  }
}

void check_alignment(const Parameter& parameter, const Argument& argument, std::uint32_t alignment,
                     const Call& call) {
  const auto excess = reinterpret_cast<std::uintptr_t>(argument.data) % alignment;
  if (argument.kind == Kind::device && excess != 0 && argument.count != 0) {
    call.refuse("{} must be aligned to {} bytes, but its address is {} past such a boundary",
                parameter.name, alignment, excess);
  }
}

}  // namespace kerndock::bind
