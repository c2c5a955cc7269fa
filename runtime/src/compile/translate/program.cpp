#include "compile/translate/program.hpp"

#include <utility>

#include "image/image.hpp"

namespace kerndock::compile {
namespace {

bool outlives_calls(const ptx::Variable& variable) {
  return variable.space == ptx::Space::global || variable.space == ptx::Space::constant ||
         variable.space == ptx::Space::shared;
}

bool is_defined(const Definition& definition) {
  return definition.function != nullptr ? definition.function->body.has_value()
                                        : definition.variable->linkage != "extern";
}

}  // namespace

Program::Program(const ptx::Module& module) {
  // Cooperative groups' large tiles meet in memory that the driver sets aside.
  static const ptx::Variable reserved{.space = ptx::Space::shared,
                                      .name = "%reserved_smem_offset_1",
                                      .type = "b64",
                                      .extents = {64}};
  add(nullptr, &reserved);
  by_name_[reserved.name] = 0;
  for (const ptx::Module::Item& item : module.items) {
    const auto* function = std::get_if<ptx::Function>(&item);
    const auto* variable = std::get_if<ptx::Variable>(&item);
    if (function != nullptr || (variable != nullptr && outlives_calls(*variable))) {
      add(function, variable);
      const auto [known, is_new] = by_name_.emplace(all_.back().name(), all_.back().index);
      if (is_defined(all_.back())) known->second = all_.back().index;
    }
    if (const auto* file = std::get_if<ptx::SourceFile>(&item)) files_[file->number] = file->path;
    const auto* alias = std::get_if<ptx::Directive>(&item);
    if (alias != nullptr && alias->name == "alias" && alias->arguments.size() == 2) {
      by_name_[alias->arguments[0]] = find(alias->arguments[1]).index;
    }
  }
}

void Program::add(const ptx::Function* function, const ptx::Variable* variable) {
  Definition& added = all_.emplace_back(Definition{function, variable, all_.size()});
  // A debugger shows it.
  std::string readable = plain_name(added.name()).substr(0, 60);
  std::erase_if(readable, [](char c) { return !is_name_character(c); });
  added.identifier = text("{}{}_{}", function != nullptr ? 'f' : 'v', added.index, readable);
}

const Definition& Program::find(std::string_view name) const {
  const auto found = by_name_.find(name);
  if (found == by_name_.end()) refuse_ptx("its PTX doesn't declare {:.200}", name);
  return all_[found->second];
}

const Definition* Program::find(std::string_view name, const Definition& function) const {
  if (const auto own = function.body.variables.find(name); own != function.body.variables.end()) {
    const auto found = inner_.find(&own->second);
    return found != inner_.end() ? &all_[found->second] : nullptr;
  }
  return by_name_.contains(name) ? &find(name) : nullptr;
}

void Program::note_names(const ptx::Operand& operand, bool is_callee, Definition& user) {
  for (const std::string_view name : ptx::names_in(operand)) {
    const Definition* named = find(name, user);
    if (named == nullptr) {
      user.calls_by_address = user.calls_by_address || is_callee;
    } else if (named->function == nullptr || !named->function->is_kernel) {
      user.names.insert(named->index);
      if (!is_callee) all_[named->index].has_address_taken = true;
    }
  }
}

void Program::read(Definition& definition) {
  if (definition.is_read) return;
  if (definition.variable != nullptr && definition.variable->initializer) {
    note_names(*definition.variable->initializer, false, definition);
  }
  if (definition.function != nullptr && definition.function->body) {
    definition.body = ptx::body_of(*definition.function);
  }
  for (const auto& [name, variable] : definition.body.variables) {
    if (!outlives_calls(variable)) continue;
    inner_[&variable] = all_.size();
    add(nullptr, &variable);
  }
  for (const ptx::Block& block : definition.body.blocks) {
    for (const auto& [instruction, position, statement] : block.steps) {
      const ptx::Operand* callee = instruction.opcode == "call" ? &callee_of(instruction) : nullptr;
      for (const ptx::Operand& operand : instruction.operands) {
        note_names(operand, &operand == callee, definition);
      }
    }
  }
  definition.is_read = true;
}

void Program::read_from(const Definition& root) {
  std::set<std::size_t> found{root.index};
  for (std::vector<std::size_t> unread{root.index}; !unread.empty();) {
    Definition& next = all_[unread.back()];
    unread.pop_back();
    read(next);
    for (const std::size_t index : next.names) {
      if (found.insert(index).second) unread.push_back(index);
    }
  }
}

std::vector<const Definition*> Program::needs(const Definition& root) const {
  std::map<std::size_t, const Definition*> found;
  std::vector<const Definition*> fresh;
  const auto include = [&](const Definition& each) {
    if (found.emplace(each.index, &each).second) fresh.push_back(&each);
  };
  bool calls_by_address = false;
  for (include(root); !fresh.empty();) {
    const Definition& next = *fresh.back();
    fresh.pop_back();
    for (const std::size_t index : next.names) include(all_[index]);
    if (!next.calls_by_address || std::exchange(calls_by_address, true)) continue;
    for (const Definition& each : all_) {
      if (each.function != nullptr && each.has_address_taken && each.is_read) include(each);
    }
  }
  std::vector<const Definition*> needed;
  for (const auto& [index, each] : found) needed.push_back(each);
  return needed;
}

std::string_view Program::file(std::uint32_t number) const {
  const auto found = files_.find(number);
  return found != files_.end() ? found->second : "";
}

const ptx::Operand& callee_of(const ptx::Instruction& call) {
  for (const ptx::Operand& operand : call.operands) {
    if (operand.kind != ptx::Operand::Kind::list) return operand;
  }
  refuse_ptx("its PTX has a call of nothing");
}

std::string plain_name(const std::string& compiled) {
  std::string name;
  int depth = 0;
  for (const char c : image::demangle(compiled.substr(0, compiled.find('#')))) {
    depth += static_cast<int>(c == '(' || c == '<') - static_cast<int>(c == ')' || c == '>');
    if (depth != 0 || c == ')' || c == '>') continue;
    c == ':' || c == ' ' ? name.clear() : name.push_back(c);
  }
  return name.empty() ? compiled : name;
}

}  // namespace kerndock::compile
