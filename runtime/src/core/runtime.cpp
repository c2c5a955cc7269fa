// A runtime's handle, and the streams that it keeps for each thread.

#include "kerndock/runtime.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <mutex>
#include <thread>
#include <unordered_map>

#include "backend/backends.hpp"
#include "backend/worker/worker.hpp"
#include "base/fail.hpp"
#include "base/serial.hpp"
#include "bind/interface.hpp"
#include "compile/draft/draft_build.hpp"
#include "core/context.hpp"
#include "core/monitor.hpp"
#include "core/stream_state.hpp"
#include "core/visits.hpp"
#include "manifest/describe.hpp"
#include "manifest/read_signature.hpp"
#include "registry/drafted_plugin.hpp"
#include "registry/source_plugin.hpp"
#include "schema/layout.hpp"

namespace kerndock {

struct Runtime::State {
  struct ThreadStreams {
    Stream own;
    Visits visits;
  };

  explicit State(const Config& config) : context(std::make_shared<Context>(config)) {
    context->start();
  }

  const std::shared_ptr<Context> context;
  const std::uint64_t serial = next_serial();
  ForkSafeMutex mutex;
  /// A thread that has ended leaves its streams to the next that gets its id.
  std::unordered_map<std::thread::id, ThreadStreams> by_thread;

  ThreadStreams& thread_streams() {
    // It owns nothing, so it still works while threads and the process are shutting down.
    struct Recent {
      std::uint64_t serial;
      ThreadStreams* streams;
    };
    static thread_local constinit std::array<Recent, 8> recents{};

    Recent& recent = recents[serial % recents.size()];
    if (recent.serial != serial) [[unlikely]] {
      const std::lock_guard lock(mutex);
      recent = {serial, &by_thread[std::this_thread::get_id()]};
    }
    return *recent.streams;
  }
};

Runtime::Runtime() : Runtime(Config::from_environment()) {}

Runtime::Runtime(const Config& config) : state_(std::make_shared<State>(config)) {}

Runtime::State& Runtime::state() const {
  if (!state_) fail(Code::bad_argument, "this Runtime has been moved from");
  return *state_;
}

Stream& Runtime::thread_stream() const {
  Stream& own = state().thread_streams().own;
  if (!own.state_) own = stream();
  return own;
}

void Runtime::dispatch_on(void* native, int gpu, const Kernel& kernel, const Launch& launch,
                          std::span<const Argument> arguments) const {
  Stream visitor(state().thread_streams().visits.stream_for(state().context, native, gpu));
  visitor.dispatch_list(kernel, launch, arguments);
}

Stream Runtime::stream(const StreamOptions& options) const {
  return Stream(std::make_shared<StreamState>(state().context, options));
}

Stream Runtime::adopt_stream(void* native, std::string_view device) const {
  const std::shared_ptr<memory::Pool>& pool = state().context->devices.get(device);
  if (native == nullptr && pool->device().native_streams() == nullptr) {
    return stream({std::string(device)});
  }
  std::unique_ptr<backend::Queue> queue =
      backend::native_streams_of(pool->device())
          .adopt(native, backend::NativeStreams::Users::any_thread);
  return Stream(std::make_shared<StreamState>(state().context, pool, std::move(queue),
                                              StreamState::Owner::adopted));
}

AnyBuffer Runtime::wrap(Type type, const void* data, const Layout& layout,
                        std::shared_ptr<const void> owner) const {
  const std::int64_t bytes = schema::size_in_bytes(layout.reach(), type);
  if (bytes == 0) return {type, layout, nullptr};
  if (data == nullptr) {
    fail(Code::bad_argument, "wrap: the pointer to {} is null", counted(layout.count(), "element"));
  }
  const std::int32_t home =
      with_context("wrap", [&] { return state().context->device().owner_of(data, bytes); });
  return {type, layout,
          std::make_shared<Allocation>(home, const_cast<void*>(data), std::move(owner))};
}

MemoryStats Runtime::memory(std::string_view device) const {
  Allocation::release_postponed();
  return state().context->devices.get(device)->stats();
}

void Runtime::trim_memory(std::string_view device) const {
  Allocation::release_postponed();
  state().context->devices.get(device)->trim();
}

Kernel Runtime::kernel(std::string_view name) const {
  return {state().context, state().context->registry.slot(name)};
}

std::vector<Kernel> Runtime::kernels() const {
  std::vector<Kernel> kernels;
  for (const auto& slot : state().context->registry.slots()) {
    kernels.push_back({state().context, slot});
  }
  return kernels;
}

GlobalInfo Runtime::global(std::string_view name) const {
  return manifest::describe(state().context->registry.hold_global(name)->schema);
}

std::vector<PluginInfo> Runtime::plugins() const { return state().context->registry.plugins(); }

std::vector<PluginInfo> Runtime::list_plugins(const Config& config) {
  const Log log(parse_log_level(config.log_level), {}, config.log_sink);
  // A list is how one finds out what these should have said.
  Config lenient = config;
  lenient.overrides.clear();
  lenient.preload.clear();
  lenient.tuning_file.clear();
  if (config.pipelines.empty()) lenient.aliases.clear();
  return registry::Registry(lenient, log).plugins();
}

std::vector<Kernel> Runtime::implementing(std::string_view interface) const {
  std::vector<Kernel> claimants = kernels();
  std::erase_if(claimants, [&](const Kernel& kernel) {
    const auto entry = state().context->registry.hold(*kernel.slot_);
    return std::ranges::count(entry->schema.implements, interface) == 0;
  });
  return claimants;
}

std::vector<Kernel> Runtime::implementing(std::string_view interface,
                                          const std::vector<std::string>& parameters) const {
  const Context& context = *state().context;
  const schema::Signature wanted = manifest::read_interface(parameters);
  std::vector<Kernel> fitting = implementing(interface);
  std::erase_if(fitting, [&](const Kernel& kernel) {
    const auto entry = context.registry.hold(*kernel.slot_);
    try {
      bind::check_fits_interface(entry->schema, wanted, context.device().info().sms);
      return false;
    } catch (const Error& error) {
      context.log.warn("leaving out {}, which claims {} but can't be called with ({}): {}",
                       entry->schema.full_name, interface, join(parameters, ", "), error.what());
      return true;
    }
  });
  return fitting;
}

std::vector<Kernel> Runtime::add_source(std::string manifest,
                                        std::map<std::string, std::string> files,
                                        const std::map<std::string, std::string>& defines) const {
  const std::vector<std::shared_ptr<KernelSlot>> slots = state().context->registry.add(
      registry::make_memory_plugin(std::move(manifest), std::move(files), defines));
  std::vector<Kernel> kernels;
  for (const auto& slot : slots) kernels.push_back({state().context, slot});
  return kernels;
}

Kernel Runtime::add_file(const std::filesystem::path& file, std::string_view entry) const {
  return add_file(file, entry, {});
}

Kernel Runtime::add_file(const std::filesystem::path& file, std::string_view entry,
                         const std::vector<std::string>& flags,
                         const std::filesystem::path& folder) const {
  if (!is_source_file(file)) {
    fail(Code::bad_argument, "'{}' is not a .cu, .ptx, .cubin or .fatbin file", file.native());
  }
  Context& context = *state().context;
  registry::Admission::check_host_may_add(context.config, file);  // Before a compiler reads it.
  const std::vector<std::shared_ptr<KernelSlot>> added = context.registry.add(
      registry::draft_plugin(file, std::string(entry), compile::draft_build(file, flags, folder),
                             context.device().info(), context.registry.jit(), context.log));
  if (added.empty()) {
    fail(Code::not_found, "the deployment doesn't allow {}:{}", file.native(), entry);
  }
  return {state().context, added.front()};
}

bool Runtime::is_source_file(const std::filesystem::path& file) {
  return manifest::source_kind(file.native()).has_value();
}

ReloadReport Runtime::add_path(const std::filesystem::path& path) const {
  return state().context->registry.add_path(path);
}

void Runtime::note_installed(const std::filesystem::path& folder) const {
  state().context->registry.note_installed(folder);
}

ReloadReport Runtime::reload() const {
  Context& context = *state().context;
  context.log.forbid_in_sink("reload");
  for (backend::Device* device : context.devices.all()) {
    if (backend::worker::Workers* workers = device->workers()) workers->crew->forgive();
  }
  return context.registry.reload();
}

Health Runtime::health() const {
  Context& context = *state().context;
  Health health;
  try {
    context.log.forbid_in_sink("ask after the devices' health");
    const std::vector<backend::Device*> devices = context.devices.all();
    for (backend::Device* device : devices) {
      if (device->workers() == nullptr) continue;
      for (WorkerReport& worker : device->workers()->crew->report()) {
        health.restarts += worker.restarts;
        health.workers.push_back(std::move(worker));
      }
    }
    for (const backend::Device* device : devices) device->check_health();
  } catch (const Error& error) {
    health.problem = error.what();
  }
  return health;
}

std::vector<KernelStats> Runtime::stats() const {
  const Context& context = *state().context;
  if (!context.config.stats && context.config.trace_file.empty()) {
    fail(Code::bad_config,
         "there are no stats: set Config::stats, or log.stats in the deployment file");
  }
  return context.monitor->timings().stats();
}

std::string Runtime::device() const { return state().context->device().info().name; }

std::vector<std::string> Runtime::devices() { return backend::list_devices(); }

DeviceReport Runtime::describe_device(std::string_view device) const {
  const backend::DeviceInfo& info = state().context->devices.get(device)->device().info();
  return {.name = info.name,
          .model = info.model,
          .asynchronous = info.can.runs_gpu_code || info.can.isolates,
          .uses_host_memory = info.can.reaches_host_memory,
          .cache_bytes = info.cache_bytes};
}

}  // namespace kerndock
