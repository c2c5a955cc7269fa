#include "schema/schema.hpp"

#include "base/text.hpp"

namespace kerndock::schema {

const Parameter* Signature::find(std::string_view name) const {
  for (const Parameter& parameter : parameters) {
    if (parameter.name == name) return &parameter;
  }
  return nullptr;
}

const Parameter* Signature::owner_of(Slot slot) const {
  for (const Parameter& parameter : parameters) {
    if (parameter.slot == slot || parameter.presence == slot) return &parameter;
  }
  return nullptr;
}

std::vector<std::string> Signature::bare_extents() const {
  std::vector<std::string> names;
  for (Slot slot = slot::first_name; slot < scope.size(); ++slot) {
    if (owner_of(slot) == nullptr) names.emplace_back(scope.name(slot));
  }
  return names;
}

std::string Signature::name_of(const Formal& formal) const {
  std::vector<std::string> names;
  for (const Formal::Member& member : formal.members) {
    if (member.parameter) names.push_back(parameters[*member.parameter].name);
  }
  if (!formal.is_struct) return names.front();
  if (names.empty()) return "the struct with no members";
  return "the struct of " +
         (names.size() > 3 ? text("{} to {}", names.front(), names.back()) : list_of(names, "and"));
}

const Signature* KernelSchema::signature_with(std::string_view function) const {
  for (const Signature& signature : signatures) {
    if (std::ranges::count(signature.variants, function, &Variant::symbol) != 0) return &signature;
  }
  return nullptr;
}

std::string KernelSchema::parameter_list() const {
  std::vector<std::string> spellings;
  for (const Parameter& parameter : signatures.front().parameters) {
    spellings.push_back(parameter.spelling);
  }
  return "(" + join(spellings, ", ") + ")";
}

}  // namespace kerndock::schema
