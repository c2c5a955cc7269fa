#include "kerndock/runtime.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <mutex>
#include <thread>
#include <unordered_map>

#include "base/fail.hpp"
#include "core/context.hpp"
#include "core/monitor.hpp"
#include "core/stream_state.hpp"
#include "registry/source_plugin.hpp"
#include "schema/layout.hpp"

namespace kerndock {
namespace {

/// Never reused, unlike an address.
std::uint64_t next_serial() {
  static constinit std::atomic<std::uint64_t> serial{0};
  return ++serial;
}

/// Has a queue's work go to another library's stream for a while.
class Visit {
 public:
  Visit(backend::Queue& queue, void* native, bool in_order) : queue_(queue), in_order_(in_order) {
    queue.visit(native, in_order);
  }
  Visit(const Visit&) = delete;
  Visit& operator=(const Visit&) = delete;
  ~Visit() { queue_.leave(in_order_); }

 private:
  backend::Queue& queue_;
  bool in_order_;
};

}  // namespace

struct Runtime::State {
  struct ThreadStreams {
    Stream own;
    /// For `dispatch_on`, by GPU. The first never sees a `Buffer`, so nothing need wait for it.
    std::vector<std::array<Stream, 2>> visitors;
  };

  explicit State(const Config& config) : context(std::make_shared<Context>(config)) {
    context->start();
  }

  const std::shared_ptr<Context> context;
  const std::uint64_t serial = next_serial();
  std::mutex mutex;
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
  const bool shares = std::any_of(arguments.begin(), arguments.end(), [](const Argument& argument) {
    return argument.allocation != nullptr;
  });
  auto& visitors = state().thread_streams().visitors;
  const auto index = static_cast<std::size_t>(gpu);
  if (index >= visitors.size() || !visitors[index][shares].state_) [[unlikely]] {
    Stream fresh = adopt_stream(nullptr, text("cuda:{}", gpu));
    fresh.state_->queue().leave(false);
    visitors.resize(std::max(visitors.size(), index + 1));
    visitors[index][shares] = std::move(fresh);
  }
  Stream& visitor = visitors[index][shares];
  const Visit visit(visitor.state_->queue(), native, shares);
  visitor.dispatch_list(kernel, launch, arguments);
}

const std::shared_ptr<Context>& context_of(const Runtime& runtime) {
  return runtime.state().context;
}

Stream Runtime::stream(const StreamOptions& options) const {
  return Stream(std::make_shared<StreamState>(state().context, options));
}

Stream Runtime::adopt_stream(void* native, std::string_view device) const {
  const OpenDevice& open = state().context->devices.get(device);
  auto adopted =
      std::make_shared<StreamState>(state().context, open, open.device->adopt_queue(native));
  adopted->mark_adopted();
  return Stream(std::move(adopted));
}

AnyBuffer Runtime::wrap(Type type, const void* data, const Layout& layout,
                        std::shared_ptr<const void> owner) const {
  const std::int64_t bytes = schema::size_in_bytes(layout.reach(), type);
  if (bytes == 0) return {type, layout, nullptr};
  if (data == nullptr) {
    fail(Code::bad_argument, "wrap: the pointer to {} is null", counted(layout.count(), "element"));
  }
  std::string home =
      with_context("wrap", [&] { return state().context->device().owner_of(data, bytes); });
  return {type, layout,
          std::make_shared<Allocation>(std::move(home), const_cast<void*>(data), std::move(owner))};
}

MemoryStats Runtime::memory(std::string_view device) const {
  Allocation::release_postponed();
  const OpenDevice& open = state().context->devices.get(device);
  return open.pool->stats(open.device->memory());
}

void Runtime::trim_memory(std::string_view device) const {
  Allocation::release_postponed();
  state().context->devices.get(device).device->trim();
}

Kernel Runtime::kernel(std::string_view name) const {
  return {state().context, state().context->registry.slot(name)};
}

std::vector<Kernel> Runtime::kernels() const {
  std::vector<Kernel> kernels;
  for (KernelSlot* slot : state().context->registry.slots()) {
    kernels.push_back({state().context, *slot});
  }
  return kernels;
}

GlobalInfo Runtime::global(std::string_view name) const {
  GlobalInfo info;
  state().context->registry.with_global(name, [&](const registry::GlobalEntry& global) {
    info = {global.schema.full_name, global.schema.type,
            static_cast<std::size_t>(global.schema.count)};
  });
  return info;
}

std::vector<Kernel> Runtime::add_source(std::string manifest,
                                        std::map<std::string, std::string> files,
                                        const std::map<std::string, std::string>& defines) const {
  const std::vector<KernelSlot*> slots = state().context->registry.add(
      registry::make_memory_plugin(std::move(manifest), std::move(files), defines));
  std::vector<Kernel> kernels;
  for (KernelSlot* slot : slots) kernels.push_back({state().context, *slot});
  return kernels;
}

ReloadReport Runtime::reload() const { return state().context->registry.reload(); }

Health Runtime::health() const {
  Devices& devices = state().context->devices;
  try {
    devices.check_health();
    return {};
  } catch (const Error& error) {
    return {error.what()};
  }
}

std::vector<KernelStats> Runtime::stats() const {
  const Context& context = *state().context;
  if (!context.config.stats && context.config.trace_file.empty()) {
    fail(Code::bad_config,
         "there are no stats: set Config::stats, or log.stats in the deployment file");
  }
  return context.monitor->stats();
}

std::string Runtime::device() const { return state().context->device().info().name; }

std::vector<std::string> Runtime::devices() { return backend::list_devices(); }

}  // namespace kerndock
