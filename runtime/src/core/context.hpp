#pragma once

// What a runtime's streams, kernels and graphs share, and keep alive between them.

#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <string_view>
#include <vector>

#include "backend/device.hpp"
#include "base/log.hpp"
#include "graph/compiler/compiler.hpp"
#include "kerndock/config.hpp"
#include "memory/pool.hpp"
#include "registry/registry.hpp"

namespace kerndock {

class Monitor;

/// The devices that a runtime has used so far, each as its pool. Any thread may use it.
class Devices {
 public:
  /// Both must outlive it.
  Devices(const Config& config, const Log& log);
  Devices(const Devices&) = delete;
  Devices& operator=(const Devices&) = delete;
  ~Devices();

  /// The one that the config chose.
  [[nodiscard]] const std::shared_ptr<memory::Pool>& first() const { return first_; }
  /// Opens it, if this is its first use. An empty name is the first.
  const std::shared_ptr<memory::Pool>& get(std::string_view name);
  /// The first, and those that have been opened since.
  [[nodiscard]] std::vector<backend::Device*> all();

 private:
  [[nodiscard]] std::shared_ptr<memory::Pool> open(std::string_view name) const;

  const Log& log_;
  const Config& config_;
  std::shared_ptr<memory::Pool> first_;
  ForkSafeMutex mutex_;
  std::deque<std::shared_ptr<memory::Pool>> others_;
};

struct Context : std::enable_shared_from_this<Context> {
  explicit Context(Config given);
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context();

  /// For one that will dispatch: starts the monitor, and preloads.
  void start();
  void preload() const;

  const Config config;
  const Log log;
  Devices devices;
  registry::Registry registry;
  graph::Compiler graph_compiler;
  std::unique_ptr<Monitor> monitor;  ///< Null unless something is watching.

  [[nodiscard]] backend::Device& device() const { return devices.first()->device(); }
};

}  // namespace kerndock
