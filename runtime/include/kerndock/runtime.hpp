#pragma once

// Where a host starts: the runtime, which has the plugins and the devices.

#include <filesystem>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "kerndock/config.hpp"
#include "kerndock/export.hpp"
#include "kerndock/kernel.hpp"
#include "kerndock/plugin_info.hpp"
#include "kerndock/reports.hpp"
#include "kerndock/stream.hpp"

namespace kerndock {

/// Finds plugins, and runs their kernels on any of the machine's devices. It may be shared between
/// threads.
///
/// Streams, buffers and kernels stay usable after the runtime that made them has gone.
class KERNDOCK_API Runtime {
 public:
  /// Uses `Config::from_environment()`.
  Runtime();
  /// Opens the device and reads the plugins' manifests. No plugin's code runs yet, unless
  /// preloaded.
  explicit Runtime(const Config& config);

  /// `Stream::dispatch`, on a stream of the calling thread's own.
  template <class... Args>
  void dispatch(std::string_view name, Args&&... args) const {
    thread_stream().dispatch(name, std::forward<Args>(args)...);
  }
  template <class... Args>
  void dispatch(const Kernel& kernel, Args&&... args) const {
    thread_stream().dispatch(kernel, std::forward<Args>(args)...);
  }

  /// `Stream::tune`, on the same stream.
  template <class Subject, class... Args>
  TuneReport tune(const Subject& kernel, const TuneOptions& options, Args&&... args) const {
    return thread_stream().tune(kernel, options, std::forward<Args>(args)...);
  }

  /// Queues one call on another library's `cudaStream_t` of `cuda:gpu`, which has only to outlive
  /// this function. It is ordered with other streams where it shares a `Buffer` with them.
  void dispatch_on(void* native, int gpu, const Kernel& kernel, const Launch& launch,
                   std::span<const Argument> arguments) const;

  /// The stream that `dispatch` uses on the calling thread.
  [[nodiscard]] Stream& thread_stream() const;
  /// Waits for what the calling thread has dispatched through this runtime.
  void synchronize() const { thread_stream().synchronize(); }

  /// A new stream.
  [[nodiscard]] Stream stream(const StreamOptions& options = {}) const;
  /// A `Stream` on another library's `cudaStream_t`, which must outlive it. Null is the default
  /// stream. `device` is empty for the runtime's own.
  [[nodiscard]] Stream adopt_stream(void* native, std::string_view device = {}) const;

  /// A buffer on memory that another library allocated. The caller keeps that alive until the work
  /// on it is done; or gives an `owner`, which the buffer's last handle drops after waiting.
  template <class T>
  [[nodiscard]] Buffer<T> wrap(T* data, const Shape& shape,
                               std::shared_ptr<const void> owner = {}) const {
    return Buffer<T>(wrap(type_of<T>, data, Layout(shape), std::move(owner)));
  }
  template <class T>
  [[nodiscard]] Buffer<T> wrap(void* data, const Shape& shape,
                               std::shared_ptr<const void> owner = {}) const {
    return wrap(static_cast<T*>(data), shape, std::move(owner));
  }
  [[nodiscard]] AnyBuffer wrap(Type type, const void* data, const Layout& layout,
                               std::shared_ptr<const void> owner = {}) const;

  /// What this runtime holds on a device: by default, on its own.
  [[nodiscard]] MemoryStats memory(std::string_view device = {}) const;
  /// Gives back to the device what the pool keeps for reuse, as far as finished work allows.
  void trim_memory(std::string_view device = {}) const;

  /// Looks up `plugin.kernel`, or a bare `kernel` that only one plugin has.
  [[nodiscard]] Kernel kernel(std::string_view name) const;
  /// Every kernel on offer, the user's plugins first.
  [[nodiscard]] std::vector<Kernel> kernels() const;
  /// The plugins on offer now, in order of precedence. A deployment's pipelines are the kernels of
  /// one called `pipelines`. It runs none of their code.
  [[nodiscard]] std::vector<PluginInfo> plugins() const;
  /// The kernels that claim an interface in their `implements`, in the order of `kernels()`.
  [[nodiscard]] std::vector<Kernel> implementing(std::string_view interface) const;
  /// Those of them that can be called with just these arguments, in this order. Each is spelled as
  /// in a manifest: `in f32 image[rows, cols]`. The others are left out, with a warning in the log.
  [[nodiscard]] std::vector<Kernel> implementing(std::string_view interface,
                                                 const std::vector<std::string>& parameters) const;
  /// Looks up `plugin.global`, or a bare `global`.
  [[nodiscard]] GlobalInfo global(std::string_view name) const;
  /// The plugins that a runtime with `config` would offer, in order of precedence. It opens no
  /// device and no log file, and runs none of their code.
  [[nodiscard]] static std::vector<PluginInfo> list_plugins(const Config& config);

  /// Offers a source plugin that is held in memory: the text of its manifest, and its files by
  /// their paths, which may be a cubin's or a fatbin's bytes. `defines` are added to the
  /// manifest's. Each file is compiled by the first call that needs it. Returns its kernels, in the
  /// manifest's order.
  ///
  /// It takes over the names of any plugin that is called the same, while handles to that one keep
  /// their code. So one source can be added many times, specialised in different ways.
  std::vector<Kernel> add_source(std::string manifest, std::map<std::string, std::string> files,
                                 const std::map<std::string, std::string>& defines = {}) const;
  /// Offers one kernel of a file that has no manifest, with a schema drafted from its signature as
  /// `kerndock new` would. So a call gives the grid, and every buffer.
  Kernel add_file(const std::filesystem::path& file, std::string_view entry) const;
  /// The same for a .cu file that needs nvcc's `flags`, such as `-Iinclude` or `-DTILE=16`. Paths
  /// in them start from `folder`: by default, the working one.
  Kernel add_file(const std::filesystem::path& file, std::string_view entry,
                  const std::vector<std::string>& flags,
                  const std::filesystem::path& folder = {}) const;
  /// Whether the file's extension is one that a manifest's `source` may have. It reads nothing.
  [[nodiscard]] static bool is_source_file(const std::filesystem::path& file);

  /// Offers a plugin, or a folder of them, as if it were last in `Config::plugin_paths`. Later
  /// reloads follow it. It reads no other path, and adding it again offers only what is new there.
  /// Throws if there is no such path; a plugin that has to be left out is reported.
  ReloadReport add_path(const std::filesystem::path& path) const;
  /// Has later reloads search one more folder, as if it were last in `Config::installed_paths`.
  void note_installed(const std::filesystem::path& folder) const;

  /// Picks up new and changed plugins. Later calls get the new code, with the globals that the host
  /// had set; queued work and graphs finish on the old. One that is broken, that changes a
  /// kernel's parameters other than by adding scalars with defaults, or whose version another
  /// doesn't accept, is reported, and the old one goes on serving.
  ReloadReport reload() const;
  /// Whether a kernel has crashed on any device in use. It waits for no work.
  [[nodiscard]] Health health() const;
  /// By kernel, with `Config::stats` or a trace. It waits for the calls so far.
  [[nodiscard]] std::vector<KernelStats> stats() const;

  /// The runtime's own device: `cpu` or `cuda:N`.
  [[nodiscard]] std::string device() const;
  /// Every device that a stream could be on: the GPUs, then the CPU.
  [[nodiscard]] static std::vector<std::string> devices();
  /// What a device is like: by default, the runtime's own.
  [[nodiscard]] DeviceReport describe_device(std::string_view device = {}) const;

 private:
  struct State;

  [[nodiscard]] State& state() const;

  std::shared_ptr<State> state_;
};

}  // namespace kerndock
