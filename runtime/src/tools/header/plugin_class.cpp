#include "tools/header/plugin_class.hpp"

#include <vector>

#include "base/text.hpp"
#include "compile/glue.hpp"
#include "kerndock/typed.hpp"
#include "tools/header/cpp_text.hpp"
#include "tools/header/kernel_text.hpp"

namespace kerndock::tools::header {
namespace {

/// It takes the plugin's name, what is expected of its kernels, and their functions.
constexpr std::string_view class_form = R"(class Plugin {{
 public:
  /// Throws if the runtime has no such plugin, or if its kernels no longer fit this header.
  explicit Plugin(const kerndock::Runtime& runtime)
      : kernels_(runtime, "{}", {{
{}        }}) {{}}

  /// The same kernels, each with state of its own. Its copies share that.
  [[nodiscard]] Plugin instance() const {{ return Plugin(kernels_.instance()); }}
  /// The handle that calls go through, by the kernel's name in the manifest.
  [[nodiscard]] const kerndock::Kernel& kernel(std::string_view name) const {{
    return kernels_.named(name);
  }}
{}
 private:
  explicit Plugin(typed::Kernels kernels) : kernels_(std::move(kernels)) {{}}

  typed::Kernels kernels_;
}};
)";

/// It takes a title, the namespace, what is in that, and what comes before and after it.
constexpr std::string_view file_form =
    R"({0}/// `kerndock header` wrote this. Run that again, rather than edit it.

#pragma once

#include <kerndock/typed.hpp>
{3}
namespace {1} {{

namespace typed = ::kerndock::typed;

{2}
}}  // namespace {1}
{4})";

std::string expectation_of(const KernelInfo& kernel, const std::string& name) {
  std::vector<std::string> facts;
  for (const std::string& fact : typed::facts_of(kernel)) facts.push_back(compile::c_string(fact));
  return wrapped(text("          {{\"{}\", {{", name), facts, "}},");
}

}  // namespace

std::string write_plugin_class(const PluginInfo& plugin, const std::string& cpp_namespace) {
  std::vector<std::string> names;
  for (const KernelInfo& kernel : plugin.kernels) {
    names.push_back(kernel.name.substr(plugin.name.size() + 1));
  }
  const Identifiers functions = identifiers_for(names);
  KernelText all;
  std::string expected;
  for (std::size_t i = 0; i < names.size(); ++i) {
    const std::string& function = functions.at(names[i]);
    KernelText one = write_kernel(plugin.kernels[i], cpp_namespace, function, i);
    all.types += one.types;
    all.functions.append("\n").append(one.functions);
    all.identifiers.merge(one.identifiers);
    all.identifiers.insert(function);
    expected += expectation_of(plugin.kernels[i], names[i]);
  }
  // A program may well have macros such as `N` or `None`.
  std::string hide;
  std::string restore;
  for (const std::string& name : all.identifiers) {
    if (name.front() < 'A' || name.front() > 'Z') continue;
    hide += text("{1}#pragma push_macro(\"{0}\")\n#undef {0}\n", name, hide.empty() ? "\n" : "");
    restore += text("{1}#pragma pop_macro(\"{0}\")\n", name, restore.empty() ? "\n" : "");
  }
  const std::string title = text("Typed calls of {} {}.", plugin.name, plugin.version);
  const std::string contents =
      all.types + comment(plugin.doc, "") + text(class_form, plugin.name, expected, all.functions);
  return text(file_form, comment(title, ""), cpp_namespace, contents, hide, restore);
}

}  // namespace kerndock::tools::header
