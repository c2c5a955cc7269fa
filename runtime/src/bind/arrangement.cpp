#include "bind/arrangement.hpp"

#include <algorithm>
#include <string>
#include <vector>

namespace kerndock::bind {
namespace {

[[noreturn]] void refuse_name(const KernelSchema& kernel, const Argument& argument) {
  const Signature& signature = kernel.signatures.front();
  const std::string_view name = argument.name;
  if (signature.find(name) != nullptr) {
    refuse(kernel, "{} is supplied by the runtime, so it can't be passed", name);
  }
  if (is_identifier(name) && schema::find_binding(name, signature.scope.types()) != nullptr) {
    refuse(kernel, "{} is {}, but must be a type", name, describe(argument));
  }
  std::vector<std::string> names = signature.bare_extents();
  for (const Parameter& parameter : signature.parameters) {
    if (parameter.is_passed()) names.push_back(parameter.name);
  }
  if (argument.kind == Kind::type) names.clear();
  for (const schema::TypeBinding& type : signature.scope.types()) names.push_back(type.name);
  refuse(kernel, "it has no {} called '{}'{}",
         argument.kind == Kind::type ? "type" : "parameter or extent", name,
         did_you_mean(name, names));
}

bool chooses_a_type(const Signature& signature, const Argument& argument) {
  const schema::TypeBindings& types = signature.scope.types();
  return argument.kind == Kind::type &&
         std::any_of(types.begin(), types.end(),
                     [&](const schema::TypeBinding& type) { return type.name == argument.name; });
}

/// Whether a number isn't in a buffer's place, an array in a number's, or a constant in an
/// output's.
bool may_be_for(const Argument& argument, const Parameter& parameter) {
  if (parameter.is_buffer()) {
    return argument.is_buffer() ? argument.writable || !parameter.is_written()
                                : argument.kind != Kind::scalar;
  }
  if (argument.kind != Kind::host) return argument.kind != Kind::device;
  if (parameter.type.element == Element::bytes) return true;
  const bool is_0d = argument.layout != nullptr && argument.layout->shape().size() == 0;
  return parameter.type.lanes == 1 ? is_0d
                                   : argument.count * argument.type.lanes == parameter.type.lanes;
}

}  // namespace

Arrangement::Arrangement(const KernelSchema& kernel, std::span<const Argument> arguments,
                         IfShort if_short, std::uint32_t vintage)
    : places_(kernel.signatures.front().parameters.size(), nowhere), vintage_(vintage) {
  const Signature& signature = kernel.signatures.front();
  std::size_t positional = 0;
  while (positional < arguments.size() && arguments[positional].name.empty()) ++positional;
  if (positional > schema::max_parameters) refuse_count(kernel, positional);
  place_named(kernel, arguments, positional);
  std::optional<Arrangement> first = read_as(signature, positional, Defaults::all, if_short);
  if (first && !first->omits_any()) {
    *this = std::move(*first);
    return;
  }
  // A count that is short may be so for want of an output, or of the scalars that have defaults.
  for (const Defaults defaults : {Defaults::as_before, Defaults::none}) {
    std::optional<Arrangement> next = read_as(signature, positional, defaults, if_short);
    if (!next || (first && !next->kinds_agree(signature, arguments))) continue;
    if (first && first->kinds_agree(signature, arguments)) {
      first->check_is_not_also(*next, kernel, arguments);
    } else {
      first = std::move(next);
    }
  }
  if (!first) {
    if (if_short == IfShort::omit) omit_last(signature, positional, {Defaults::as_before});
    refuse_count(kernel, positional);
  }
  *this = std::move(*first);
}

std::optional<Arrangement> Arrangement::read_as(const Signature& signature, std::size_t positional,
                                                Defaults defaults, IfShort if_short) const {
  Arrangement reading = *this;
  if (if_short == IfShort::omit) reading.omit_last(signature, positional, {defaults});
  // With nothing passed by position, what is left out is reported parameter by parameter.
  const bool fits = positional == 0 ||
                    reading.place_in_order(signature, positional, {defaults, false}) ||
                    reading.place_in_order(signature, positional, {defaults, true});
  return fits ? std::optional(std::move(reading)) : std::nullopt;
}

/// Refuses an array that is a vector's lanes by this reading, and an output by the other.
void Arrangement::check_is_not_also(const Arrangement& other, const KernelSchema& kernel,
                                    std::span<const Argument> arguments) const {
  const std::vector<Parameter>& parameters = kernel.signatures.front().parameters;
  for (const Parameter& scalar : parameters) {
    const std::uint16_t place = place_of(scalar);
    if (scalar.is_buffer() || scalar.type.lanes == 1 || place == nowhere ||
        !arguments[place].writable) {
      continue;
    }
    for (const Parameter& buffer : parameters) {
      if (!buffer.is_written() || other.place_of(buffer) != place) continue;
      refuse(kernel, "argument {} could be {} or {}; pass it by name", place + 1, buffer.name,
             scalar.name);
    }
  }
}

/// Returns false, and places nothing, if the count is wrong.
bool Arrangement::place_in_order(const Signature& signature, std::size_t positional, Given given) {
  if (positional != count_open(signature, given)) return false;
  std::uint16_t next = 0;
  for (const Parameter& parameter : signature.parameters) {
    if (is_open(parameter, given)) places_[parameter.index] = next++;
  }
  return true;
}

void Arrangement::place_named(const KernelSchema& kernel, std::span<const Argument> arguments,
                              std::size_t first) {
  const Signature& signature = kernel.signatures.front();
  for (std::size_t place = first; place < arguments.size(); ++place) {
    const Argument& argument = arguments[place];
    if (argument.name.empty()) {
      refuse(kernel, "named values come last, but {} doesn't", arguments[place - 1].name);
    }
    for (const Argument& earlier : arguments.subspan(first, place - first)) {
      if (earlier.name == argument.name) refuse(kernel, "{} is given twice", argument.name);
    }
    if (chooses_a_type(signature, argument)) continue;
    const Parameter* parameter = signature.find(argument.name);
    if (parameter != nullptr && parameter->is_passed()) {
      places_[parameter->index] = static_cast<std::uint16_t>(place);
    } else if (!signature.is_inferable(signature.scope.find(argument.name).value_or(slot::none))) {
      refuse_name(kernel, argument);
    }
  }
}

void Arrangement::omit_last(const Signature& signature, std::size_t positional, Given given) {
  std::size_t open = count_open(signature, given);
  for (auto at = signature.parameters.rbegin();
       at != signature.parameters.rend() && open > positional; ++at) {
    if (!is_open(*at, given) || (at->role != Role::out && !at->optional)) continue;
    places_[at->index] = omitted;
    --open;
  }
}

bool Arrangement::omits_any() const { return std::ranges::count(places_, omitted) != 0; }

bool Arrangement::kinds_agree(const Signature& signature,
                              std::span<const Argument> arguments) const {
  return std::ranges::all_of(signature.parameters, [&](const Parameter& parameter) {
    return place_of(parameter) == nowhere || may_be_for(arguments[place_of(parameter)], parameter);
  });
}

/// Whether `parameter` takes one of the positional arguments.
bool Arrangement::is_open(const Parameter& parameter, Given given) const {
  const schema::Position position = parameter.position_for(vintage_);
  const bool is_left_out =
      given.defaults == Defaults::none
          ? !parameter.default_value.empty()
          : given.defaults == Defaults::as_before && position == schema::Position::with_defaults;
  const bool has_position = position != schema::Position::never && !is_left_out;
  return parameter.is_passed() && has_position && (given.inferable || !parameter.inferable) &&
         places_[parameter.index] == nowhere;
}

std::size_t Arrangement::count_open(const Signature& signature, Given given) const {
  return static_cast<std::size_t>(std::ranges::count_if(
      signature.parameters, [&](const Parameter& some) { return is_open(some, given); }));
}

void Arrangement::refuse_count(const KernelSchema& kernel, std::size_t given) const {
  std::vector<std::string> required;
  std::vector<std::string> defaulted;
  std::vector<std::string> inferable;
  std::vector<std::string> named;
  for (const Parameter& parameter : kernel.signatures.front().parameters) {
    if (parameter.position_for(vintage_) == schema::Position::never) {
      named.push_back(parameter.name);
    }
    if (!is_open(parameter, {Defaults::all, true})) continue;
    const bool has_default = parameter.position_for(vintage_) == schema::Position::with_defaults;
    (parameter.inferable ? inferable
     : has_default       ? defaulted
                         : required)
        .push_back(parameter.name);
  }
  std::string message = text("takes {}", counted(std::ssize(required), "positional argument"));
  if (!required.empty()) message += text(" ({})", join(required, ", "));
  std::size_t count = required.size();
  for (const std::vector<std::string>* more : {&defaulted, &inferable}) {
    if (more->empty()) continue;
    const char* too = count != required.size() ? " too" : "";
    message += text(", or {} with {}{}", count += more->size(), list_of(*more, "and"), too);
  }
  message += text(", but got {}", given);
  if (given < required.size()) {
    const auto missing = std::span(required).subspan(given);
    message += text(": {} {} missing", list_of(missing, "and"), missing.size() > 1 ? "are" : "is");
  }
  if (!named.empty()) {
    message += text("; pass {} by name, since a reload added that", list_of(named, "and"));
  }
  refuse(kernel, "{}", message);
}

void name_by_position(const KernelSchema& kernel, std::span<Argument> arguments,
                      std::uint32_t vintage) {
  const Arrangement arrangement(kernel, arguments, Arrangement::IfShort::refuse, vintage);
  for (const Parameter& parameter : kernel.signatures.front().parameters) {
    const std::uint16_t place = arrangement.place_of(parameter);
    if (place != Arrangement::nowhere) arguments[place].name = parameter.name;
  }
}

}  // namespace kerndock::bind
