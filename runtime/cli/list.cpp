#include "list.hpp"

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "kerndock/runtime.hpp"

namespace kerndock::cli {
namespace {

constexpr std::string_view indent = "      ";

std::string spell_key(const std::string& key) {
  return is_identifier(key) ? key : json_string(key);
}

/// As a manifest would, on one line.
std::string spell(const Meta& meta) {
  if (const auto flag = meta.boolean()) return *flag ? "true" : "false";
  if (const auto integer = meta.integer()) return std::to_string(*integer);
  if (const auto real = meta.number()) return text("{}", *real);
  if (const auto words = meta.text()) return json_string(*words);
  std::vector<std::string> parts;
  for (const Meta& item : meta.items()) parts.push_back(spell(item));
  for (const auto& [key, value] : meta.members()) {
    parts.push_back(text("{} = {}", spell_key(key), spell(value)));
  }
  if (std::holds_alternative<Meta::List>(meta.value)) return text("[{}]", join(parts, ", "));
  return parts.empty() ? "{}" : text("{{ {} }}", join(parts, ", "));
}

void print_doc(const std::string& doc, Detail detail, std::string_view margin, std::ostream& out) {
  if (trim(doc).empty()) return;
  for (const std::string_view line : split(trim(doc), '\n')) {
    out << (line.empty() ? "" : margin) << line << '\n';
    if (detail == Detail::brief) return;
  }
}

void print_fact(std::string_view label, const std::vector<std::string>& parts, std::ostream& out) {
  if (!parts.empty()) out << text("{}{} {}\n", indent, label, join(parts, ", "));
}

void print_meta(const Meta& meta, std::ostream& out) {
  if (!meta.members().empty()) print_fact("meta", {spell(meta)}, out);
}

/// `mode: default linear; nearest (0) or linear (1)`, and then its doc.
void print_setting(const ParameterInfo& parameter, const Meta& given, Detail detail,
                   std::ostream& out) {
  std::vector<std::string> facts;
  if (parameter.default_value.has_value()) {
    facts.push_back("default " + given["default"].text().value_or(spell(parameter.default_value)));
  }
  for (const char* key : {"min", "max"}) {
    if (given[key].has_value()) facts.push_back(text("{} {}", key, spell(given[key])));
  }
  std::vector<std::string> choices;
  for (const auto& [name, value] : parameter.choices.members()) {
    choices.push_back(text("{} ({})", name, spell(value)));
  }
  if (!choices.empty()) facts.push_back(list_of(choices, "or"));
  if (!parameter.meta.members().empty()) facts.push_back("meta " + spell(parameter.meta));
  out << text("{}{}:{}{}\n", indent, parameter.name, facts.empty() ? "" : " ", join(facts, "; "));
  print_doc(parameter.doc, detail, text("{}    ", indent), out);
}

}  // namespace

void print_heading(const PluginInfo& plugin, Detail detail, std::ostream& out) {
  out << text("{} {}  {}{}\n", plugin.name, plugin.version, plugin.path,
              plugin.is_isolated ? "  # isolated" : "");
  print_doc(plugin.doc, detail, indent, out);
  for (const auto& [name, range] : plugin.requirements) {
    print_fact("requires", {text("{} {}", name, range)}, out);
  }
  print_meta(plugin.meta, out);
}

void print_kernel(const KernelInfo& kernel, Detail detail, std::ostream& out, bool is_private) {
  out << text("  {}{}{}\n", kernel.name, kernel.signature, is_private ? "  # private" : "");
  print_doc(kernel.doc, detail, indent, out);
  print_fact("implements", kernel.implements, out);
  print_meta(kernel.meta, out);
  std::vector<std::string> state;
  for (const ParameterInfo& parameter : kernel.parameters) {
    if (parameter.role == Role::state) state.push_back(parameter.name);
    const Meta& given = kernel.args[parameter.name];
    if (!given.members().empty() || parameter.default_value.has_value()) {
      print_setting(parameter, given, detail, out);
    }
  }
  if (detail == Detail::brief) return;
  for (const auto& [name, values] : kernel.constants) {
    std::vector<std::string> numbers;
    for (const std::int64_t value : values) numbers.push_back(std::to_string(value));
    print_fact(text("constant {}:", name), numbers, out);
  }
  print_fact("keeps between calls:", state, out);
  if (!kernel.backward.kernel.empty()) print_fact("backward:", {kernel.backward.kernel}, out);
  print_fact("saved for it:", kernel.backward.saved, out);
  for (std::size_t step = 0; step < kernel.steps.size(); ++step) {
    print_fact(text("step {}:", step + 1), {kernel.steps[step]}, out);
  }
}

void print_globals(const PluginInfo& plugin, std::ostream& out) {
  for (const GlobalInfo& global : plugin.globals) {
    out << text("  {}: global {}[{}]\n", global.name, to_string(global.type), global.count);
  }
}

Listing::Listing(Config config) {
  try {
    plugins = Runtime::list_plugins(config);
  } catch (const Error& error) {
    if (std::exchange(config.pipelines, {}).empty()) throw;
    config.log_level = "off";  // It has said the rest already.
    plugins = Runtime::list_plugins(config);
    warnings.push_back(
        text("leaving out the pipelines, with which no runtime can start: {}", error.what()));
  }
}

void print(const Listing& listing, std::ostream& out) {
  for (const PluginInfo& plugin : listing.plugins) {
    print_heading(plugin, Detail::brief, out);
    for (const KernelInfo& kernel : plugin.kernels) print_kernel(kernel, Detail::brief, out);
    print_globals(plugin, out);
  }
}

std::vector<PluginInfo> keep_claims(std::vector<PluginInfo> plugins, const std::string& interface) {
  for (PluginInfo& plugin : plugins) {
    std::erase_if(plugin.kernels, [&](const KernelInfo& kernel) {
      return std::ranges::count(kernel.implements, interface) == 0;
    });
    plugin.globals.clear();
  }
  std::erase_if(plugins, [](const PluginInfo& plugin) { return plugin.kernels.empty(); });
  return plugins;
}

}  // namespace kerndock::cli
