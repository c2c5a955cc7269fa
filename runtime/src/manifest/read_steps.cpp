#include "manifest/read_steps.hpp"

#include "manifest/read_signature.hpp"
#include "schema/step_parser.hpp"

namespace kerndock::manifest {

bool is_made_of_steps(const TomlValue& kernel) {
  if (kernel.find("steps") == nullptr) return false;
  for (const char* key :
       {"source", "entry", "host", "variants", "threads", "grid", "block", "tunable", "shared",
        "cluster", "cooperative", "overridable", "expects", "pointwise", "constants"}) {
    if (const TomlValue* value = kernel.find(key)) {
      value->refuse(text("a kernel with steps has no code of its own, so it has no {}", key));
    }
  }
  return true;
}

void read_steps(const TomlValue& steps, schema::Signature& signature) {
  const std::span<const TomlValue> items = steps.one_or_more();
  if (items.empty() || items.size() > schema::max_step_calls) {
    steps.refuse(
        text("a kernel has from 1 to {} steps, not {}", schema::max_step_calls, items.size()));
  }
  for (const TomlValue& item : items) {
    const std::string& spelling = item.string();
    try {
      signature.steps.push_back(schema::parse_step(spelling, signature));
    } catch (const Error& error) {
      item.refuse(text("'{:.80}': {}", spelling, error.what()));
    }
    signature.steps.back().line = item.line();
    for (const schema::Step::Operand& operand : signature.steps.back().operands) {
      if (const auto* expression = std::get_if<schema::Expression>(&operand.value)) {
        note_inputs(*expression, signature);
      }
    }
  }
}

}  // namespace kerndock::manifest
