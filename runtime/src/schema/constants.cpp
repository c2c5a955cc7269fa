#include "schema/constants.hpp"

#include "schema/geometry.hpp"

namespace kerndock {
namespace schema {

NamedIntegers defaults_of(std::span<const Constant> constants) {
  NamedIntegers defaults;
  for (const Constant& each : constants) defaults.emplace_back(each.name, each.values.front());
  return defaults;
}

std::string spell(const NamedIntegers& values) {
  std::vector<std::string> parts;
  for (const auto& [name, value] : values) parts.push_back(text("{} = {}", name, value));
  return join(parts, ", ");
}

}  // namespace schema

std::string to_string(const Configuration& configuration) {
  const auto& [constants, block] = configuration;
  if (block.axes == 0) return constants.empty() ? "the schema's block" : schema::spell(constants);
  return text("{}{}block = {}", schema::spell(constants), constants.empty() ? "" : ", ",
              schema::spell_axes(std::array{block.x, block.y, block.z}));
}

}  // namespace kerndock
