#include "ptx/body.hpp"

#include <algorithm>
#include <array>
#include <deque>
#include <set>
#include <span>
#include <utility>

#include "base/fail.hpp"

namespace kerndock::ptx {
namespace {

/// Gives each name of a function one meaning, whatever scopes declare it.
class Scopes {
 public:
  explicit Scopes(decltype(Body::variables)& used) : used_(used) {}

  /// `statements` start just within the new scope. Its labels are known throughout it.
  void open(std::span<const Statement> statements) {
    Scope& scope = scopes_.emplace_front(Scope{opened_ == 0 ? "" : text("#{}", opened_), {}, {}});
    ++opened_;
    int depth = 0;
    for (const Statement& statement : statements) {
      if (const auto* brace = std::get_if<Brace>(&statement)) {
        depth += *brace == Brace::open ? 1 : -1;
        if (depth < 0) return;
      }
      const auto* label = std::get_if<Label>(&statement);
      if (label != nullptr && depth == 0) scope.labels.insert(label->name);
    }
  }
  void close() {
    if (scopes_.size() > 1) scopes_.pop_front();
  }
  void declare(const Variable& variable) {
    scopes_.front().variables[{variable.name, variable.count.has_value()}] = &variable;
  }

  [[nodiscard]] std::string label(const std::string& name) const {
    for (const Scope& scope : scopes_) {
      if (scope.labels.contains(name)) return name + scope.suffix;
    }
    return name;
  }

  void resolve(Operand& operand) {
    for (Operand& item : operand.items) resolve(item);
    if (operand.kind != Operand::Kind::name && operand.kind != Operand::Kind::element) return;
    const std::size_t dot = std::min(operand.name.find('.'), operand.name.size());
    const std::string whole = operand.name.substr(0, dot);
    for (const Scope& scope : scopes_) {
      if (const Variable* variable = scope.find(whole)) {
        return use(*variable, whole + scope.suffix, operand.name.substr(dot), operand);
      }
    }
    operand.name = label(operand.name);
  }

 private:
  struct Scope {
    std::string suffix;
    /// By name, and whether that is a range's.
    std::map<std::pair<std::string_view, bool>, const Variable*> variables;
    std::set<std::string_view> labels;

    [[nodiscard]] const Variable* find(std::string_view name) const {
      if (const auto lone = variables.find({name, false}); lone != variables.end()) {
        return lone->second;
      }
      for (std::size_t end = name.size(); end > 0 && is_digit(name[end - 1]);) {
        const auto range = variables.find({name.substr(0, --end), true});
        const std::optional<std::int64_t> number = parse_integer(name.substr(end));
        if (range != variables.end() && number && *number < *range->second->count) {
          return range->second;
        }
      }
      return nullptr;
    }
  };

  /// `part` is `.x`, `.r` or empty.
  void use(const Variable& declared, const std::string& name, const std::string& part,
           Operand& operand) {
    constexpr std::string_view axes = "xyzwrgba";
    const auto keep = [&](const std::string& key) {
      const auto [kept, is_new] = used_.try_emplace(key, declared);
      if (!is_new) return key;
      kept->second.name = key;
      kept->second.count.reset();
      if (declared.space == Space::reg) kept->second.lanes = 1;
      return key;
    };
    if (declared.space != Space::reg || declared.lanes == 1) {
      operand.name = keep(name) + part;
    } else if (part.size() == 2 && axes.find(part[1]) != std::string_view::npos) {
      operand.name = keep(text("{}.{}", name, axes[axes.find(part[1]) % 4]));
    } else {
      operand = {.kind = Operand::Kind::vector};
      for (const char axis : axes.substr(0, declared.lanes)) {
        operand.items.push_back({.name = keep(text("{}.{}", name, axis))});
      }
    }
  }

  decltype(Body::variables)& used_;
  std::deque<Scope> scopes_;  ///< The innermost first.
  std::size_t opened_ = 0;
};

/// Follows `.loc` out of inlined functions, as far as the function's own file.
class Positions {
 public:
  void take(const Location& location) {
    if (!own_file_ && !location.inlined_at) own_file_ = location.position.file;
    SourcePosition own = location.position;
    if (location.inlined_at && own.file != own_file_) {
      const auto outer = seen_.find(key_of(*location.inlined_at));
      own = outer != seen_.end() ? outer->second : *location.inlined_at;
    }
    seen_[key_of(location.position)] = own;
    if (own.line != 0) current_ = own;
  }
  [[nodiscard]] SourcePosition current() const { return current_; }

 private:
  static std::array<std::uint32_t, 3> key_of(SourcePosition at) {
    return {at.file, at.line, at.column};
  }

  std::optional<std::uint32_t> own_file_;
  std::map<std::array<std::uint32_t, 3>, SourcePosition> seen_;
  SourcePosition current_;
};

class BodyBuilder {
 public:
  explicit BodyBuilder(const Function& function) : function_(function) {}

  Body build() && {
    const std::span<const Statement> statements = function_.body.value();
    scopes_.open(statements);
    for (const auto* list : {&function_.results, &function_.parameters}) {
      for (const Variable& variable : *list) {
        scopes_.declare(variable);
        Operand mention{.name = variable.name};
        scopes_.resolve(mention);
      }
    }
    for (std::size_t i = 0; i < statements.size(); ++i) {
      rest_ = statements.subspan(i + 1);
      std::visit([&](const auto& statement) { take(statement); }, statements[i]);
    }
    for (Block& block : body_.blocks) link(block);
    put_in_order(body_.blocks);
    return std::move(body_);
  }

 private:
  void take(const Variable& variable) { scopes_.declare(variable); }
  void take(const Location& location) { positions_.take(location); }
  void take(Brace brace) { brace == Brace::open ? scopes_.open(rest_) : scopes_.close(); }

  void take(const Label& label) {
    last_label_ = scopes_.label(label.name);
    if (!body_.blocks.back().steps.empty()) begin_block(true);
    starts_[last_label_] = body_.blocks.size() - 1;
  }

  void take(const Directive& directive) {
    if (directive.name != "branchtargets") return;
    for (const std::string& name : directive.arguments) {
      tables_[last_label_].push_back(scopes_.label(name));
    }
  }

  void take(Instruction instruction) {
    if (instruction.guard) scopes_.resolve(*instruction.guard);
    for (Operand& operand : instruction.operands) scopes_.resolve(operand);
    const bool ends = is_jump(instruction);
    const bool may_go_on = instruction.guard.has_value();
    body_.blocks.back().steps.push_back(
        {std::move(instruction), positions_.current(), function_.body->size() - rest_.size() - 1});
    if (ends) begin_block(may_go_on);
  }

  void begin_block(bool follows_last) {
    if (follows_last) body_.blocks.back().next = body_.blocks.size();
    body_.blocks.emplace_back();
  }

  template <class Labelled>
  const auto& find(const Labelled& all, const std::string& label) const {
    const auto found = all.find(label);
    if (found == all.end()) {
      fail(Code::bad_plugin, "{:.200} jumps to '{:.80}', which it doesn't have", function_.name,
           label);
    }
    return found->second;
  }

  void link(Block& block) const {
    if (block.steps.empty()) return;
    const Instruction& last = block.steps.back().instruction;
    const std::string label = last.operands.empty() ? "" : last.operands.back().name;
    if (last.opcode == "bra") block.targets = {find(starts_, label)};
    if (last.opcode != "brx") return;
    for (const std::string& target : find(tables_, label)) {
      block.targets.push_back(find(starts_, target));
    }
  }

  const Function& function_;
  Body body_{std::vector<Block>(1), {}};
  Scopes scopes_{body_.variables};
  Positions positions_;
  std::span<const Statement> rest_;
  std::string last_label_;
  std::map<std::string, std::size_t> starts_;
  std::map<std::string, std::vector<std::string>> tables_;
};

}  // namespace

Body body_of(const Function& function) { return BodyBuilder(function).build(); }

bool is_load(const Instruction& instruction) {
  return instruction.opcode == "ld" || instruction.opcode == "ldu";
}

bool has_destination(const Instruction& instruction) {
  if (instruction.operands.empty()) return false;
  const Operand::Kind first = instruction.operands.front().kind;
  const std::string& opcode = instruction.opcode;
  if (opcode == "call") return first == Operand::Kind::list;
  if (opcode == "bar" || opcode == "barrier") return instruction.has("red");
  return (first == Operand::Kind::name || first == Operand::Kind::vector ||
          first == Operand::Kind::pair) &&
         opcode != "bra" && opcode != "brx" && opcode != "nanosleep" && opcode != "stackrestore";
}

std::vector<std::string_view> names_in(const Operand& operand) {
  std::vector<std::string_view> names;
  if (operand.kind == Operand::Kind::name || operand.kind == Operand::Kind::element) {
    names.emplace_back(operand.name);
  }
  for (const Operand& item : operand.items) {
    for (const std::string_view name : names_in(item)) names.push_back(name);
  }
  return names;
}

std::vector<std::string_view> names_read_by(const Instruction& instruction) {
  std::vector<std::string_view> names;
  if (instruction.guard) names.emplace_back(instruction.guard->name);
  const std::span<const Operand> operands = instruction.operands;
  for (const Operand& operand : operands.subspan(has_destination(instruction) ? 1 : 0)) {
    for (const std::string_view name : names_in(operand)) names.push_back(name);
  }
  return names;
}

}  // namespace kerndock::ptx
