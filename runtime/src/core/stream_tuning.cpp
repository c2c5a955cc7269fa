// Taking a copy of a call, for `Stream::tune` to search with.

#include "bind/binding.hpp"
#include "bind/left_out.hpp"
#include "core/stream_state.hpp"
#include "kerndock/stream.hpp"
#include "tuning/tune.hpp"

namespace kerndock {
namespace {

tuning::Value copy_of_scalar(std::string name, Type type, const void* bytes) {
  return {std::move(name), Argument::Kind::scalar, type,
          std::string(static_cast<const char*>(bytes), type.size)};
}

tuning::Value copy_of_buffer(const schema::Parameter& buffer, const bind::Call& call,
                             std::span<const Argument> named, StreamState& stream) {
  if (call.bound[buffer.index].kind == Argument::Kind::null) {
    return {buffer.name, Argument::Kind::null};
  }
  const Layout layout = call.layout_of(buffer);
  tuning::Value value{.name = buffer.name,
                      .kind = Argument::Kind::host,
                      .type = buffer.type,
                      .shape = {layout.shape().begin(), layout.shape().end()},
                      .strides = {layout.strides().begin(), layout.strides().end()}};
  if (buffer.role == Role::out && !buffer.dimensions.empty()) return value;
  value.bytes.resize(layout.reach() * buffer.type.size);
  stream.download(*std::ranges::find(named, buffer.name, &Argument::name), value.bytes.data(),
                  value.bytes.size(), "tune");
  return value;
}

/// Every extent and stride is among them by name, so that the buffers may be left out.
std::vector<tuning::Value> copy_arguments(const bind::Call& call, std::span<const Argument> named,
                                          StreamState& stream) {
  const schema::Signature& signature = *call.signature;
  const auto is_known = [&](schema::Slot slot) {
    return slot == schema::slot::none || call.origins[slot] != bind::origin::unknown;
  };
  std::vector<tuning::Value> values;
  for (const schema::Parameter& parameter : signature.parameters) {
    if (parameter.role == Role::scalar && is_known(parameter.slot)) {
      values.push_back(
          copy_of_scalar(parameter.name, parameter.type, &call.values[parameter.word]));
    } else if (parameter.is_buffer() && parameter.is_passed()) {
      values.push_back(copy_of_buffer(parameter, call, named, stream));
    }
  }
  for (const std::string& name : signature.bare_extents()) {
    const schema::Slot slot = signature.scope.find(name).value();
    if (!is_known(slot)) continue;
    values.push_back(copy_of_scalar(name, type_of<std::int64_t>, &call.values[slot]));
  }
  for (const auto& [name, type] : signature.scope.types()) {
    values.push_back({name, Argument::Kind::type, type});
  }
  return values;
}

/// Those of the kernel's file that the host has set.
std::vector<tuning::Value> copy_globals(const registry::KernelEntry& kernel, StreamState& stream) {
  std::vector<tuning::Value> values;
  for (const registry::GlobalEntry& entry : kernel.plugin.globals()) {
    const manifest::GlobalSchema& global = entry.schema;
    if (global.sources != kernel.schema.sources || !kernel.plugin.was_given(global)) continue;
    values.push_back(
        {global.full_name, Argument::Kind::host, global.type, std::string(global.bytes(), '\0')});
    stream.read_global(entry, values.back().bytes.data());
  }
  return values;
}

}  // namespace

TuneReport Stream::tune_list(std::string_view name, const TuneOptions& options,
                             std::span<const Argument> arguments) {
  const std::shared_ptr<Context>& context = state().context();
  return tune_list(Kernel(context, context->registry.slot(name)), options, arguments);
}

TuneReport Stream::tune_list(const Kernel& kernel, const TuneOptions& options,
                             std::span<const Argument> arguments) {
  StreamState& stream = state_for(kernel);
  stream.check_is_running("tune");
  const std::shared_ptr<const registry::KernelEntry> entry =
      stream.context()->registry.hold(*kernel.slot_);
  const auto bind = [&](std::span<const Argument> named) {
    return bind::bind_call(entry->schema, {}, named,
                           {stream.device().sms, bind::Absent::any_buffer});
  };
  tuning::check_can_tune(entry->schema);
  tuning::check_can_tune(bind(bind::spell_out(entry->schema, arguments)));

  std::optional<SampleCall> sample = sample_call(kernel, {}, arguments, options.seed);
  const bind::Call call = bind(sample->arguments);
  std::vector<tuning::Value> copies = copy_arguments(call, sample->arguments, stream);
  sample.reset();
  TuneReport report = tuning::tune(
      {*entry, stream.executor().device(), call, std::move(copies), copy_globals(*entry, stream)},
      options);
  if (kernel.slot_->tuned({}, stream.device()).block.axes != 0) {
    report.warnings.push_back(report.kernel +
                              " has a block from the deployment, and a call with "
                              "one gets no tuned configuration");
  }
  return report;
}

}  // namespace kerndock
