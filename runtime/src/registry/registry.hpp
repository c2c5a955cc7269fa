#pragma once

// Naming kernels and globals, and replacing them on a reload.

#include <atomic>
#include <cstdint>
#include <deque>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <set>
#include <shared_mutex>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "kerndock/config.hpp"
#include "kerndock/reports.hpp"
#include "registry/loaded_plugin.hpp"
#include "registry/rcu.hpp"

namespace kerndock {

/// What a kernel's name stands for, through all its plugin's versions.
struct KernelSlot {
  /// Read it during a `Rcu::ReadGuard`, or where there can be no reload.
  std::atomic<registry::KernelEntry*> entry;
  std::vector<KernelOverride> overrides{};

  [[nodiscard]] registry::KernelEntry& current() const { return *entry.load(); }
  /// `launch`, with the block that the deployment gives for the device, unless it has one.
  [[nodiscard]] Launch tuned(Launch launch, const backend::DeviceInfo& device) const;
};

}  // namespace kerndock

namespace kerndock::registry {

/// The plugins that a runtime offers, and the names of what is in them. Any thread may use it.
/// Slots last as long as it does, and entries until a reload replaces their plugin.
class Registry {
 public:
  /// `config` must outlive it.
  Registry(const Config& config, const Log& log);

  /// An alias, `plugin.kernel`, or a bare `kernel`. Throws if that is unknown or ambiguous.
  KernelSlot& slot(std::string_view name) const;
  KernelEntry& kernel(std::string_view name) const { return slot(name).current(); }
  /// The slot's entry, with a share in its plugin.
  [[nodiscard]] std::shared_ptr<const KernelEntry> hold(const KernelSlot& slot) const;

  GlobalEntry& global(std::string_view name) const;
  /// The same, but no reload replaces its plugin until `use` returns.
  void with_global(std::string_view name, const std::function<void(GlobalEntry&)>& use) const;

  /// Offers one more plugin, in place of any of the same name. That one's slots stay usable.
  std::vector<KernelSlot*> add(std::unique_ptr<Plugin> plugin);
  ReloadReport reload();
  /// Has a version outlive its replacement, because something that we can't see refers to it.
  void keep(LoadedPlugin& plugin);

  /// It rises whenever a name may have changed its slot.
  [[nodiscard]] std::uint64_t generation() const {
    return generation_.load(std::memory_order_acquire);
  }
  [[nodiscard]] Rcu& rcu() { return rcu_; }
  [[nodiscard]] const compile::Jit& jit() const { return jit_; }

  /// In order of precedence.
  [[nodiscard]] std::vector<KernelSlot*> slots() const;
  [[nodiscard]] std::vector<KernelEntry*> kernels() const;
  /// The kernel of that name, or else every kernel of the plugin of that name.
  [[nodiscard]] std::vector<KernelEntry*> kernels_called(std::string_view name) const;
  /// What was wrong with each plugin that had to be left out.
  [[nodiscard]] std::vector<std::string> problems() const;

 private:
  struct Offered {
    std::shared_ptr<LoadedPlugin> plugin;
    std::vector<KernelSlot*> slots;
    bool by_host = false;  ///< From `add`, so no reload touches it.
  };
  /// Each is here under its full name and its bare one.
  template <class Item>
  using Names = std::unordered_multimap<std::string_view, Item*>;

  // The caller holds `mutex_` for these.
  using Place = std::list<Offered>::iterator;
  Offered& offer_before(Place place, std::shared_ptr<LoadedPlugin> plugin);
  void offer(Offered& offered, std::shared_ptr<LoadedPlugin> plugin);
  void withdraw_names(const Offered& offered);
  template <class Item>
  Item& find(const Names<Item>& names, std::string_view name, std::string_view what) const;

  void apply_config();
  void take_in(std::unique_ptr<Plugin> plugin, bool bundled, ReloadReport& report);
  void replace(Offered& offered, const std::shared_ptr<LoadedPlugin>& fresh);

  const Config& config_;
  const Log& log_;
  compile::Jit jit_;
  Rcu rcu_;
  std::atomic<std::uint64_t> generation_{0};
  /// They are taken in this order.
  std::mutex reload_mutex_;
  mutable std::shared_mutex globals_mutex_;
  mutable std::mutex mutex_;
  std::deque<KernelSlot> slots_;
  std::list<Offered> offered_;
  std::unordered_map<std::string, Place> plugins_;
  std::set<std::shared_ptr<LoadedPlugin>> kept_;
  std::vector<std::string> problems_;
  Names<KernelSlot> kernels_;
  Names<GlobalEntry> globals_;
  std::map<std::string, KernelSlot*, std::less<>> aliases_;
};

}  // namespace kerndock::registry
