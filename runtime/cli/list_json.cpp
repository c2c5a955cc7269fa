#include "list_json.hpp"

#include <cmath>
#include <nlohmann/json.hpp>

namespace kerndock::cli {

using nlohmann::ordered_json;

namespace {

ordered_json meta_to_json(const Meta& meta) {
  if (const auto flag = meta.boolean()) return *flag;
  if (const auto integer = meta.integer()) return *integer;
  if (const auto real = meta.number()) return number_to_json(*real);
  if (const auto words = meta.text()) return *words;
  if (std::holds_alternative<Meta::List>(meta.value)) {
    ordered_json items = ordered_json::array();
    for (const Meta& item : meta.items()) items.push_back(meta_to_json(item));
    return items;
  }
  // The keys are distinct, so there is no need for a search before each is added.
  ordered_json::object_t members;
  members.reserve(meta.members().size());
  for (const auto& [key, value] : meta.members()) members.emplace_back(key, meta_to_json(value));
  return members;
}

}  // namespace

void write_json(const ordered_json& json, std::ostream& out) {
  // A path need not be UTF-8.
  out << json.dump(-1, ' ', false, ordered_json::error_handler_t::replace) << '\n';
}

ordered_json number_to_json(double value) {
  if (std::isnan(value)) return "nan";
  if (std::isinf(value)) return value < 0 ? "-inf" : "inf";
  return value;
}

ordered_json plugin_to_json(const PluginInfo& plugin) {
  ordered_json ranges = ordered_json::object();
  for (const auto& [name, range] : plugin.requirements) ranges[name] = range;
  ordered_json json{
      {"name", plugin.name}, {"version", plugin.version},         {"path", plugin.path},
      {"doc", plugin.doc},   {"meta", meta_to_json(plugin.meta)}, {"requires", ranges}};
  if (plugin.is_isolated) json["isolated"] = true;
  return json;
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
  json["implements"] = kernel.implements;
  json["meta"] = meta_to_json(kernel.meta);
  json["args"] = meta_to_json(kernel.args);
  for (const auto& [name, values] : kernel.constants) json["constants"][name] = values;
  if (!kernel.steps.empty()) json["steps"] = kernel.steps;
  if (!kernel.backward.kernel.empty()) {
    json["backward"] = kernel.backward.kernel;
    json["saved"] = kernel.backward.saved;
  }
  return json;
}

ordered_json listing_to_json(const std::vector<PluginInfo>& plugins) {
  ordered_json kernels = ordered_json::array();
  ordered_json globals = ordered_json::array();
  ordered_json described = ordered_json::array();
  for (const PluginInfo& plugin : plugins) {
    described.push_back(plugin_to_json(plugin));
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
  return {{"kernels", kernels}, {"globals", globals}, {"plugins", described}};
}

}  // namespace kerndock::cli
