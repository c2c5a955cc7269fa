#include "ptx/names.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "ptx/body.hpp"

namespace kerndock::ptx {
namespace {

/// The length of the name or the number that `words` start with, which may be 0.
std::size_t length_of_name(std::string_view words) {
  const auto is_part = [](char c) { return is_name_character(c) || c == '$' || c == '%'; };
  return std::find_if_not(words.begin(), words.end(), is_part) - words.begin();
}

class Renamer {
 public:
  explicit Renamer(const Renaming& names) : names_(names) {}

  void operator()(Function& function) const {
    change(function.name);
    for (Variable& result : function.results) (*this)(result);
    for (Variable& parameter : function.parameters) (*this)(parameter);
    if (!function.body) return;
    for (Statement& statement : *function.body) std::visit(*this, statement);
  }

  void operator()(Variable& variable) const {
    if (!variable.count) change(variable.name);
    if (variable.initializer) (*this)(*variable.initializer);
  }

  void operator()(Instruction& instruction) const {
    if (instruction.guard) (*this)(*instruction.guard);
    for (Operand& operand : instruction.operands) (*this)(operand);
  }

  void operator()(Operand& operand) const {
    if (operand.kind == Operand::Kind::name || operand.kind == Operand::Kind::element) {
      change(operand.name);
    }
    for (Operand& item : operand.items) (*this)(item);
  }

  void operator()(Directive& directive) const {
    if (directive.name == "pragma" || directive.name == "target") return;
    for (std::string& argument : directive.arguments) change(argument);
  }

  void operator()(Label& label) const { change(label.name); }
  void operator()(Location& location) const { change(location.function_name); }
  void operator()(const SourceFile& /*file*/) const {}
  void operator()(Brace /*brace*/) const {}

 private:
  /// What follows a dot, as in `.b8` or `pair.x`, is no name.
  void change(std::string& words) const {
    std::string changed;
    for (std::string_view rest = words; !rest.empty();) {
      const std::string_view word = rest.substr(0, std::max<std::size_t>(length_of_name(rest), 1));
      const auto found = changed.ends_with('.') ? names_.end() : names_.find(word);
      changed += found != names_.end() ? found->second : word;
      rest.remove_prefix(word.size());
    }
    words = std::move(changed);
  }

  const Renaming& names_;
};

void add_names_used_by(const Module::Item& item, std::set<std::string>& names) {
  const auto add = [&](const Operand& operand) {
    for (const std::string_view name : names_in(operand)) names.emplace(name);
  };
  const auto* variable = std::get_if<Variable>(&item);
  if (variable != nullptr && variable->initializer) add(*variable->initializer);
  const auto* function = std::get_if<Function>(&item);
  if (function == nullptr || !function->body) return;
  for (const Statement& statement : *function->body) {
    if (const auto* instruction = std::get_if<Instruction>(&statement)) {
      for (const Operand& operand : instruction->operands) add(operand);
    }
  }
}

}  // namespace

std::set<std::string> names_used_in(const Module& module) {
  std::set<std::string> names;
  for (const Module::Item& item : module.items) add_names_used_by(item, names);
  return names;
}

std::set<std::string> names_reached_from(const Module& module, std::vector<std::string> roots) {
  std::multimap<std::string_view, const Module::Item*> items;
  for (const Module::Item& item : module.items) {
    if (const auto* function = std::get_if<Function>(&item)) items.emplace(function->name, &item);
    if (const auto* variable = std::get_if<Variable>(&item)) items.emplace(variable->name, &item);
  }
  std::set<std::string> reached;
  while (!roots.empty()) {
    std::set<std::string> used;
    while (const auto item = items.extract(roots.back())) add_names_used_by(*item.mapped(), used);
    roots.pop_back();
    roots.insert(roots.end(), used.begin(), used.end());
    reached.merge(used);
  }
  return reached;
}

std::vector<std::string> section_labels(const Module& module) {
  std::vector<std::string> labels;
  for (const Module::Item& item : module.items) {
    const auto* section = std::get_if<Directive>(&item);
    if (section == nullptr || section->name != "section") continue;
    for (std::string_view rest = section->arguments.at(0); !rest.empty();) {
      const std::size_t length = length_of_name(rest);
      if (length != 0 && rest.substr(length).starts_with(':')) {
        labels.emplace_back(rest.substr(0, length));
      }
      rest.remove_prefix(std::max<std::size_t>(length, 1));
    }
  }
  return labels;
}

void rename(Module& module, const Renaming& names) {
  if (names.empty()) return;
  for (Module::Item& item : module.items) std::visit(Renamer(names), item);
}

void rename(Function& function, const Renaming& names) { Renamer{names}(function); }

}  // namespace kerndock::ptx
