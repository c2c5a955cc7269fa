#include "manifest/check_hints.hpp"

#include <algorithm>
#include <cmath>

#include "base/fail.hpp"
#include "manifest/read_variant.hpp"

namespace kerndock::manifest {
namespace {

using Names = std::vector<std::string>;

template <class Condition>
Names parameters_where(const schema::Signature& signature, const Condition& holds) {
  Names names;
  for (const schema::Parameter& parameter : signature.parameters) {
    if (parameter.is_passed() && holds(parameter)) names.push_back(parameter.name);
  }
  return names;
}

/// Whether a caller chooses the slot's value, so that it is known before the call is bound.
bool is_chosen(schema::Slot slot, const schema::Signature& signature) {
  const schema::Parameter* owner = signature.owner_of(slot);
  return slot >= schema::slot::first_name && (owner == nullptr || owner->is_passed());
}

void check_among(const TomlValue& where, const std::string& name, const Names& names,
                 std::string_view what) {
  if (std::count(names.begin(), names.end(), name) != 0) return;
  where.refuse(text("'{}' is not {}{}", name, what, did_you_mean(name, names)));
}

schema::CheckHints::Names read_names(const TomlValue* list, const Names& allowed,
                                     std::string_view what) {
  schema::CheckHints::Names names;
  if (list == nullptr) return names;
  for (const TomlValue& item : list->one_or_more()) {
    check_among(item, item.string(), allowed, what);
    names.insert(item.string());
  }
  return names;
}

void read_sizes(const TomlValue& table, const schema::Signature& signature,
                schema::CheckHints& hints) {
  Names names = parameters_where(
      signature, [](const schema::Parameter& p) { return p.is_buffer() && p.dimensions.empty(); });
  for (schema::Slot slot = schema::slot::first_name; slot < signature.scope.size(); ++slot) {
    if (is_chosen(slot, signature)) names.emplace_back(signature.scope.name(slot));
  }
  for (const TomlValue& list : table.members()) {
    check_among(list, list.key(), names, "an extent, an integer scalar or a [*] buffer");
    if (list.one_or_more().empty()) list.refuse(text("{} lists no sizes", list.key()));
    for (const TomlValue& size : list.one_or_more()) {
      hints.sizes[list.key()].push_back(size.integer());
    }
  }
}

schema::CheckHints::End read_end(const TomlValue& value, const schema::Signature& signature) {
  if (value.kind() != TomlValue::Kind::string) {
    if (!std::isfinite(value.number())) value.refuse("a range's ends must be finite");
    return {value.number(), std::nullopt};
  }
  const std::string& source = value.string();
  schema::Expression expression =
      value.blame([&] { return schema::Expression(source, signature.scope); });
  for (const schema::Slot input : expression.inputs()) {
    if (!signature.scope.find(value.key()) || is_chosen(input, signature)) continue;
    value.refuse(text("the range of {} can't use {}, which is worked out later", value.key(),
                      signature.scope.name(input)));
  }
  return {0, std::move(expression)};
}

void read_ranges(const TomlValue& table, const schema::Signature& signature,
                 std::span<const std::string> globals, schema::CheckHints& hints) {
  Names names =
      parameters_where(signature, [](const schema::Parameter& p) { return p.role != Role::out; });
  names.insert(names.end(), globals.begin(), globals.end());
  for (const TomlValue& range : table.members()) {
    check_among(range, range.key(), names, "an input or a global");
    if (range.items().size() != 2) range.refuse("a range is [LOWEST, HIGHEST]");
    const auto& [low, high] = hints.ranges[range.key()] = {read_end(range.items()[0], signature),
                                                           read_end(range.items()[1], signature)};
    if (!low.expression && !high.expression && low.number > high.number) {
      range.refuse(text("the range of {} ends before it starts", range.key()));
    }
  }
}

Names read_words(const TomlValue* value) {
  Names words;
  if (value == nullptr) return words;
  std::string line = value->string();
  std::replace_if(line.begin(), line.end(), is_space, ' ');
  for (const std::string_view word : split(line, ' ')) {
    if (word.empty()) continue;
    if (word.find('=') == std::string_view::npos || word.starts_with('=')) {
      value->refuse(text("'{:.80}' must be NAME=VALUE, with no spaces", word));
    }
    words.emplace_back(word);
  }
  return words;
}

Dim3 axes_in(const TomlValue& table, std::string_view key) {
  return table.find(key) != nullptr ? read_axes(table.at(key)) : Dim3{};
}

schema::CheckHints::Example read_example(const TomlValue& table,
                                         const schema::Signature& signature) {
  table.allow_only({"call", "expect", "globals", "grid", "block", "shared"});
  schema::CheckHints::Example example{read_words(&table.at("call")),
                                      read_words(table.find("expect")),
                                      read_words(table.find("globals")),
                                      {axes_in(table, "grid"), axes_in(table, "block")},
                                      table.line()};
  if (const TomlValue* shared = table.find("shared")) example.launch.shared = shared->integer();
  const Names outputs =
      parameters_where(signature, [](const schema::Parameter& p) { return p.is_written(); });
  for (const std::string& word : example.expect) {
    check_among(table.at("expect"), word.substr(0, word.find('=')), outputs, "an output");
  }
  return example;
}

}  // namespace

schema::CheckHints read_check_hints(const TomlValue& table, const schema::Signature& signature,
                                    std::span<const std::string> globals) {
  table.allow_only({"sizes", "ranges", "sorted", "distinct", "any_order", "ignore", "tolerance",
                    "skip", "examples"});
  const Names inputs = parameters_where(signature, [](const schema::Parameter& p) {
    return p.role == Role::in || p.role == Role::inout;
  });
  const Names outputs =
      parameters_where(signature, [](const schema::Parameter& p) { return p.is_written(); });

  schema::CheckHints hints;
  if (const TomlValue* sizes = table.find("sizes")) read_sizes(*sizes, signature, hints);
  if (const TomlValue* ranges = table.find("ranges")) {
    read_ranges(*ranges, signature, globals, hints);
  }
  hints.sorted = read_names(table.find("sorted"), inputs, "an input buffer");
  hints.distinct = read_names(table.find("distinct"), inputs, "an input buffer");
  hints.any_order = read_names(table.find("any_order"), outputs, "an output");
  hints.ignore = read_names(table.find("ignore"), outputs, "an output");
  if (const TomlValue* tolerance = table.find("tolerance")) {
    hints.tolerance = tolerance->number();
    if (!(tolerance->number() >= 0)) tolerance->refuse("tolerance must be 0 or more");
  }
  if (const TomlValue* skip = table.find("skip")) {
    hints.skip = skip->string();
    if (hints.skip.empty()) skip->refuse("skip must say why");
  }
  if (const TomlValue* examples = table.find("examples")) {
    for (const TomlValue& item : examples->items()) {
      hints.examples.push_back(read_example(item, signature));
    }
  }
  return hints;
}

void hint_at_limits(const schema::Signature& signature, schema::CheckHints& hints) {
  for (const schema::Parameter& scalar : signature.parameters) {
    if (!scalar.allowed || hints.sizes.contains(scalar.name) ||
        hints.ranges.contains(scalar.name)) {
      continue;
    }
    const auto& [min, max, choices, wording] = *scalar.allowed;
    if (!choices.empty() && schema::is_integer(scalar.type)) {
      for (const auto choice : choices) {
        hints.sizes[scalar.name].push_back(static_cast<std::int64_t>(choice));
      }
      continue;
    }
    // An end that is open lies near the other, unless sizes are to be tried up to it.
    const double span = scalar.in_formula ? 0x1p40 : 4;
    auto low = static_cast<double>(choices.empty() ? min : choices.front());
    auto high = static_cast<double>(choices.empty() ? max : choices.front());
    if (std::isinf(low)) low = std::min(high - 1, 0.0);
    if (std::isinf(high)) high = low + span;
    if (schema::is_integer(scalar.type)) {
      low = std::max(low, static_cast<double>(scalar.range.min));
      high = std::min(high, static_cast<double>(scalar.range.max));
    }
    hints.ranges[scalar.name] = {{{low, {}}, {high, {}}}};
  }
}

}  // namespace kerndock::manifest
