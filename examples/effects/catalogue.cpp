#include "catalogue.hpp"

#include <iostream>

namespace {

void print_setting(const kerndock::ParameterInfo& setting) {
  std::cout << "  " << setting.meta["label"].text().value_or(setting.name) << ": " << setting.name;
  if (const auto value = setting.default_value.number()) std::cout << '=' << *value;
  if (const auto min = setting.min.number()) std::cout << ", from " << *min;
  if (const auto max = setting.max.number()) std::cout << ", up to " << *max;
  if (const auto unit = setting.meta["unit"].text()) std::cout << ' ' << *unit;
  for (const auto& [name, value] : setting.choices.members()) {
    std::cout << ", " << value.number().value_or(0) << " for " << name;
  }
  std::cout << (setting.doc.empty() ? "" : ". ") << setting.doc << '\n';
}

}  // namespace

void print_kernel(const kerndock::KernelInfo& kernel) {
  std::cout << kernel.name;
  if (const auto label = kernel.meta["label"].text()) std::cout << " \"" << *label << '"';
  if (const auto category = kernel.meta["category"].text()) std::cout << " in " << *category;
  std::cout << ": " << kernel.doc << '\n';
  for (const kerndock::ParameterInfo& parameter : kernel.parameters) {
    if (parameter.role == kerndock::Role::scalar && !parameter.inferable) print_setting(parameter);
  }
}

void print_filters(const kerndock::Runtime& runtime) {
  const std::vector<kerndock::Kernel> filters = runtime.implementing(
      "image_filter", {"in u8x4 image[rows, cols]", "out u8x4 out[rows, cols]"});
  for (const kerndock::Kernel& filter : filters) print_kernel(filter.info());

  for (const kerndock::PluginInfo& plugin : runtime.plugins()) {
    if (const auto vendor = plugin.meta["vendor"].text()) {
      std::cout << plugin.name << ' ' << plugin.version << " is by " << *vendor << '\n';
    }
  }
}
