#include "describe.hpp"

#include <array>

#include "convert.hpp"

namespace kerndock::python {
namespace {

/// Where there is none, it is empty.
nb::dict to_dict(const Meta& table) {
  nb::dict members;
  for (const auto& [key, value] : table.members()) members[to_str(key)] = to_plain(value);
  return members;
}

nb::object to_parameter(const ParameterInfo& info) {
  constexpr std::array roles{"scalar", "computed", "in", "out", "inout", "scratch", "state"};
  nb::list types;
  for (const Type type : info.types) types.append(to_str(to_string(type)));
  nb::object by_default = to_plain(info.default_value);
  if (!info.default_value.items().empty()) by_default = nb::tuple(by_default);
  return helper("_schema", "Parameter")(
      to_str(info.name), to_str(info.spelling), roles.at(static_cast<std::size_t>(info.role)),
      nb::tuple(types), to_strs(info.extents), info.optional, info.zeroed, info.inferable,
      info.texture, info.tensor_map, info.member, to_str(info.doc), by_default, to_plain(info.min),
      to_plain(info.max), to_dict(info.choices), to_dict(info.meta), info.by_name, info.strided);
}

}  // namespace

nb::object to_plain(const Meta& meta) {
  if (const auto flag = meta.boolean()) return nb::bool_(*flag);
  if (const auto integer = meta.integer()) return nb::int_(*integer);
  if (const auto real = meta.number()) return nb::float_(*real);
  if (const auto text = meta.text()) return to_str(*text);
  if (std::holds_alternative<Meta::Table>(meta.value)) return to_dict(meta);
  if (!meta.has_value()) return nb::none();
  nb::list items;
  for (const Meta& item : meta.items()) items.append(to_plain(item));
  return items;
}

nb::tuple to_strs(const std::vector<std::string>& texts) {
  nb::list strs;
  for (const std::string& text : texts) strs.append(to_str(text));
  return nb::tuple(strs);
}

nb::tuple parameters_of(const KernelInfo& kernel) {
  nb::list all;
  for (const ParameterInfo& info : kernel.parameters) all.append(to_parameter(info));
  return nb::tuple(all);
}

nb::tuple overloads_of(const KernelInfo& kernel) {
  nb::list all;
  for (const OverloadInfo& info : kernel.overloads) {
    const nb::dict types;
    for (const auto& [name, type] : info.types) types[to_str(name)] = to_str(to_string(type));
    all.append(types);
  }
  return nb::tuple(all);
}

nb::dict constants_of(const KernelInfo& kernel) {
  nb::dict all;
  for (const auto& [name, values] : kernel.constants) {
    nb::list numbers;
    for (const std::int64_t value : values) numbers.append(value);
    all[to_str(name)] = nb::tuple(numbers);
  }
  return all;
}

nb::object backward_name_of(const KernelInfo& kernel) {
  return kernel.backward.kernel.empty() ? nb::none() : nb::object(to_str(kernel.backward.kernel));
}

nb::object to_kernel_info(const KernelInfo& kernel) {
  return helper("_schema", "KernelInfo")(
      to_str(kernel.name), to_str(kernel.doc), to_strs(kernel.implements), to_dict(kernel.meta),
      to_dict(kernel.args), to_strs(kernel.steps), parameters_of(kernel), to_strs(kernel.extents),
      overloads_of(kernel), backward_name_of(kernel), to_strs(kernel.backward.saved),
      constants_of(kernel));
}

nb::object to_plugin(const PluginInfo& plugin, const nb::list& kernels) {
  const nb::dict ranges;
  for (const auto& [name, range] : plugin.requirements) ranges[to_str(name)] = to_str(range);
  return helper("_schema", "Plugin")(to_str(plugin.name), to_str(plugin.version),
                                     to_str(plugin.path), to_str(plugin.doc), to_dict(plugin.meta),
                                     ranges, nb::tuple(kernels), plugin.is_isolated);
}

}  // namespace kerndock::python
