#include "callee.hpp"

#include <algorithm>
#include <utility>

#include "convert.hpp"
#include "ending.hpp"

namespace kerndock::python {
namespace {

/// All that could tell a scalar from a buffer, where a count of arguments leaves that open.
char look_of(const Argument& argument) {
  constexpr std::int64_t past_any_vector = 5;
  if (argument.kind != Argument::Kind::host) return static_cast<char>(argument.kind);
  if (argument.layout != nullptr && argument.layout->shape().size() == 0) {
    return static_cast<char>('a' + argument.type.lanes);
  }
  return static_cast<char>('0' + std::min(argument.count * argument.type.lanes, past_any_vector));
}

}  // namespace

std::shared_ptr<Callee> Callee::make(const Kernel& kernel, std::uint64_t generation) {
  return {without_gil([&] { return std::make_unique<Callee>(kernel, generation); }).release(),
          [](Callee* ended) {
            ended->source.reset();
            end_when_safe(ended);
          }};
}

Callee::Callee(Kernel found, std::uint64_t read_in)
    : kernel(std::move(found)), generation(read_in) {
  const KernelInfo info = kernel.info();
  name = info.name;
  for (const auto& binding : info.overloads.front().types) types_.push_back(binding.first);
  for (const std::string& extent : info.extents) places_.push_back({extent});
  for (const ParameterInfo& parameter : info.parameters) add(parameter);
}

void Callee::add(const ParameterInfo& parameter) {
  const auto has = [&](auto is) {
    return std::any_of(parameter.types.begin(), parameter.types.end(), is);
  };
  Place& place = places_.emplace_back(Place{parameter.name, parameter.role, has(is_integral)});
  if (parameter.choices.has_value()) place.choices = std::make_shared<Meta>(parameter.choices);
  if (!is_passed(parameter.role)) return;
  if (parameter.role == Role::out) outs.push_back(parameter.name);
  const bool has_default = parameter.default_value.has_value();
  if (!parameter.inferable && !has_default) ++required_;
  if (parameter.role != Role::scalar) ++buffers_;
  if (parameter.role != Role::scalar ||
      has([](Type type) { return type.lanes > 1 || type.element == Element::bytes; })) {
    ++arrays_;
    has_default_arrays_ |= has_default;
  }
}

void Callee::refuse_argument(std::span<const Argument> arguments, std::size_t index,
                             const std::string& message) const {
  refuse(name + ": " + places_of(arguments)->at(index).name + ": " + message);
}

std::size_t Callee::count_buffers(std::span<const Argument> arguments) const {
  const auto places = places_of(arguments);
  return std::count_if(places->begin(), places->end(),
                       [](const Place& place) { return place.role != Role::scalar; });
}

bool Callee::has_name(std::string_view some) const {
  return std::any_of(places_.begin(), places_.end(),
                     [&](const Place& place) { return place.name == some; });
}

Place Callee::place_of(std::string_view some) const {
  const auto found = std::find_if(places_.begin(), places_.end(),
                                  [&](const Place& place) { return place.name == some; });
  return found != places_.end() ? *found : Place{std::string(some)};
}

std::shared_ptr<const std::vector<Place>> Callee::places_of(
    std::span<const Argument> arguments) const {
  std::string looks;
  for (const Argument& argument : arguments) {
    if (argument.name.empty()) looks += look_of(argument);
  }
  const auto fits = [](const Argument& argument, const Place& place) {
    return argument.name.empty() || argument.name == place.name;
  };
  for (const auto& [its_looks, places] : forms_) {
    if (its_looks == looks &&
        std::equal(arguments.begin(), arguments.end(), places->begin(), places->end(), fits)) {
      return places;
    }
  }
  auto places = std::make_shared<std::vector<Place>>();
  for (const std::string& some : without_gil([&] { return kernel.names_of(arguments); })) {
    places->push_back(place_of(some));
  }
  if (forms_.size() == most_forms) forms_.clear();
  forms_.push_back({std::move(looks), places});
  return places;
}

}  // namespace kerndock::python
