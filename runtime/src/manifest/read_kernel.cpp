#include "manifest/read_kernel.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "manifest/check_hints.hpp"
#include "manifest/keys.hpp"
#include "manifest/meta.hpp"
#include "manifest/read_args.hpp"
#include "manifest/read_constants.hpp"
#include "manifest/read_signature.hpp"
#include "manifest/read_steps.hpp"
#include "manifest/read_variant.hpp"
#include "manifest/source_kind.hpp"
#include "manifest/spelled_out.hpp"

namespace kerndock::manifest {
namespace {

/// Every combination of a kernel's `types`.
std::vector<schema::TypeBindings> read_types(const TomlValue* types) {
  std::vector<schema::TypeBindings> combinations(1);
  if (types == nullptr) return combinations;
  if (types->members().size() > schema::max_parameters) {
    types->refuse(text("types has more names than the {} parameters that could use them",
                       schema::max_parameters));
  }
  for (const TomlValue& choices : types->members()) {
    check_key_is_name(choices, "type");
    if (choices.one_or_more().empty()) choices.refuse(text("{} lists no types", choices.key()));
    if (combinations.size() * choices.one_or_more().size() > max_functions) {
      types->refuse(text("types has more than {} combinations", max_functions));
    }
    std::vector<schema::TypeBindings> extended;
    for (const schema::TypeBindings& combination : combinations) {
      for (const TomlValue& choice : choices.one_or_more()) {
        const std::string& spelling = choice.string();
        extended.push_back(combination);
        extended.back().push_back(
            {choices.key(), choice.blame([&] { return schema::parse_type(spelling); })});
      }
    }
    combinations = std::move(extended);
  }
  return combinations;
}

/// The items of `variants`, then null for the kernel's own keys unless an item always holds.
std::vector<const TomlValue*> list_variants(const TomlValue& kernel) {
  std::vector<const TomlValue*> variants;
  const auto ends_in_catch_all = [&] {
    return !variants.empty() && variants.back()->find("when") == nullptr;
  };
  if (const TomlValue* list = kernel.find("variants")) {
    for (const TomlValue& variant : list->items()) {
      variant.allow_only({"when", "entry", "threads", "grid", "block", "tunable", "shared",
                          "require", "cluster", "cooperative", "pointwise"});
      if (ends_in_catch_all()) variant.refuse("the variant before this has no `when`, so hides it");
      variants.push_back(&variant);
    }
  }
  if (!ends_in_catch_all()) variants.push_back(nullptr);
  return variants;
}

std::string symbol_name(const std::string& kernel, const schema::TypeBindings& types,
                        std::size_t variant) {
  std::vector<std::string> names;
  for (const schema::TypeBinding& binding : types) names.push_back(to_string(binding.type));
  return kernel + (names.empty() ? "" : "<" + join(names, ",") + ">") +
         (variant == 0 ? "" : text("#{}", variant));
}

void check_types_are_used(const TomlValue* types, const schema::Signature& signature) {
  if (types == nullptr) return;
  for (const TomlValue& type : types->members()) {
    const auto uses = [&](const schema::Parameter& p) {
      return p.is_passed() && p.type_name == type.key();
    };
    if (std::none_of(signature.parameters.begin(), signature.parameters.end(), uses)) {
      type.refuse(text("no argument has the type {}, so no call could choose it", type.key()));
    }
  }
}

bool read_host(const TomlValue& kernel) {
  const TomlValue* host = kernel.find("host");
  if (host == nullptr || (host->kind() == TomlValue::Kind::boolean && !host->boolean())) {
    return false;
  }
  for (const char* key :
       {"threads", "grid", "block", "shared", "cluster", "cooperative", "pointwise", "constants"}) {
    if (const TomlValue* value = kernel.find(key)) {
      value->refuse(text("a host function is not launched, so it has no {}", key));
    }
  }
  return true;
}

std::vector<schema::Expectation> read_expects(const TomlValue& list,
                                              const std::vector<std::string>& globals) {
  using Kind = schema::Expectation::Kind;
  constexpr std::string_view prefix = "globals.";
  std::vector<schema::Expectation> expects;
  std::set<std::string> seen;
  for (const TomlValue& item : list.one_or_more()) {
    const std::string& word = item.string();
    if (!seen.insert(word).second) continue;
    const std::string name = word.starts_with(prefix) ? word.substr(prefix.size()) : "";
    if (word == "block" || word == "shared") {
      expects.push_back({word == "block" ? Kind::block : Kind::shared});
    } else if (std::find(globals.begin(), globals.end(), name) != globals.end()) {
      expects.push_back({Kind::global, name});
    } else {
      item.refuse(
          text("expects takes block, shared, or globals.NAME for one of [globals], not "
               "'{:.128}'",
               word));
    }
  }
  return expects;
}

std::vector<std::string> read_interfaces(const TomlValue& list) {
  constexpr std::size_t max_interfaces = 64;
  if (list.one_or_more().size() > max_interfaces) {
    list.refuse(text("a kernel implements at most {} interfaces", max_interfaces));
  }
  std::vector<std::string> names;
  for (const TomlValue& item : list.one_or_more()) {
    const std::string& name = item.string();
    const auto is_visible = [](unsigned char c) { return c > ' ' && c != 0x7f; };
    if (name.empty() || name.size() > max_name_length || !std::ranges::all_of(name, is_visible)) {
      item.refuse(text("'{:.128}' can't name an interface: use up to {} characters, and no spaces",
                       name, max_name_length));
    }
    if (std::ranges::count(names, name) == 0) names.push_back(name);
  }
  return names;
}

void read_what_hosts_learn(const TomlValue& table, schema::KernelSchema& kernel) {
  kernel.is_private = is_set(table, "private");
  kernel.meta = read_table(table, "meta");
  kernel.args = read_table(table, "args");
  if (const TomlValue* interfaces = table.find("implements")) {
    kernel.implements = read_interfaces(*interfaces);
    if (kernel.is_private && !kernel.implements.empty()) {
      interfaces->refuse("no host can find a private kernel, so it implements nothing");
    }
  }
}

void read_signatures(const TomlValue& table, const NamedIntegers& constants,
                     schema::KernelSchema& kernel) {
  const std::vector<const TomlValue*> variants = list_variants(table);
  std::size_t count = 0;
  for (const schema::TypeBindings& types : read_types(table.find("types"))) {
    schema::Signature signature =
        read_signature(table.at("params"), schema::Scope(types, constants), kernel.may_overlap);
    check_constants_names(table, signature);
    if (const TomlValue* args = table.find("args")) read_args(*args, signature);
    if (const TomlValue* steps = table.find("steps")) read_steps(*steps, signature);
    for (std::size_t i = 0; i < variants.size(); ++i) {
      if (count == max_functions) {
        table.refuse(text("types and variants make more than {} functions", max_functions));
      }
      schema::Variant variant = read_variant(table, variants[i], signature);
      variant.index = count++;
      variant.symbol = symbol_name(kernel.name, types, variants[i] != nullptr ? i + 1 : 0);
      variant.declares_grid = variant.declares_grid || kernel.host || !signature.steps.empty();
      signature.variants.push_back(std::move(variant));
    }
    kernel.signatures.push_back(std::move(signature));
  }
}

}  // namespace

schema::KernelSchema read_kernel(const TomlValue& table, const std::string& plugin,
                                 const std::vector<std::string>& globals,
                                 const NamedIntegers* constants) {
  check_key_is_name(table, "kernel");
  table.allow_only({"doc",      "source",      "entry",    "params",  "threads",     "grid",
                    "block",    "tunable",     "shared",   "require", "types",       "variants",
                    "in_place", "may_overlap", "barrier",  "cluster", "cooperative", "overridable",
                    "host",     "check",       "expects",  "args",    "meta",        "implements",
                    "private",  "steps",       "backward", "saved",   "pointwise",   "constants"});
  schema::KernelSchema kernel;
  kernel.name = table.key();
  kernel.full_name = plugin + "." + kernel.name;
  kernel.doc = string_or(table, "doc", "");
  kernel.line = table.line();
  kernel.in_place = is_set(table, "in_place");
  kernel.may_overlap = is_set(table, "may_overlap");
  kernel.barrier = is_set(table, "barrier");
  kernel.overridable = is_set(table, "overridable");
  kernel.host = read_host(table);
  if (!is_made_of_steps(table)) kernel.sources = read_sources(table.at("source"), kernel.host);
  read_what_hosts_learn(table, kernel);

  kernel.constants = read_constants(table);
  read_signatures(table, constants != nullptr ? *constants : schema::defaults_of(kernel.constants),
                  kernel);
  if (constants == nullptr) check_defaults_are_admitted(table, kernel);
  check_types_are_used(table.find("types"), kernel.signatures.front());
  if (!kernel.is_launched() && !kernel.signatures.front().descriptors.empty()) {
    table.at("params").refuse(
        text("{} can't take a texture or a tensor map: have it take the buffer, and pass that to a "
             "kernel that does",
             kernel.host ? "a host function" : "a kernel with steps"));
  }
  if (const TomlValue* expects = table.find("expects")) {
    kernel.expects = read_expects(*expects, globals);
  }
  schema::CheckHints hints;
  if (const TomlValue* check = table.find("check")) {
    hints = read_check_hints(*check, kernel.signatures.front(), globals);
  }
  hint_at_limits(kernel.signatures.front(), hints);
  kernel.hints = std::make_shared<schema::CheckHints>(std::move(hints));
  return kernel;
}

}  // namespace kerndock::manifest
