#include "tools/check/wire.hpp"

#include "base/wire.hpp"

namespace kerndock::tools {

auto fields(wire::Is<Fault> auto& it) {
  return std::tie(it.kind, it.message, it.buffer, it.index, it.values);
}

namespace check {

auto fields(wire::Is<Comparison> auto& it) {
  return std::tie(it.gradient, it.fault, it.obstacle, it.is_coarse);
}

auto fields(wire::Is<Outcome> auto& it) {
  return std::tie(it.fault, it.declined, it.reason, it.outputs, it.comparisons);
}

void send(const Outcome& outcome, const Descriptor& parent) {
  parent.write(wire::pack(outcome), "the parent process");
}

std::vector<Outcome> receive(std::string_view bytes) {
  std::vector<Outcome> outcomes;
  try {
    for (wire::Reader reader(bytes); !reader.left().empty();) {
      outcomes.push_back(reader.take<Outcome>());
    }
  } catch (const Error&) {
    // The child ended in the midst of the last.
  }
  return outcomes;
}

}  // namespace check
}  // namespace kerndock::tools
