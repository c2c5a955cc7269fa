#pragma once

// Naming kernels and globals, and replacing them on a reload.

#include <atomic>
#include <cstdint>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "kerndock/config.hpp"
#include "kerndock/plugin_info.hpp"
#include "kerndock/reports.hpp"
#include "registry/discovery.hpp"
#include "registry/linkage.hpp"
#include "registry/rcu.hpp"
#include "registry/shapes_log.hpp"
#include "registry/slot.hpp"

namespace kerndock::registry {

/// The plugins that a runtime offers, and the names of what is in them. Any thread may use it.
/// An entry lasts until its plugin is replaced, unless something has a share in that.
class Registry {
 public:
  /// `config` must outlive it.
  Registry(const Config& config, const Log& log);

  /// An alias, `plugin.kernel`, or a bare `kernel`. Throws if that is unknown or ambiguous.
  [[nodiscard]] std::shared_ptr<KernelSlot> slot(std::string_view name) const;
  /// The same for a tool, which may name a private kernel too.
  [[nodiscard]] KernelEntry& kernel(std::string_view name) const;
  /// The full name that `name` is an alias of, or else `name`.
  [[nodiscard]] std::string_view resolve_alias(std::string_view name) const;
  /// The slot's entry, with a share in its plugin.
  [[nodiscard]] std::shared_ptr<const KernelEntry> hold(const KernelSlot& slot) const;

  /// Whether it or one of its steps has a `state` parameter.
  [[nodiscard]] bool has_state(const KernelSlot& slot) const;

  /// Null if it has none. Throws if the deployment denies that.
  [[nodiscard]] std::shared_ptr<KernelSlot> backward_of(KernelSlot& slot) const;

  /// One that no name leads to yet, and no reload changes. It has the deployment's overrides.
  [[nodiscard]] std::shared_ptr<KernelSlot> make_hosts_slot(KernelEntry& entry) const {
    return make_slot(entry, true);
  }

  /// With a share in its plugin.
  [[nodiscard]] std::shared_ptr<GlobalEntry> hold_global(std::string_view name) const;

  /// As of now, and isolated and tuned as the deployment says. It is not on offer yet.
  [[nodiscard]] std::shared_ptr<LoadedPlugin> take_on(std::unique_ptr<Plugin> plugin,
                                                      Standing standing) const;
  /// Offers one more plugin, in place of any of the same name. That one's slots stay usable.
  std::vector<std::shared_ptr<KernelSlot>> add(std::unique_ptr<Plugin> plugin);
  ReloadReport reload();
  /// As `Runtime`'s.
  ReloadReport add_path(const fs::path& path);
  void note_installed(const fs::path& folder);
  /// Has a plugin or a linkage outlive its replacement, because something that we can't see refers
  /// to it.
  void keep(std::shared_ptr<const void> code);

  /// It rises whenever a name may have changed its slot.
  [[nodiscard]] std::uint64_t generation() const {
    return generation_.load(std::memory_order_acquire);
  }
  [[nodiscard]] Rcu& rcu() { return rcu_; }
  [[nodiscard]] const compile::Jit& jit() const { return jit_; }

  /// In order of precedence.
  [[nodiscard]] std::vector<std::shared_ptr<KernelSlot>> slots() const;
  [[nodiscard]] std::vector<PluginInfo> plugins() const;
  /// For a tool: those on offer, and the private ones that they may call.
  [[nodiscard]] std::vector<KernelEntry*> kernels() const;
  /// The kernel of that name, or else every kernel of the plugin of that name.
  [[nodiscard]] std::vector<KernelEntry*> kernels_called(std::string_view name) const;
  /// The entries of the deployment's tuning file.
  [[nodiscard]] std::vector<config::TunedEntry> tuned() const;
  /// What was wrong with each plugin that had to be left out.
  [[nodiscard]] std::vector<std::string> problems() const;
  /// The same for installed ones that the deployment didn't ask for.
  [[nodiscard]] std::vector<std::string> passed_over() const;
  /// A note of each pattern of `allow` and `deny` that matches no kernel.
  [[nodiscard]] std::vector<std::string> idle_patterns() const;
  /// Those of them for `isolate`.
  [[nodiscard]] std::vector<std::string> idle_isolation() const;

 private:
  struct Offered {
    std::shared_ptr<LoadedPlugin> plugin{};
    std::vector<std::shared_ptr<KernelSlot>> slots{};
    Whereabouts where{};   ///< When this version was found.
    bool by_host = false;  ///< From `add` or the config, so no reload touches it.
  };
  /// Each is here under its full name and its bare one.
  template <class Item>
  using Names = std::unordered_multimap<std::string_view, Item>;

  // The caller holds `mutex_` for these.
  using Place = std::list<Offered>::iterator;
  void offer_before(Place place, std::shared_ptr<LoadedPlugin> plugin, Whereabouts where);
  void offer(Offered& offered, std::shared_ptr<LoadedPlugin> plugin);
  void offer_names(const Offered& offered);
  void withdraw_names(const Offered& offered);
  /// Returns any namesake, whose slots stay usable. The caller lets go of it after the lock.
  [[nodiscard]] std::list<Offered> offer_in_place_of_namesake(Offered fresh);
  template <class Item>
  Item find(const Names<Item>& names, std::string_view name, std::string_view what) const;

  [[nodiscard]] KernelEntry* find_private(std::string_view name) const;

  // The caller holds `mutex_` for these too, which are in screening.cpp.
  /// Those on offer, and those that `allow` and `deny` keep from it.
  [[nodiscard]] KernelNames known_kernels() const;
  /// A line for each kernel of that name that those lists leave out.
  [[nodiscard]] std::string explain_screening(std::string_view name) const;

  /// The full name that each bare one means, if it means one.
  [[nodiscard]] std::map<std::string, std::string> bare_names() const;

  /// The entries of the tuning file that are for it, and then those that it has built in.
  [[nodiscard]] std::vector<config::TunedEntry> tuned_for(const Plugin& plugin) const;
  [[nodiscard]] bool is_offered(const KernelEntry& entry) const;
  [[nodiscard]] std::shared_ptr<KernelSlot> make_slot(KernelEntry& entry, bool may_lose_code) const;
  [[nodiscard]] Offered with_own_slots(Offered fresh) const;

  // These are in start.cpp.
  void offer_at_start(Discovered found);
  std::shared_ptr<LoadedPlugin> offer_pipelines();
  void apply_config();

  using Retired = std::vector<std::shared_ptr<const void>>;

  // The caller holds `reload_mutex_` for these, which are in reload.cpp.
  void review_admission(const Admission& admission);
  static void check_may_take_over(const Discovered::Found& fresh, const Offered& old);
  enum class Occasion { reload, added_path };
  /// What can't be taken in joins `found`'s problems.
  ReloadReport take_in_all(Discovered& found, Occasion occasion);
  /// `coming` are those that the same reload has yet to take in.
  void take_in(Discovered::Found found, std::span<const Discovered::Found> coming,
               Occasion occasion, ReloadReport& report, Retired& retired);
  /// Whether `fresh` is another plugin that comes before `old`, and not a later version of it.
  static bool displaces(const Discovered::Found& fresh, const Offered& old, Occasion occasion);
  /// With slots of its own, in place of any namesake.
  void offer_anew(std::shared_ptr<LoadedPlugin> fresh, Whereabouts where);
  void replace(Offered& offered, const std::shared_ptr<LoadedPlugin>& fresh, Retired& retired);
  void warn_of_changes(const std::map<std::string, std::string>& meanings_before) const;

  // And for this, in add_path.cpp.
  /// Drops those whose names stay with the plugins that have them.
  void drop_hidden(Discovered& found, const Admission& admission) const;

  // And for these, in linking.cpp.
  /// Throws if one is missing, or of the wrong version.
  [[nodiscard]] std::vector<std::shared_ptr<LoadedPlugin>> called_by(
      const LoadedPlugin& plugin) const;
  /// Returns its old linkage.
  std::shared_ptr<const Linkage> link(LoadedPlugin& plugin) const;
  void link_pipelines(LoadedPlugin& pipelines);
  void check_dependents_accept(const std::shared_ptr<LoadedPlugin>& fresh,
                               std::span<const Discovered::Found> coming) const;
  /// Links anew each plugin whose callees have been replaced. Returns why any can't be.
  std::vector<std::string> relink(Retired& retired);
  /// Lets go of them, once no dispatch can be using them.
  void retire(Retired retired);

  const Config& config_;
  const Log& log_;
  SearchPaths paths_{config_};  ///< Under `reload_mutex_`.
  compile::Jit jit_;
  Linkage::Deployment deployment_{config_};
  std::atomic<std::uint32_t> reloads_{0};
  Rcu rcu_;
  std::atomic<std::uint64_t> generation_{0};
  /// They are taken in this order.
  ForkSafeMutex reload_mutex_;
  mutable ForkSafeMutex mutex_;
  std::list<Offered> offered_;
  std::unordered_map<std::string, Place> plugins_;
  std::set<std::shared_ptr<const void>> kept_;
  /// Displaced or replaced, but a `Kernel`, a graph or a step may still call them. None is the
  /// host's. Under `reload_mutex_`.
  std::vector<std::weak_ptr<LoadedPlugin>> former_;
  std::vector<config::TunedEntry> tuned_;
  std::shared_ptr<ShapesLog> shapes_;  ///< Null unless the config names a file.
  std::vector<std::string> problems_;
  std::vector<std::string> passed_over_;
  KernelNames screened_;
  Names<std::shared_ptr<KernelSlot>> kernels_;
  Names<GlobalEntry*> globals_;
  /// By full name, so that they follow whichever plugin has it. They never change.
  std::map<std::string, std::string, std::less<>> aliases_;
};

}  // namespace kerndock::registry
