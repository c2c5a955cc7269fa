#include "tools/header.hpp"

#include <array>
#include <system_error>

#include "base/fail.hpp"
#include "kerndock/runtime.hpp"
#include "manifest/describe.hpp"
#include "registry/discovery.hpp"
#include "tools/header/cpp_text.hpp"
#include "tools/header/plugin_class.hpp"

namespace kerndock::tools {
namespace {

PluginInfo describe_plugin_at(const HeaderOptions& options) {
  const std::unique_ptr<registry::Plugin> plugin = registry::read_plugin_at(options.plugin);
  std::error_code ignored;
  if (fs::equivalent(plugin->manifest().origin, options.output, ignored)) {
    fail(Code::bad_argument, "the header would replace {}", plugin->manifest().origin);
  }
  return manifest::describe(plugin->manifest(), plugin->location());
}

PluginInfo describe_plugin_called(const Config& config, const std::string& name) {
  std::vector<std::string> names;
  for (const PluginInfo& plugin : Runtime::list_plugins(config)) {
    if (plugin.name == name) return plugin;
    names.push_back(plugin.name);
  }
  fail(Code::not_found, "there is no plugin called '{}'{}", name, did_you_mean(name, names));
}

void check_namespace(const std::string& spelling) {
  const std::string parts = replace_all(spelling, "::", " ");
  for (const std::string_view part : split(parts, ' ')) {
    if (header::can_name_a_namespace(part) && spelling.find(' ') == std::string::npos) continue;
    fail(Code::bad_argument, "'{}' can't name the header's namespace", spelling);
  }
}

}  // namespace

HeaderReport write_header(const std::function<Config()>& config, const HeaderOptions& options) {
  if (!options.cpp_namespace.empty()) check_namespace(options.cpp_namespace);
  const bool is_name = manifest::is_plugin_name(options.plugin) && !is_file(options.plugin) &&
                       !is_file(fs::path(options.plugin) / manifest::manifest_file_name);
  const PluginInfo plugin =
      is_name ? describe_plugin_called(config(), options.plugin) : describe_plugin_at(options);
  HeaderReport report{
      options.output, plugin.name,
      options.cpp_namespace.empty() ? header::namespace_for(plugin.name) : options.cpp_namespace};
  for (const KernelInfo& kernel : plugin.kernels) report.kernels.push_back(kernel.name);
  const std::string source = header::write_plugin_class(plugin, report.cpp_namespace);
  if (options.output.has_parent_path()) make_folder(options.output.parent_path());
  overwrite_file(options.output, std::array{std::string_view(source)});
  return report;
}

}  // namespace kerndock::tools
