// What the C API tells of plugins, and of the interfaces that their kernels claim.

#include <deque>

#include "boundary.hpp"
#include "handles.hpp"
#include "meta.hpp"
#include "values.hpp"

using namespace kerndock::c;

struct kerndock_plugin_info : kerndock::PluginInfo {
  explicit kerndock_plugin_info(PluginInfo plugin) : PluginInfo(std::move(plugin)) {
    kerndock::Meta::Table table;
    for (const auto& [other, range] : requirements) table.push_back({other, {range}});
    ranges.value = std::move(table);
  }

  kerndock::Meta ranges;
};

struct kerndock_plugins {
  explicit kerndock_plugins(const std::vector<kerndock::PluginInfo>& plugins)
      : all(plugins.begin(), plugins.end()) {}

  std::vector<kerndock_plugin_info> all;
};

struct kerndock_kernels {
  explicit kerndock_kernels(const std::vector<kerndock::Kernel>& kernels)
      : all(kernels.begin(), kernels.end()) {}

  std::deque<kerndock_kernel> all;
};

kerndock_status kerndock_runtime_plugins(const kerndock_runtime* runtime,
                                         kerndock_plugins** plugins) {
  return create(plugins, [&] { return KERNDOCK_NEED(runtime)->value.plugins(); });
}

kerndock_status kerndock_list_plugins(const kerndock_config* config, kerndock_plugins** plugins) {
  return create(plugins, [&] {
    return kerndock::Runtime::list_plugins(
        config != nullptr ? config->value : kerndock::Config::from_environment());
  });
}

void kerndock_plugins_destroy(kerndock_plugins* plugins) { destroy(plugins); }

size_t kerndock_plugins_count(const kerndock_plugins* plugins) {
  return plugins != nullptr ? plugins->all.size() : 0;
}

const kerndock_plugin_info* kerndock_plugins_at(const kerndock_plugins* plugins, size_t index) {
  return index < kerndock_plugins_count(plugins) ? &plugins->all[index] : nullptr;
}

const char* kerndock_plugin_name(const kerndock_plugin_info* plugin) {
  return lend(plugin, &kerndock_plugin_info::name);
}

const char* kerndock_plugin_version(const kerndock_plugin_info* plugin) {
  return lend(plugin, &kerndock_plugin_info::version);
}

const char* kerndock_plugin_path(const kerndock_plugin_info* plugin) {
  return lend(plugin, &kerndock_plugin_info::path);
}

const char* kerndock_plugin_doc(const kerndock_plugin_info* plugin) {
  return lend(plugin, &kerndock_plugin_info::doc);
}

const kerndock_meta* kerndock_plugin_meta(const kerndock_plugin_info* plugin) {
  return lend(plugin, &kerndock_plugin_info::meta);
}

const kerndock_meta* kerndock_plugin_requires(const kerndock_plugin_info* plugin) {
  return lend(plugin, &kerndock_plugin_info::ranges);
}

const char* kerndock_plugin_kernel(const kerndock_plugin_info* plugin, size_t index) {
  return plugin != nullptr && index < plugin->kernels.size() ? lend(plugin->kernels[index].name)
                                                             : nullptr;
}

kerndock_status kerndock_runtime_all_kernels(const kerndock_runtime* runtime,
                                             kerndock_kernels** kernels) {
  return create(kernels, [&] { return KERNDOCK_NEED(runtime)->value.kernels(); });
}

kerndock_status kerndock_runtime_implementing(const kerndock_runtime* runtime, const char* name,
                                              const char* const* parameters, size_t count,
                                              kerndock_kernels** kernels) {
  return create(kernels, [&] {
    const kerndock::Runtime& offering = KERNDOCK_NEED(runtime)->value;
    const std::vector<std::string> wanted = to_strings(parameters, count, "parameters");
    return parameters != nullptr ? offering.implementing(KERNDOCK_NEED(name), wanted)
                                 : offering.implementing(KERNDOCK_NEED(name));
  });
}

void kerndock_kernels_destroy(kerndock_kernels* kernels) { destroy(kernels); }

size_t kerndock_kernels_count(const kerndock_kernels* kernels) {
  return kernels != nullptr ? kernels->all.size() : 0;
}

const kerndock_kernel* kerndock_kernels_at(const kerndock_kernels* kernels, size_t index) {
  return index < kerndock_kernels_count(kernels) ? &kernels->all[index] : nullptr;
}
