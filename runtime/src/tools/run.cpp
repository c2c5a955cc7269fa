#include "tools/run.hpp"

#include "base/fail.hpp"
#include "core/context.hpp"
#include "kerndock/runtime.hpp"
#include "tools/npy.hpp"

namespace kerndock {
namespace {

void set_global(const Assignment& assignment, const KernelEntry& kernel, const Context& context,
                Stream& stream) {
  const bool is_bare = assignment.name.find('.') == std::string::npos;
  const std::string name =
      (is_bare ? kernel.plugin.plugin().manifest().name + "." : "") + assignment.name;
  const Type type = context.registry.global(name).schema.type;
  Array values = about(name, [&] { return read_array(assignment.value, type); });
  stream.set_global_from(name, values.argument());
}

}  // namespace

RunReport run_kernel(const Config& config, const RunOptions& options) {
  const Runtime runtime(config);
  const Context& context = context_of(runtime);
  const KernelEntry& kernel = context.registry.kernel(options.kernel);
  TypedCall call(kernel.schema, options.launch, options.values, context.device->info().sms);

  Stream stream = runtime.stream();
  for (const Assignment& global : options.globals) set_global(global, kernel, context, stream);
  stream.dispatch_list(kernel.schema.full_name, options.launch, call.arguments());
  stream.synchronize();

  RunReport report{runtime.device(), call.take_outputs()};
  for (const Output& output : report.outputs) {
    if (!output.file.empty()) write_npy(output.file, output.values);
  }
  return report;
}

}  // namespace kerndock
