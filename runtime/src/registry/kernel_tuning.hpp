#pragma once

// The configurations that are in force for one kernel, and the choice among them for a call.

#include <atomic>
#include <deque>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "bind/call.hpp"
#include "registry/loaded_plugin.hpp"
#include "registry/shapes_log.hpp"

namespace kerndock::registry {

/// Any thread may use it.
class KernelTuning {
 public:
  /// A configuration whose code is loaded.
  struct Chosen {
    KernelEntry* kernel = nullptr;  ///< Null for the default.
    const schema::Signature* signature = nullptr;
  };

  /// It gives one to each of the plugin's kernels that has entries; or with `shapes`, could have.
  static void attach(LoadedPlugin& plugin, const std::shared_ptr<ShapesLog>& shapes);

  KernelTuning(KernelEntry& kernel, std::shared_ptr<ShapesLog> shapes)
      : kernel_(kernel), shapes_(std::move(shapes)) {}

  /// Of the entries for the device and for the call's function, the one whose sizes are nearest.
  /// `call` is bound by the kernel's own schema. An entry that is stale, or whose code can't be
  /// loaded, gets one warning.
  Chosen choose(const bind::Call& call, backend::Device& device);
  void load_all(backend::Device& device);

 private:
  struct Option {
    Option(const config::TunedEntry& from, const schema::Variant* standard, Chosen code)
        : entry(from), own(standard), chosen(code) {}

    const config::TunedEntry& entry;
    const schema::Variant* own;  ///< The one that it stands in for.
    Chosen chosen;
    std::vector<std::pair<schema::Slot, std::int64_t>> sizes;
    std::atomic<bool> is_broken{false};
  };

  std::deque<Option>& options_on(const backend::Device& device);
  void add_option(const config::TunedEntry& entry, std::deque<Option>& options);
  bool load(Option& option, backend::Device& device);

  KernelEntry& kernel_;
  std::shared_ptr<ShapesLog> shapes_;
  ForkSafeMutex mutex_;
  std::map<const backend::Device*, std::deque<Option>> options_;
  /// The first device's, which are found without the lock.
  std::atomic<decltype(options_)::value_type*> first_{nullptr};
};

/// Why an entry can't be used with its plugin. Empty if it can.
std::string why_passed_over(const config::TunedEntry& entry, const LoadedPlugin& plugin);

}  // namespace kerndock::registry
