#include "list.hpp"

#include <nlohmann/json.hpp>

#include "base/text.hpp"

namespace kerndock::cli {

using nlohmann::ordered_json;

void print(const PluginInfo& plugin, std::ostream& out) {
  out << text("{} {}  {}\n", plugin.name, plugin.version, plugin.path);
  for (const KernelInfo& kernel : plugin.kernels) {
    out << text("  {}{}\n", kernel.name, kernel.signature);
    if (!kernel.doc.empty()) out << "      " << split(trim(kernel.doc), '\n').front() << '\n';
  }
  for (const GlobalInfo& global : plugin.globals) {
    out << text("  {}: global {}[{}]\n", global.name, to_string(global.type), global.count);
  }
}

void print(const std::vector<PluginInfo>& plugins, std::ostream& out) {
  for (const PluginInfo& plugin : plugins) print(plugin, out);
}

ordered_json schema_to_json(const KernelInfo& kernel) {
  ordered_json json{{"name", kernel.name}, {"doc", kernel.doc}, {"params", ordered_json::array()}};
  for (const ParameterInfo& parameter : kernel.parameters) {
    json["params"].push_back(parameter.spelling);
  }
  for (const OverloadInfo& overload : kernel.overloads) {
    ordered_json types;
    for (const auto& [name, type] : overload.types) types[name] = to_string(type);
    if (!types.is_null()) json["types"].push_back(types);
  }
  return json;
}

ordered_json listing_to_json(const std::vector<PluginInfo>& plugins) {
  ordered_json kernels = ordered_json::array();
  ordered_json globals = ordered_json::array();
  for (const PluginInfo& plugin : plugins) {
    for (const KernelInfo& kernel : plugin.kernels) {
      kernels.push_back(schema_to_json(kernel));
      kernels.back().update(
          {{"plugin", plugin.name}, {"version", plugin.version}, {"path", plugin.path}});
    }
    for (const GlobalInfo& global : plugin.globals) {
      globals.push_back(
          {{"name", global.name}, {"type", to_string(global.type)}, {"count", global.count}});
    }
  }
  return {{"kernels", kernels}, {"globals", globals}};
}

}  // namespace kerndock::cli
