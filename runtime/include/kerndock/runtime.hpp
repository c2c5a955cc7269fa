#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "kerndock/config.hpp"
#include "kerndock/export.hpp"
#include "kerndock/kernel.hpp"
#include "kerndock/stream.hpp"

namespace kerndock {

/// Finds plugins, and runs their kernels on one device. It may be shared between threads.
///
/// Streams, buffers and kernels stay usable after the runtime that made them has gone.
class KERNDOCK_API Runtime {
 public:
  /// Uses `Config::from_environment()`.
  Runtime();
  /// Opens the device and reads the plugins' manifests. No plugin's code runs yet.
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

  /// Waits for what the calling thread has dispatched through this runtime.
  void synchronize() const { thread_stream().synchronize(); }

  /// A new stream.
  [[nodiscard]] Stream stream() const;

  /// Looks up `plugin.kernel`, or a bare `kernel` that only one plugin has.
  [[nodiscard]] Kernel kernel(std::string_view name) const;
  /// Every kernel on offer, the user's plugins first.
  [[nodiscard]] std::vector<Kernel> kernels() const;

  /// Offers a source plugin that is held in memory: the text of its manifest, and its files by
  /// their paths. `defines` are added to the manifest's. Each file is compiled by the first call
  /// that needs it. Returns its kernels, in the manifest's order.
  ///
  /// It takes over the names of any plugin that is called the same, while handles to that one keep
  /// their code. So one source can be added many times, specialised in different ways.
  std::vector<Kernel> add_source(std::string manifest, std::map<std::string, std::string> files,
                                 const std::map<std::string, std::string>& defines = {}) const;

  /// The device in use: `cpu` or `cuda:N`.
  [[nodiscard]] std::string device() const;

 private:
  struct State;

  [[nodiscard]] State& state() const;
  [[nodiscard]] Stream& thread_stream() const;

  std::shared_ptr<State> state_;
};

}  // namespace kerndock
