#include "manifest/read_variant.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "base/fail.hpp"
#include "manifest/read_pointwise.hpp"
#include "manifest/read_signature.hpp"
#include "schema/geometry.hpp"

namespace kerndock::manifest {
namespace {

/// Orders clauses so that each comes after those that give it its inputs.
class ClauseOrder {
 public:
  ClauseOrder(std::vector<schema::Clause> clauses, const schema::Scope& scope)
      : clauses_(std::move(clauses)), placed_(clauses_.size()), scope_(scope) {
    for (std::size_t i = 0; i < clauses_.size(); ++i) {
      if (clauses_[i].target != schema::slot::none) providers_.emplace(clauses_[i].target, i);
    }
  }

  /// Keeps the given order as far as it can, so conditions listed first are tested first.
  std::vector<schema::Clause> sorted() && {
    for (std::size_t i = 0; i < clauses_.size(); ++i) place(i);
    return std::move(sorted_);
  }

 private:
  void place(std::size_t index) {
    if (placed_[index]) return;
    const schema::Clause& clause = clauses_[index];
    path_.push_back(clause.target);
    for (const schema::Slot input : clause.expression.inputs()) provide(input);
    if (clause.kind == schema::Clause::Kind::cover) {
      provide(clause.target - schema::slot::grid + schema::slot::block);
      provide(clause.target - schema::slot::grid + schema::slot::cluster);
    }
    path_.pop_back();
    placed_[index] = true;
    sorted_.push_back(clause);
  }

  void provide(int slot) {
    if (const auto start = std::find(path_.begin(), path_.end(), slot); start != path_.end()) {
      std::vector<std::string> names;
      for (auto at = start; at != path_.end(); ++at) names.emplace_back(scope_.name(*at));
      fail(Code::bad_manifest, "a circular definition: {} needs {}", join(names, " needs "),
           names.front());
    }
    for (auto [at, end] = providers_.equal_range(slot); at != end; ++at) place(at->second);
  }

  std::vector<schema::Clause> clauses_;
  std::multimap<int, std::size_t> providers_;
  std::vector<bool> placed_;
  const schema::Scope& scope_;
  std::vector<schema::Slot> path_;
  std::vector<schema::Clause> sorted_;
};

class VariantReader {
 public:
  VariantReader(const TomlValue& kernel, const TomlValue* overrides, schema::Signature& signature)
      : kernel_(kernel), overrides_(overrides), signature_(signature) {}

  schema::Variant read() && {
    read_entry();
    variant_.tunable = flag("tunable");
    variant_.cooperative = flag("cooperative");

    add_conditions(find("when"), schema::Clause::Kind::when);
    add_conditions(find("require"), schema::Clause::Kind::require);
    read_geometry();
    read_pointwise();
    for (const schema::Parameter& parameter : signature_.parameters) {
      if (parameter.role != Role::computed || parameter.is_constant()) continue;
      clauses_.push_back({schema::Clause::Kind::assign, parameter.slot, parameter.formula});
    }
    variant_.clauses = (overrides_ != nullptr ? *overrides_ : kernel_).blame([&] {
      return ClauseOrder(std::move(clauses_), signature_.scope).sorted();
    });
    return std::move(variant_);
  }

 private:
  [[nodiscard]] const TomlValue* find(std::string_view key) const {
    const TomlValue* value = overrides_ != nullptr ? overrides_->find(key) : nullptr;
    return value != nullptr ? value : kernel_.find(key);
  }

  [[nodiscard]] bool flag(std::string_view key) const {
    return find(key) != nullptr && find(key)->boolean();
  }

  void read_entry() {
    const TomlValue* entry = find("entry");
    const TomlValue* host = kernel_.find("host");
    if (entry == nullptr && host != nullptr && host->kind() != TomlValue::Kind::boolean) {
      entry = host;
    }
    variant_.entry = entry != nullptr ? entry->string() : kernel_.key();
    variant_.line = (entry != nullptr ? *entry : kernel_).line();
    variant_.may_be_missing =
        entry == nullptr && overrides_ == nullptr && kernel_.find("variants") != nullptr;
    for (const auto& [name, type] : signature_.scope.types()) {
      const std::string placeholder = "{" + name + "}";
      if (entry == nullptr || variant_.entry.find(placeholder) == std::string::npos) continue;
      if (schema::cuda_spelling(type).empty()) {
        entry->refuse(text("CUDA has no name for {} to put in {}", to_string(type), placeholder));
      }
      variant_.entry = replace_all(variant_.entry, placeholder, schema::cuda_spelling(type));
    }
    for (const auto& [name, value] : signature_.scope.constants()) {
      variant_.entry = replace_all(variant_.entry, "{" + name + "}", std::to_string(value));
    }
    if (entry != nullptr) entry->blame([&] { check_spelling("entry", variant_.entry); });
  }

  schema::Expression compile(const TomlValue& value) {
    const bool is_number = value.kind() == TomlValue::Kind::integer;
    const std::string source = is_number ? std::to_string(value.integer()) : value.string();
    try {
      schema::Expression expression(source, signature_.scope);
      note_inputs(expression, signature_);
      return expression;
    } catch (const Error& error) {
      value.refuse(text("{} = '{:.80}': {}", value.key(), source, error.what()));
    }
  }

  void add_conditions(const TomlValue* conditions, schema::Clause::Kind kind) {
    if (conditions == nullptr) return;
    for (const TomlValue& condition : conditions->one_or_more()) {
      schema::Expression expression = compile(condition);
      // Many that are on constants alone would slow each call.
      if (expression.inputs().empty() && expression.holds(nullptr)) continue;
      clauses_.push_back({kind, schema::slot::none, std::move(expression)});
    }
  }

  /// Adds a clause for `target`, or, where the value is constant, works it out now.
  void define(schema::Slot target, const TomlValue& value, schema::Clause::Kind kind) {
    schema::Expression expression = compile(value);
    if (!expression.inputs().empty() || kind == schema::Clause::Kind::cover) {
      clauses_.push_back({kind, target, std::move(expression)});
      return;
    }
    try {
      variant_.initial.at(target) = expression.evaluate(nullptr);
    } catch (const schema::Expression::Undefined& undefined) {
      value.refuse(text("{} = '{}' {}", value.key(), expression.source(), undefined.reason));
    }
    const int least = target == schema::slot::shared || value.key() == "grid" ? 0 : 1;
    if (variant_.initial.at(target) < least) {
      value.refuse(text("{} is {}, but must be at least {}", value.key(),
                        variant_.initial.at(target), least));
    }
  }

  /// Returns how many axes there are.
  int define_axes(schema::Slot first, const TomlValue& value, schema::Clause::Kind kind) {
    const std::span<const TomlValue> axes = value.one_or_more();
    if (axes.empty() || axes.size() > 3) {
      value.refuse(text("{} takes one to three expressions, not {}", value.key(), axes.size()));
    }
    for (const TomlValue& axis : axes) define(first++, axis, kind);
    return static_cast<int>(axes.size());
  }

  /// `threads` or `grid`. A variant's choice replaces the kernel's, whichever each is.
  [[nodiscard]] const TomlValue* find_extent() const {
    for (const TomlValue* table : {overrides_, &kernel_}) {
      if (table == nullptr) continue;
      const TomlValue* threads = table->find("threads");
      const TomlValue* grid = table->find("grid");
      if (threads != nullptr && grid != nullptr) grid->refuse("give threads or grid, not both");
      if (threads != nullptr || grid != nullptr) return threads != nullptr ? threads : grid;
    }
    return nullptr;
  }

  void read_geometry() {
    int axes = 1;
    if (const TomlValue* extent = find_extent()) {
      variant_.declares_grid = true;
      const bool in_threads = extent->key() == "threads";
      axes = define_axes(schema::slot::grid, *extent,
                         in_threads ? schema::Clause::Kind::cover : schema::Clause::Kind::assign);
    }
    if (const TomlValue* block = find("block")) {
      variant_.declares_block = true;
      define_axes(schema::slot::block, *block, schema::Clause::Kind::block);
    } else {
      schema::store(schema::default_block(axes), &variant_.initial[schema::slot::block]);
    }
    if (const TomlValue* cluster = find("cluster")) {
      variant_.declares_cluster = true;
      define_axes(schema::slot::cluster, *cluster, schema::Clause::Kind::assign);
    }
    if (const TomlValue* shared = find("shared")) {
      variant_.declares_shared = true;
      define(schema::slot::shared, *shared, schema::Clause::Kind::assign);
    }
  }

  void read_pointwise() {
    const TomlValue* promise = find("pointwise");
    const bool is_flag = promise != nullptr && promise->kind() == TomlValue::Kind::boolean;
    if (promise == nullptr || (is_flag && !promise->boolean())) return;
    if (promise->kind() == TomlValue::Kind::integer && promise->integer() < 1) {
      promise->refuse(
          text("pointwise is {}, but a run has at least 1 element", promise->integer()));
    }
    if (!is_flag && promise->kind() != TomlValue::Kind::integer &&
        promise->kind() != TomlValue::Kind::string) {
      promise->refuse("pointwise must be true, false, an integer or an expression");
    }
    variant_.pointwise = is_flag ? schema::Expression("1", signature_.scope) : compile(*promise);
    mark_pointwise_buffers(*promise, signature_);
  }

  const TomlValue& kernel_;
  const TomlValue* overrides_;
  schema::Signature& signature_;
  schema::Variant variant_;
  std::vector<schema::Clause> clauses_;
};

}  // namespace

void check_spelling(std::string_view key, std::string_view spelling) {
  constexpr std::string_view punctuation = " :<>,()*&+-$";
  int depth = 0;
  bool balanced = true;
  for (const char c : spelling) {
    if (!is_name_character(c) && punctuation.find(c) == std::string_view::npos) {
      fail(Code::bad_manifest, "{} '{}' can't hold '{}'{}", key, spelling, c,
           c == '{' ? "; only a name from `types` or `constants` may stand in braces" : "");
    }
    depth += static_cast<int>(c == '(' || c == '<') - static_cast<int>(c == ')' || c == '>');
    balanced = balanced && depth >= 0 && (c != ',' || depth > 0);
  }
  if (trim(spelling).empty() || !balanced || depth != 0) {
    fail(Code::bad_manifest, "{} '{}' is not a C++ name", key, spelling);
  }
}

schema::Variant read_variant(const TomlValue& kernel, const TomlValue* overrides,
                             schema::Signature& signature) {
  return VariantReader(kernel, overrides, signature).read();
}

Dim3 read_axes(const TomlValue& value) {
  std::vector<std::int64_t> axes;
  for (const TomlValue& axis : value.one_or_more()) axes.push_back(axis.integer());
  if (axes.empty() || axes.size() > 3) {
    value.refuse(text("{} takes one to three sizes", value.key()));
  }
  return schema::to_dim3(axes);
}

}  // namespace kerndock::manifest
