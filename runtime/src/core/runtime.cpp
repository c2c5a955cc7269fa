#include "kerndock/runtime.hpp"

#include <array>
#include <atomic>
#include <cstdint>
#include <mutex>
#include <thread>
#include <unordered_map>

#include "base/fail.hpp"
#include "core/context.hpp"
#include "core/stream_state.hpp"
#include "registry/source_plugin.hpp"

namespace kerndock {
namespace {

/// Never reused, unlike an address.
std::uint64_t next_serial() {
  static constinit std::atomic<std::uint64_t> serial{0};
  return ++serial;
}

}  // namespace

struct Runtime::State {
  explicit State(const Config& config) : context(std::make_shared<Context>(config)) {}

  const std::shared_ptr<Context> context;
  const std::uint64_t serial = next_serial();
  std::mutex mutex;
  /// A thread that has ended leaves its stream to the next that gets its id.
  std::unordered_map<std::thread::id, Stream> thread_streams;
};

Runtime::Runtime() : Runtime(Config::from_environment()) {}

Runtime::Runtime(const Config& config) : state_(std::make_shared<State>(config)) {}

Runtime::State& Runtime::state() const {
  if (!state_) fail(Code::bad_argument, "this Runtime has been moved from");
  return *state_;
}

Stream& Runtime::thread_stream() const {
  // It owns nothing, so it still works while threads and the process are shutting down.
  struct Recent {
    std::uint64_t serial;
    Stream* stream;
  };
  static thread_local constinit std::array<Recent, 8> recents{};

  State& runtime = state();
  Recent& recent = recents[runtime.serial % recents.size()];
  if (recent.serial != runtime.serial) [[unlikely]] {
    const std::lock_guard lock(runtime.mutex);
    Stream& own = runtime.thread_streams[std::this_thread::get_id()];
    if (!own.state_) own = stream();
    recent = {runtime.serial, &own};
  }
  return *recent.stream;
}

Stream Runtime::stream() const { return Stream(std::make_shared<StreamState>(state().context)); }

Kernel Runtime::kernel(std::string_view name) const {
  return {state().context, state().context->registry.kernel(name)};
}

std::vector<Kernel> Runtime::kernels() const {
  std::vector<Kernel> kernels;
  for (KernelEntry* entry : state().context->registry.kernels()) {
    kernels.push_back({state().context, *entry});
  }
  return kernels;
}

std::vector<Kernel> Runtime::add_source(std::string manifest,
                                        std::map<std::string, std::string> files,
                                        const std::map<std::string, std::string>& defines) const {
  LoadedPlugin& plugin = state().context->registry.add(
      make_memory_plugin(std::move(manifest), std::move(files), defines));
  std::vector<Kernel> kernels;
  for (KernelEntry& entry : plugin.kernels()) kernels.push_back({state().context, entry});
  return kernels;
}

std::string Runtime::device() const { return state().context->device->info().name; }

}  // namespace kerndock
