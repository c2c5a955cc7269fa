#include "ptx/analysis/obstacles.hpp"

#include <algorithm>
#include <set>

#include "base/fail.hpp"
#include "ptx/analysis/clues.hpp"

namespace kerndock::ptx {
namespace {

bool uses_texture(const Instruction& instruction) {
  const std::string& opcode = instruction.opcode;
  return opcode == "tex" || opcode == "tld4" || opcode == "txq" || opcode == "suld" ||
         opcode == "sust" || opcode == "sured" || opcode == "suq";
}

/// Whether it could make a function more than a formula, as those of the maths library are.
bool has_effect(const Instruction& instruction) {
  const std::string& opcode = instruction.opcode;
  if (uses_texture(instruction) || is_warp_exchange(instruction) || opcode.starts_with("bar") ||
      opcode == "exit") {
    return true;
  }
  const std::optional<Space> space = instruction.space();
  const bool is_private =
      space == Space::param || space == Space::local || space == Space::constant;
  const bool reads_table = opcode == "ld" && space == Space::global;
  return std::any_of(
      instruction.operands.begin(), instruction.operands.end(), [&](const Operand& operand) {
        return symbol_named(operand.name) ||
               (operand.kind == Operand::Kind::address && !is_private && !reads_table);
      });
}

void refuse_calls(const Module& module, std::set<std::string_view> open) {
  std::set<std::string_view> seen;
  while (!open.empty()) {
    const std::string_view name = open.extract(open.begin()).value();
    if (!seen.insert(name).second) continue;
    const Function* function = definition_of(name, module);
    if (function == nullptr) continue;
    for (const Statement& statement : function->body.value()) {
      const auto* instruction = std::get_if<Instruction>(&statement);
      if (instruction == nullptr) continue;
      if (has_effect(*instruction)) {
        fail(Code::unsupported, "some of its work is in a function that wasn't inlined");
      }
      if (instruction->opcode == "call") open.insert(callee_of(*instruction));
    }
  }
}

void refuse_access(const Instruction& instruction, const Access& access) {
  if (access.writes && access.bases.contains(variable_base)) {
    fail(Code::unsupported, "it writes a __device__ variable, which a schema doesn't show");
  }
  if (access.bases.empty()) {
    fail(Code::unsupported, "it follows a pointer that isn't one of its parameters");
  }
  if (is_watched(access) &&
      (access.bytes == 0 || access.bytes > 32 || access.address->items.size() != 1)) {
    fail(Code::unsupported, "what {} touches is not followed", instruction.opcode);
  }
}

}  // namespace

void refuse_obstacles(const Module& module, const Body& body, const Usage& usage) {
  std::size_t count = 0;
  std::set<std::string_view> callees;
  for (const Block& block : body.blocks) {
    if ((count += block.steps.size()) > most_instructions_analysed) {
      fail(Code::unsupported, "it has over {} instructions", most_instructions_analysed);
    }
    for (const auto& [instruction, position, statement] : block.steps) {
      if (uses_texture(instruction)) fail(Code::unsupported, "it uses a texture or a surface");
      if (instruction.opcode == "brx") fail(Code::unsupported, "it jumps through a table");
      if (instruction.opcode == "call") callees.insert(callee_of(instruction));
      const auto found = usage.accesses.find(&instruction);
      if (found == usage.accesses.end()) continue;
      for (const Access& access : found->second) refuse_access(instruction, access);
    }
  }
  refuse_calls(module, std::move(callees));
}

bool is_watched(const Access& access) {
  return std::any_of(access.bases.begin(), access.bases.end(),
                     [](Base base) { return base != private_base && base != variable_base; });
}

std::string_view callee_of(const Instruction& instruction) {
  if (instruction.opcode != "call") return "";
  for (const Operand& operand : instruction.operands) {
    if (operand.kind == Operand::Kind::name) return operand.name;
  }
  return "";
}

const Function* definition_of(std::string_view callee, const Module& module) {
  if (callee == "__assertfail" || callee == "vprintf") return nullptr;
  const Function* function = module.find_function(callee);
  if (function == nullptr || !function->body) {
    fail(Code::unsupported, "it calls a function that is outside the file, or through a pointer");
  }
  return function;
}

}  // namespace kerndock::ptx
