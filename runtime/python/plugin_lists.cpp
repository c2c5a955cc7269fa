#include "plugin_lists.hpp"

#include <memory>
#include <vector>

#include "config.hpp"
#include "convert.hpp"
#include "describe.hpp"
#include "kernel_type.hpp"

namespace kerndock::python {

nb::list plugins_of(const RuntimeObject& self) {
  const Runtime& runtime = self.shared.runtime();
  const std::vector<PluginInfo> offered = without_gil([&] { return runtime.plugins(); });
  // To look a name up would follow an alias.
  const nb::dict by_name;
  for (const Kernel& kernel : without_gil([&] { return runtime.kernels(); })) {
    const std::shared_ptr<const Callee> callee = self.shared.callee_for(kernel);
    by_name[to_str(callee->name)] = to_python({self.shared, callee});
  }
  nb::list all;
  for (const PluginInfo& plugin : offered) {
    nb::list kernels;
    for (const KernelInfo& kernel : plugin.kernels) {
      const nb::str name = to_str(kernel.name);
      if (by_name.contains(name)) kernels.append(by_name[name]);
    }
    all.append(to_plugin(plugin, kernels));
  }
  return all;
}

nb::list list_plugins(nb::handle given, const nb::kwargs& settings) {
  const nb::object origin = helper("_origin", "Origin")(given, settings);
  const Config config = to_config(origin);
  nb::list all;
  for (const PluginInfo& plugin : without_gil([&] { return Runtime::list_plugins(config); })) {
    nb::list kernels;
    for (const KernelInfo& kernel : plugin.kernels) kernels.append(to_kernel_info(kernel));
    all.append(to_plugin(plugin, kernels));
  }
  return all;
}

}  // namespace kerndock::python
