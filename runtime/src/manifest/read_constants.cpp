#include "manifest/read_constants.hpp"

#include <algorithm>
#include <map>

#include "base/fail.hpp"
#include "manifest/build_settings.hpp"
#include "manifest/keys.hpp"
#include "manifest/source_kind.hpp"

namespace kerndock::manifest {
namespace {

void check_constant_name(const TomlValue& list) {
  check_key_is_name(list, "constant");
  const std::string& name = list.key();
  // A report has the first two beside the constants.
  for (const char* word : {"block", "reason", "true", "false", "defined"}) {
    if (name == word) list.refuse(text("'{}' can't name a constant", name));
  }
  if (configures_libraries(name)) {
    list.refuse(text("'{}' can't name a constant: such macros are for the libraries", name));
  }
}

std::vector<std::int64_t> read_constant_values(const TomlValue& list) {
  const std::span<const TomlValue> items = list.one_or_more();
  if (items.empty() || items.size() > max_constant_values) {
    list.refuse(text("the constant {} must list from 1 to {} integers, not {}", list.key(),
                     max_constant_values, items.size()));
  }
  std::vector<std::int64_t> values;
  for (const TomlValue& item : items) {
    const bool is_flag = item.kind() == TomlValue::Kind::boolean;
    const std::int64_t value = is_flag ? std::int64_t{item.boolean()} : item.integer();
    if (value == INT64_MIN) item.refuse(text("C++ has no way to write {}", value));
    if (std::ranges::count(values, value) != 0) {
      item.refuse(text("the constant {} lists {} twice", list.key(), value));
    }
    values.push_back(value);
  }
  return values;
}

bool stands_in_entry(const std::string& name, const TomlValue& table) {
  const TomlValue* entry = table.find("entry");
  if (entry != nullptr && entry->string().find("{" + name + "}") != std::string::npos) return true;
  const TomlValue* variants = table.find("variants");
  return variants != nullptr && std::ranges::any_of(variants->items(), [&](const TomlValue& each) {
           return stands_in_entry(name, each);
         });
}

bool agrees_with(std::span<const schema::Macro> macros, const schema::KernelSchema& kernel) {
  return std::ranges::all_of(kernel.constants, [&](const schema::Constant& constant) {
    const auto macro = std::ranges::find(macros, constant.name, &schema::Macro::name);
    return macro == macros.end() || macro->value == constant.values.front();
  });
}

}  // namespace

std::vector<schema::Constant> read_constants(const TomlValue& kernel) {
  const TomlValue* table = kernel.find("constants");
  if (table == nullptr) return {};
  if (table->members().size() > max_constants) {
    table->refuse(
        text("a kernel has at most {} constants, not {}", max_constants, table->members().size()));
  }
  std::vector<schema::Constant> constants;
  std::size_t combinations = 1;
  for (const TomlValue& list : table->members()) {
    check_constant_name(list);
    constants.push_back(
        {list.key(), read_constant_values(list), stands_in_entry(list.key(), kernel)});
    combinations *= constants.back().values.size();
    if (combinations > max_combinations) {
      table->refuse(text("constants has more than the limit of {} combinations", max_combinations));
    }
  }
  return constants;
}

void check_constants_names(const TomlValue& kernel, const schema::Signature& signature) {
  for (const auto& [name, value] : signature.scope.constants()) {
    const bool is_type =
        std::ranges::count(signature.scope.types(), name, &schema::TypeBinding::name) != 0;
    if (!is_type && signature.find(name) == nullptr) continue;
    kernel.at("constants")
        .at(name)
        .refuse(text("there is already a {} called {}", is_type ? "type" : "parameter", name));
  }
}

void check_defaults_are_admitted(const TomlValue& table, const schema::KernelSchema& kernel) {
  if (kernel.constants.empty() || kernel.variant_count() > 1) return;
  for (const auto& [kind, target, condition] : kernel.signatures[0].variants[0].clauses) {
    // Those that always hold have been dropped.
    if (kind != schema::Clause::Kind::require || !condition.inputs().empty()) continue;
    table.at("constants")
        .refuse(text("the defaults, {}, make a `require` into {}, which no call can meet",
                     schema::spell(schema::defaults_of(kernel.constants)), condition.source()));
  }
}

void check_is_not_defined(const schema::KernelSchema& kernel,
                          std::span<const std::string> defines) {
  for (const std::string& define : defines) {
    if (std::ranges::count(kernel.constants, macro_name(define), &schema::Constant::name) != 0) {
      fail(Code::bad_manifest, "{} is a constant of {}, so it can't be among the defines too",
           macro_name(define), kernel.name);
    }
  }
}

std::vector<schema::Macro> with_constants(std::vector<schema::Macro> macros,
                                          const schema::KernelSchema& kernel,
                                          const NamedIntegers& values) {
  for (std::size_t i = 0; i < values.size(); ++i) {
    auto macro = std::ranges::find(macros, values[i].first, &schema::Macro::name);
    if (macro == macros.end()) macro = macros.insert(macro, {values[i].first});
    macro->value = values[i].second;
    macro->is_in_entry = macro->is_in_entry || kernel.constants[i].is_in_entry;
  }
  return macros;
}

void share_macros(std::span<const TomlValue> tables, std::span<schema::KernelSchema> kernels) {
  constexpr std::size_t max_macros = 256;
  const auto defaults = [](const schema::KernelSchema& kernel) {
    return schema::defaults_of(kernel.constants);
  };
  std::map<std::string, std::vector<schema::Macro>> by_file;
  for (const schema::KernelSchema& kernel : kernels) {
    if (kernel.constants.empty()) continue;
    std::vector<schema::Macro>& macros = by_file[kernel.sources.front()];
    for (const schema::Macro& macro : with_constants({}, kernel, defaults(kernel))) {
      const auto known = std::ranges::find(macros, macro.name, &schema::Macro::name);
      if (known == macros.end()) {
        macros.push_back(macro);
      } else {
        known->is_in_entry = known->is_in_entry || macro.is_in_entry;
      }
    }
    if (macros.size() > max_macros) {
      tables[&kernel - kernels.data()].refuse(
          text("the kernels of one file have at most {} constants between them", max_macros));
    }
  }
  for (schema::KernelSchema& kernel : kernels) {
    if (kernel.sources.empty() || !by_file.contains(kernel.sources.front())) continue;
    const std::vector<schema::Macro>& macros = by_file.at(kernel.sources.front());
    kernel.macros = with_constants(macros, kernel, defaults(kernel));
    if (agrees_with(macros, kernel)) continue;
    for (std::string& source : kernel.sources) source = name_of_code(source, defaults(kernel));
  }
}

}  // namespace kerndock::manifest
