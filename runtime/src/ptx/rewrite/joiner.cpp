#include "ptx/rewrite/joiner.hpp"

#include <iterator>
#include <utility>

#include "base/text.hpp"
#include "ptx/names.hpp"

namespace kerndock::ptx {
namespace {

/// The first in which parameters may have over 4 KiB.
constexpr const char* least_version = "8.1";

bool is_the_drivers(const Module::Item& item) {
  const auto* function = std::get_if<Function>(&item);
  return function != nullptr && function->linkage == "extern";
}

/// Takes a kernel's own shared and local variables out of its body, so that several copies of that
/// can use them in turn. Each leaves a statement in its place.
std::vector<Variable> hoist_variables(Excerpt& code) {
  std::vector<Variable> hoisted;
  int depth = 0;
  for (Statement& statement : code.kernel().body.value()) {
    if (const auto* brace = std::get_if<Brace>(&statement)) depth += *brace == Brace::open ? 1 : -1;
    auto* variable = std::get_if<Variable>(&statement);
    if (variable == nullptr ||
        (variable->space != Space::shared && variable->space != Space::local) || depth != 0 ||
        variable->count || code.module.find_variable(variable->name) != nullptr) {
      continue;
    }
    hoisted.push_back(std::move(*variable));
    statement = Location{};
  }
  return hoisted;
}

}  // namespace

Joiner::Joiner(std::string_view pass, const BlockShape& block)
    : prefix_(text("{}_{}_", reserved_prefix, pass)),
      kernel_{.name = text("kerndock_{}", pass), .is_kernel = true, .linkage = "visible"} {
  // With `.reqntid` the assembler would make constants of some of a thread's indices.
  kernel_.directives = {
      {"maxntid", {std::to_string(block[0]), std::to_string(block[1]), std::to_string(block[2])}}};
  kernel_.body.emplace();
  module_.version = least_version;
}

std::string Joiner::fresh_name() { return prefix_ + std::to_string(names_++); }

const Function& Joiner::adopt(const Excerpt& code) {
  if (const auto known = adopted_.find(&code); known != adopted_.end()) return known->second;
  Excerpt copy = code;
  Renaming names;
  for (Variable& variable : hoist_variables(copy)) {
    variable.name = names[variable.name] = fresh_name();
    variables_.emplace_back(std::move(variable));
  }
  for (const Module::Item& item : copy.module.items) {
    const auto* function = std::get_if<Function>(&item);
    if (function != nullptr && !is_the_drivers(item)) names.emplace(function->name, fresh_name());
    if (const auto* variable = std::get_if<Variable>(&item)) names[variable->name] = fresh_name();
  }
  rename(copy.module, names);
  raise_target(module_, copy.module.target.front(), copy.module.version);

  const Function& kernel = adopted_[&code] = std::move(copy.kernel());
  copy.module.items.pop_back();
  for (Module::Item& item : copy.module.items) {
    if (is_the_drivers(item) && module_.find_function(std::get<Function>(item).name) != nullptr) {
      continue;
    }
    module_.items.push_back(std::move(item));
  }
  return kernel;
}

Function Joiner::add_call(const Excerpt& code) {
  Function call = adopt(code);
  Renaming names;
  for (const Variable& parameter : call.parameters) names[parameter.name] = fresh_name();
  rename(call, names);
  kernel_.parameters.insert(kernel_.parameters.end(), call.parameters.begin(),
                            call.parameters.end());
  return call;
}

void Joiner::add_body(std::vector<Statement> statements) {
  std::vector<Statement>& body = kernel_.body.value();
  const std::string end = fresh_name();
  body.emplace_back(Brace::open);
  for (Statement& statement : statements) {
    auto* instruction = std::get_if<Instruction>(&statement);
    if (instruction != nullptr && is_return(*instruction)) {
      *instruction = {instruction->guard, "bra", {}, {{.name = end}}};
    }
    if (!std::holds_alternative<Location>(statement)) body.push_back(std::move(statement));
  }
  body.emplace_back(Brace::close);
  body.emplace_back(Label{end});
}

void Joiner::add(std::string_view source) {
  std::ranges::move(parse_statements(source), std::back_inserter(kernel_.body.value()));
}

Excerpt Joiner::finish() && {
  add("ret;");
  std::vector<Statement>& body = kernel_.body.value();
  body.insert(body.begin(), variables_.begin(), variables_.end());
  module_.items.emplace_back(std::move(kernel_));
  Excerpt joined{std::move(module_)};
  for (const Space space : {Space::shared, Space::local}) align_variables(joined, space);
  make_loads_coherent(joined);
  return joined;
}

}  // namespace kerndock::ptx
