#include "callee.hpp"

#include <algorithm>
#include <utility>

#include "convert.hpp"
#include "ending.hpp"

namespace kerndock::python {

bool is_integral(Type type) {
  switch (type.element) {
    case Element::f8e4m3:
    case Element::f8e5m2:
    case Element::f16:
    case Element::bf16:
    case Element::f32:
    case Element::f64:
    case Element::c64:
    case Element::c128: return false;
    default: return true;
  }
}

std::shared_ptr<const Callee> Callee::make(const Kernel& kernel, nb::handle origin) {
  const std::shared_ptr<Callee> made(
      without_gil([&] { return std::make_unique<Callee>(kernel); }).release(), [](Callee* ended) {
        ended->source.reset();
        end_when_safe(ended);
      });
  made->source = origin.attr("source_of")(to_str(made->name));
  return made;
}

Callee::Callee(Kernel found) : kernel(std::move(found)), name(kernel.name()) {
  const std::vector<OverloadInfo> overloads = kernel.overloads();
  for (const auto& binding : overloads.front().types) types_.push_back(binding.first);
  for (const std::string& extent : kernel.extents()) places_.push_back({extent});
  for (const ParameterInfo& parameter : kernel.parameters()) {
    const auto has = [&](auto is) {
      return std::any_of(parameter.types.begin(), parameter.types.end(), is);
    };
    places_.push_back({parameter.name, parameter.role, has(is_integral)});
    if (!is_passed(parameter.role)) continue;
    if (!parameter.inferable) ++required;
    if (parameter.role != Role::scalar ||
        has([](Type type) { return type.lanes > 1 || type.element == Element::bytes; })) {
      ++arrays;
    }
  }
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
  const auto positional = static_cast<std::size_t>(std::count_if(
      arguments.begin(), arguments.end(), [](const Argument& some) { return some.name.empty(); }));
  const auto fits = [](const Argument& argument, const Place& place) {
    return argument.name.empty() || argument.name == place.name;
  };
  for (const auto& [count, places] : forms_) {
    if (count == positional &&
        std::equal(arguments.begin(), arguments.end(), places->begin(), places->end(), fits)) {
      return places;
    }
  }
  auto places = std::make_shared<std::vector<Place>>();
  for (const std::string& some : without_gil([&] { return kernel.names_of(arguments); })) {
    places->push_back(place_of(some));
  }
  if (forms_.size() == most_forms) forms_.clear();
  forms_.push_back({positional, places});
  return places;
}

}  // namespace kerndock::python
