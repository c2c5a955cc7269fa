#include "ptx/rewrite/excerpt.hpp"

#include <algorithm>
#include <bit>
#include <set>
#include <tuple>

#include "base/fail.hpp"
#include "ptx/analysis/obstacles.hpp"
#include "ptx/names.hpp"
#include "ptx/parse.hpp"

namespace kerndock::ptx {
namespace {

/// Code for an earlier GPU may count on a warp's threads keeping in step.
constexpr int least_arch = 70;

/// Its architecture, and then how narrow it is.
std::tuple<int, bool, bool> rank_of_target(std::string_view target) {
  const std::string_view rest = target.substr(target.find('_') + 1);
  return {parse_count(rest.substr(0, rest.find_first_of("af"))).value_or(0), rest.ends_with('a'),
          rest.ends_with('f')};
}

std::pair<int, int> rank_of_version(std::string_view version) {
  const std::vector<std::string_view> parts = split(version, '.');
  return {parse_count(parts.front()).value_or(0), parse_count(parts.back()).value_or(0)};
}

/// The most that its code can have come to rely on without declaring it.
std::uint64_t alignment_by_luck(const Variable& variable) {
  const std::uint64_t size = variable.size();
  // A frame is a multiple of 8 bytes, and its end is what is aligned.
  if (variable.space == Space::local) return (size + 7) / 8 % 2 == 0 ? 16 : 8;
  const std::uint64_t widest = variable.space == Space::shared ? widest_shared_alignment : 16;
  return size == 0 ? widest : std::min(std::bit_floor(size), widest);  // 0 if it is dynamic.
}

class Excerpter {
 public:
  Excerpter(const Module& module, const MayCopy& may_copy) : module_(module), may_copy_(may_copy) {}

  Excerpt take(const Function& kernel) && {
    check_header();
    reached_ = names_reached_from(module_, {kernel.name});
    Excerpt excerpt{{module_.version, module_.target, module_.address_size}};
    for (const Module::Item& item : module_.items) {
      if (std::visit([&](const auto& which) { return is_needed(which); }, item)) {
        excerpt.module.items.push_back(item);
      }
    }
    excerpt.module.items.emplace_back(kernel);
    for (Module::Item& item : excerpt.module.items) {
      if (auto* function = std::get_if<Function>(&item)) tidy(*function);
      if (const auto* variable = std::get_if<Variable>(&item)) check(*variable);
    }
    // Their neighbours are gone.
    for (const Space space : {Space::global, Space::constant}) align_variables(excerpt, space);
    return excerpt;
  }

 private:
  void check_header() const {
    if (module_.target.size() != 1 || module_.address_size != 64) {
      fail(Code::unsupported, "its PTX is for {:.80}", join(module_.target, ", "));
    }
    if (std::get<int>(rank_of_target(module_.target.front())) < least_arch) {
      fail(Code::unsupported, "its PTX is for a GPU before sm_{}", least_arch);
    }
  }

  [[nodiscard]] bool is_needed(const Function& function) const {
    return !function.is_kernel && reached_.contains(function.name);
  }
  [[nodiscard]] bool is_needed(const Variable& variable) const {
    return reached_.contains(variable.name);
  }
  static bool is_needed(const Directive& directive) { return directive.name == "pragma"; }
  static bool is_needed(const SourceFile& /*file*/) { return false; }

  void tidy(Function& function) const {
    check_name(function.name);
    for (const Variable& parameter : function.parameters) check(parameter);
    if (!function.body) return;
    std::erase_if(*function.body, [](const Statement& statement) {
      return std::holds_alternative<Location>(statement);
    });
    for (const Statement& statement : *function.body) {
      if (const auto* variable = std::get_if<Variable>(&statement)) check(*variable);
      if (const auto* label = std::get_if<Label>(&statement)) check_name(label->name);
      if (const auto* instruction = std::get_if<Instruction>(&statement)) check(*instruction);
    }
  }

  static void check_name(const std::string& name) {
    if (name.starts_with(reserved_prefix)) {
      fail(Code::unsupported, "its PTX has the name {:.80}, which the rewriting needs", name);
    }
  }

  void check(const Variable& variable) const {
    check_name(variable.name);
    if (variable.initializer) check_takes_no_address(*variable.initializer, "");
    const bool is_static = variable.space == Space::global || variable.space == Space::constant ||
                           variable.space == Space::tex;
    if (is_static && !may_copy_(variable)) {
      fail(Code::unsupported, "it uses the variable {:.80}, of which there must be only one",
           variable.name);
    }
  }

  void check(const Instruction& instruction) const {
    const std::string_view callee = callee_of(instruction);
    for (const Operand& operand : instruction.operands) check_takes_no_address(operand, callee);
    if (!callee.empty()) definition_of(callee, module_);
  }

  /// A copy of a function has another.
  void check_takes_no_address(const Operand& operand, std::string_view callee) const {
    for (const std::string_view name : names_in(operand)) {
      if (name != callee && !name.starts_with('%') && module_.find_function(name) != nullptr) {
        fail(Code::unsupported, "it takes the address of a function");
      }
    }
  }

  const Module& module_;
  const MayCopy& may_copy_;
  std::set<std::string> reached_;
};

}  // namespace

std::vector<const Function*> Excerpt::functions() const {
  std::vector<const Function*> all;
  for (const Module::Item& item : module.items) {
    const auto* function = std::get_if<Function>(&item);
    if (function != nullptr && function->body) all.push_back(function);
  }
  return all;
}

Excerpt excerpt_of(const Module& module, const std::string& kernel, const MayCopy& may_copy) {
  const Function* found = module.find_function(kernel);
  if (found == nullptr || !found->is_kernel || !found->body) {
    fail(Code::unsupported, "its PTX has no kernel called {:.200}", kernel);
  }
  return Excerpter(module, may_copy).take(*found);
}

void align_variables(Excerpt& code, Space space) {
  const auto align = [&](Variable* variable) {
    if (variable == nullptr || variable->space != space) return;
    const std::uint64_t wanted = alignment_by_luck(*variable);
    if (wanted > variable->alignment()) variable->stated_alignment = wanted;
  };
  for (Module::Item& item : code.module.items) {
    align(std::get_if<Variable>(&item));
    auto* function = std::get_if<Function>(&item);
    if (function == nullptr || !function->body) continue;
    for (Statement& statement : *function->body) align(std::get_if<Variable>(&statement));
  }
}

void make_loads_coherent(Excerpt& code) {
  for (Module::Item& item : code.module.items) {
    auto* function = std::get_if<Function>(&item);
    if (function == nullptr || !function->body) continue;
    for (Statement& statement : *function->body) {
      auto* load = std::get_if<Instruction>(&statement);
      if (load == nullptr || !is_load(*load)) continue;
      load->opcode = "ld";
      std::erase(load->modifiers, "nc");
    }
  }
}

void raise_target(Module& module, const std::string& target, const std::string& version) {
  if (module.target.empty() || rank_of_target(target) > rank_of_target(module.target.front())) {
    module.target = {target};
  }
  if (rank_of_version(version) > rank_of_version(module.version)) module.version = version;
}

std::vector<Statement> parse_statements(std::string_view source) {
  Excerpt wrapped{parse(text(".version 8.1\n.target sm_90\n.entry k() {{\n{}\n}}", source))};
  return std::move(wrapped.kernel().body).value();
}

}  // namespace kerndock::ptx
