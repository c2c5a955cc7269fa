#include "tools/run.hpp"

#include "base/fail.hpp"
#include "core/stream_state.hpp"
#include "registry/source_plugin.hpp"
#include "tools/arrays/array_file.hpp"

namespace kerndock::tools {

std::map<std::string, Array> read_globals(const RunOptions& options,
                                          const registry::KernelEntry& kernel,
                                          const Context& context) {
  std::map<std::string, Array> globals;
  for (const Assignment& assignment : options.globals) {
    const bool is_bare = assignment.name.find('.') == std::string::npos;
    const std::string name =
        (is_bare ? kernel.plugin.plugin().manifest().name + "." : "") + assignment.name;
    const Type type = context.registry.global(name).schema.type;
    globals[name] = with_context(name, [&] { return read_array(assignment.value, {type}); });
  }
  return globals;
}

KernelSlot& find_kernel(const std::string& name, Context& context) {
  for (std::size_t colon = 0; (colon = name.find(':', colon)) != std::string::npos; ++colon) {
    if (!manifest::source_kind(std::string_view(name).substr(0, colon))) continue;
    const std::vector<KernelSlot*> added = context.registry.add(
        registry::draft_plugin(name.substr(0, colon), name.substr(colon + 1),
                               context.device().info(), context.registry.jit()));
    if (added.empty()) fail(Code::not_found, "the deployment doesn't allow {}", name);
    return *added.front();
  }
  if (manifest::source_kind(name) && is_file(name)) {
    fail(Code::bad_argument, "say which kernel, as in {}:KERNEL", name);
  }
  return context.registry.slot(name);
}

RunReport run_kernel(const Config& config, const RunOptions& options) {
  const auto context = std::make_shared<Context>(config);
  const backend::DeviceInfo& device = context->device().info();
  context->start();
  const KernelSlot& slot = find_kernel(options.kernel, *context);
  registry::KernelEntry& kernel = slot.current();
  const Launch launch = slot.tuned(options.launch, device);
  CommandLineCall typed(kernel.schema, launch, options.values, device.sms);

  StreamState stream(context);
  for (auto& [name, values] : read_globals(options, kernel, *context)) {
    const std::array given{values.argument()};
    stream.executor().run(
        command::GlobalWrite(context->registry.global(name), context->device(), given));
  }
  command::KernelCall call(kernel, context->device(), typed.arguments(),
                           {device.sms, bind::Absent::none, &typed.signature()});
  call.check(launch, typed.arguments());
  stream.observe(kernel.schema.full_name, [&] { stream.executor().run(call); });
  stream.timeline().synchronize();

  RunReport report{device.name, typed.take_outputs(), typed.warnings()};
  for (const Output& output : report.outputs) {
    if (!output.file.empty()) write_array_file(output.file, output.values);
  }
  return report;
}

}  // namespace kerndock::tools
