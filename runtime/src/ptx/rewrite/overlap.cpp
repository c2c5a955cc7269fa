#include "ptx/rewrite/overlap.hpp"

#include "base/text.hpp"

namespace kerndock::ptx {

Excerpt overlap(Excerpt code) {
  raise_target(code.module, text("sm_{}", least_arch_to_overlap), "7.8");
  make_loads_coherent(code);
  std::vector<Statement>& body = code.kernel().body.value();
  body.insert(body.begin(), Instruction{.opcode = "griddepcontrol", .modifiers = {"wait"}});
  return code;
}

}  // namespace kerndock::ptx
