#include "tools/run.hpp"

#include <algorithm>

#include "base/fail.hpp"
#include "base/variant_names.hpp"

namespace kerndock::tools {
namespace {

/// Whether `value` is a struct's bytes or a texture's handle, and not what `spelled` takes for
/// that.
bool is_raw(const Assignment& value, const KernelInfo& raw, const KernelInfo& spelled) {
  const auto is_it = [&](const ParameterInfo& parameter) { return parameter.name == value.name; };
  const auto whole = std::find_if(raw.parameters.begin(), raw.parameters.end(), is_it);
  if (whole == raw.parameters.end()) return false;
  const auto same = std::find_if(spelled.parameters.begin(), spelled.parameters.end(), is_it);
  if (same == spelled.parameters.end()) return true;
  if (whole->role != Role::scalar || same->role == Role::scalar) return false;
  // One number may also be all of a row of texels.
  return whole->types.front().element == Element::bytes || value.value == "0" ||
         (parse_integer(value.value) && same->extents.size() > 1);
}

/// The variant of a drafted kernel that takes its structs' members and its textures as buffers, if
/// it has one, and the call is not for the kernel itself.
Kernel choose_variant(const Runtime& runtime, const Kernel& raw, const RunOptions& options) {
  const std::string name = raw.name() + buffers_suffix;
  for (const Kernel& variant : runtime.kernels()) {
    if (variant.name() != name) continue;
    const auto is_for_raw = [&](const Assignment& value) {
      return is_raw(value, raw.info(), variant.info());
    };
    if (std::none_of(options.values.begin(), options.values.end(), is_for_raw)) return variant;
  }
  return raw;
}

}  // namespace

std::string file_of(const std::string& kernel) {
  // A path may have colons too, and so may an entry.
  for (std::size_t colon = 0; (colon = kernel.find(':', colon)) != std::string::npos; ++colon) {
    if (Runtime::is_source_file(kernel.substr(0, colon))) return kernel.substr(0, colon);
  }
  if (Runtime::is_source_file(kernel) && is_file(kernel)) {
    fail(Code::bad_argument, "say which kernel, as in {}:KERNEL", kernel);
  }
  return "";
}

Kernel find_kernel(const Runtime& runtime, const RunOptions& options) {
  const std::string file = file_of(options.kernel);
  if (file.empty()) return runtime.kernel(options.kernel);
  const std::string entry = options.kernel.substr(file.size() + 1);
  return choose_variant(runtime, runtime.add_file(file, entry, options.flags), options);
}

CommandLineCall read_call(const Kernel& kernel, const RunOptions& options) {
  return {kernel.info(),
          options.values,
          [&](std::span<const Argument> known) { return kernel.choose_overload(known); },
          options.launch.grid.axes != 0,
          options.pictures,
          options.files};
}

void set_globals(const Runtime& runtime, Stream& stream, const Kernel& kernel,
                 const RunOptions& options) {
  const std::string plugin = kernel.name().substr(0, kernel.name().find('.') + 1);
  for (const Assignment& assignment : options.globals) {
    const bool is_bare = assignment.name.find('.') == std::string::npos;
    const std::string name = (is_bare ? plugin : "") + assignment.name;
    const Type type = runtime.global(name).type;
    Array values =
        with_context(name, [&] { return read_array(assignment.value, {type}, options.files); });
    stream.set_global_from(name, values.argument());
  }
}

namespace {

std::vector<Output> make_call(const Runtime& runtime, const Kernel& kernel, CommandLineCall& call,
                              const RunOptions& options) {
  Stream stream = runtime.stream();
  call.allocate_outputs(
      [&](std::span<const Argument> given) { return stream.plan(kernel, options.launch, given); });
  set_globals(runtime, stream, kernel, options);
  stream.dispatch_list(kernel, options.launch, call.arguments());
  stream.synchronize();
  return call.take_outputs();
}

/// `outputs` are the first channel's. Each of the others has a runtime, and so a state, of its own.
void add_other_channels(const Config& config, RunOptions options, Channels channels,
                        std::vector<Output>& outputs) {
  std::vector<std::vector<Array>> planes(outputs.size());
  const auto keep = [&](std::vector<Output>& made) {
    for (std::size_t i = 0; i < made.size(); ++i) planes[i].push_back(std::move(made[i].values));
  };
  keep(outputs);
  for (int channel = 1; channel < channels.count; ++channel) {
    options.pictures.channel = channels.has_colour() ? channel : 3;
    const Runtime runtime(config);
    const Kernel kernel = find_kernel(runtime, options);
    CommandLineCall call = read_call(kernel, options);
    std::vector<Output> made = make_call(runtime, kernel, call, options);
    keep(made);
  }
  for (std::size_t i = 0; i < outputs.size(); ++i) outputs[i].values = interleave(planes[i]);
}

}  // namespace

RunReport run_kernel(const Config& config, const RunOptions& options) {
  const Runtime runtime(config);
  const Kernel kernel = find_kernel(runtime, options);
  CommandLineCall call = read_call(kernel, options);
  std::vector<Output> outputs = make_call(runtime, kernel, call, options);
  const std::optional<Channels> split = call.pictures().channels_split();
  const Channels channels = split.value_or(Channels{});
  if (channels.count > 1) add_other_channels(config, options, channels, outputs);
  for (const Output& output : outputs) {
    if (!output.file.empty()) call.save(output, channels);
  }
  RunReport report{runtime.device(), std::move(outputs), call.warnings()};
  if (options.pictures.channel && !split) {
    report.warnings.emplace_back(
        "--each-channel did nothing, since no image went to a parameter of one channel");
  }
  return report;
}

}  // namespace kerndock::tools
