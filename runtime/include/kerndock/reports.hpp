#pragma once

// What a runtime tells the service that it runs in.

#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

namespace kerndock {

struct ReloadReport {
  /// Plugins, by name.
  std::vector<std::string> added;
  std::vector<std::string> replaced;
  /// What was wrong with each that was left out, or whose old version goes on serving.
  std::vector<std::string> problems;
};

/// How one isolated plugin has fared on one device.
struct WorkerReport {
  std::string plugin;
  std::string device;
  int process_id = 0;          ///< 0 while it has no worker.
  std::uint64_t restarts = 0;  ///< How many of its workers have failed.
  std::string last_failure{};
  /// Whether its calls are refused until a reload, since it failed again and again.
  bool is_set_aside = false;
};

struct Health {
  /// Empty if all is well. Otherwise a device has faulted, and the process must restart.
  std::string problem;
  /// Each isolated plugin that has been used, and the sum of their restarts. Neither is a problem.
  std::vector<WorkerReport> workers{};
  std::uint64_t restarts = 0;

  [[nodiscard]] bool ok() const { return problem.empty(); }
};

/// What sets a device apart, for a host that would otherwise go by its name.
struct DeviceReport {
  std::string name;   ///< `cpu` or `cuda:N`.
  std::string model;  ///< For people.
  /// Whether a dispatch may return before its kernel has run.
  bool asynchronous = false;
  /// Whether its buffers take up the host's own memory.
  bool uses_host_memory = false;
  std::uint64_t cache_bytes = 0;  ///< Of its largest cache, or 0 if that is not known.
};

/// Totals over one kernel's dispatches. Replays count together, as `(graph)`.
struct KernelStats {
  std::string name;
  std::uint64_t calls = 0;
  std::chrono::duration<double, std::milli> host_time{};  ///< Inside `dispatch`.
  std::chrono::duration<double, std::milli> device_time{};
};

}  // namespace kerndock
