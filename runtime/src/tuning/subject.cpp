#include "tuning/subject.hpp"

#include "base/fail.hpp"
#include "registry/tuned_code.hpp"
#include "tuning/variables.hpp"

namespace kerndock::tuning {

Subject::Subject(const registry::KernelEntry& entry, const std::string& function,
                 const backend::DeviceInfo& on)
    : kernel(entry),
      device(on),
      space(plugin().manifest(), entry.schema, function),
      standard{space.at(0)},
      standard_sum_(with_context(entry.schema.full_name + " can't be tuned", [&] {
        return registry::code_sum(plugin(), space.schema_for(standard));
      })) {}

std::vector<std::size_t> Subject::constants_to_try(std::vector<std::string>& warnings) const {
  if (space.size() == 1) return {0};
  const std::string code = kernel.plugin.source_text(kernel.schema);
  check_shares_no_variable(kernel, space.manifest_for(standard), code, device);
  for (const schema::Constant& constant : kernel.schema.constants) {
    const std::string& name = constant.name;
    if (!mentions(code, name) && !space.is_in_schema(name)) {
      warnings.push_back(text("neither the source nor the schema reads the constant {}", name));
    } else if (mentions(code, "#ifdef " + name)) {
      warnings.push_back(text("the constant {0} is always defined, so test it with #if {0}", name));
    }
  }
  return space.admitted(code);
}

Entrant Subject::entrant(const Configuration& configuration,
                         const backend::DeviceInfo& target) const {
  Entrant made{{},
               configuration.block,
               kernel.plugin.unopened_images(space.manifest_for(configuration), target)};
  for (const auto& [name, value] : configuration.constants) made.constants.push_back(value);
  return made;
}

void Subject::check_compiles() const {
  std::ignore = kernel.plugin.compile_unopened(space.manifest_for(standard), device);
}

Setup Subject::setup(const backend::DeviceInfo& target, const TuneOptions& options) const {
  return {.device = target.name,
          .manifest = plugin().manifest().source,
          .origin = plugin().manifest().origin,
          .kernel = kernel.schema.name,
          .function = space.variant().symbol,
          .standard = entrant(standard, target),
          .seed = options.seed,
          .timeout = options.timeout.count()};
}

std::string Subject::sum_of(const Configuration& configuration) const {
  std::string sum = registry::code_sum(plugin(), space.schema_for(configuration));
  if (registry::code_sum(plugin(), space.schema_for(standard)) != standard_sum_) {
    fail(Code::bad_plugin, "{}'s files changed while it was being tuned", kernel.schema.full_name);
  }
  return sum;
}

}  // namespace kerndock::tuning
