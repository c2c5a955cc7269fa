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

}  // namespace

Arrangement::Arrangement(const KernelSchema& kernel, std::span<const Argument> arguments,
                         IfShort if_short)
    : places_(kernel.signatures.front().parameters.size(), nowhere) {
  const Signature& signature = kernel.signatures.front();
  std::size_t positional = 0;
  while (positional < arguments.size() && arguments[positional].name.empty()) ++positional;
  if (positional > schema::max_parameters) refuse_count(kernel, positional);
  place_named(kernel, arguments, positional);
  if (if_short == IfShort::omit) omit_last(signature, positional);

  // With nothing passed by position, what is left out is reported parameter by parameter.
  if (positional == 0) return;
  const bool with_inferable = positional != count_open(signature, false);
  if (with_inferable && positional != count_open(signature, true)) refuse_count(kernel, positional);
  std::uint16_t next = 0;
  for (const Parameter& parameter : signature.parameters) {
    if (is_open(parameter, with_inferable)) places_[parameter.index] = next++;
  }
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

void Arrangement::omit_last(const Signature& signature, std::size_t positional) {
  std::size_t open = count_open(signature, false);
  for (auto at = signature.parameters.rbegin();
       at != signature.parameters.rend() && open > positional; ++at) {
    if (!is_open(*at, false) || (at->role != Role::out && !at->optional)) continue;
    places_[at->index] = omitted;
    --open;
  }
}

/// Whether `parameter` takes one of the positional arguments.
bool Arrangement::is_open(const Parameter& parameter, bool with_inferable) const {
  return parameter.is_passed() && (with_inferable || !parameter.inferable) &&
         places_[parameter.index] == nowhere;
}

std::size_t Arrangement::count_open(const Signature& signature, bool with_inferable) const {
  return static_cast<std::size_t>(
      std::count_if(signature.parameters.begin(), signature.parameters.end(),
                    [&](const Parameter& some) { return is_open(some, with_inferable); }));
}

void Arrangement::refuse_count(const KernelSchema& kernel, std::size_t given) const {
  std::vector<std::string> required;
  std::vector<std::string> inferable;
  for (const Parameter& parameter : kernel.signatures.front().parameters) {
    if (!is_open(parameter, true)) continue;
    (parameter.inferable ? inferable : required).push_back(parameter.name);
  }
  std::string message = text("takes {}", counted(std::ssize(required), "positional argument"));
  if (!required.empty()) message += text(" ({})", join(required, ", "));
  if (!inferable.empty()) {
    message +=
        text(", or {} with {}", required.size() + inferable.size(), list_of(inferable, "and"));
  }
  message += text(", but got {}", given);
  if (given < required.size()) {
    const auto missing = std::span(required).subspan(given);
    message += text(": {} {} missing", list_of(missing, "and"), missing.size() > 1 ? "are" : "is");
  }
  refuse(kernel, "{}", message);
}

}  // namespace kerndock::bind
