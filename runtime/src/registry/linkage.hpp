#pragma once

// One version of a plugin, joined to the versions of those that it calls.

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "bind/check_steps.hpp"
#include "registry/loaded_plugin.hpp"
#include "registry/overrides.hpp"

namespace kerndock::registry {

/// A kernel, and what its own calls lead to.
struct Callee {
  KernelEntry* kernel;
  const Linkage* linkage;

  /// With its plugin's latest linkage. Call it during a `Rcu::ReadGuard`, or where there can be no
  /// reload.
  static Callee latest(KernelEntry& kernel) { return {&kernel, &kernel.plugin.linkage()}; }

  /// Loads every variant of it, and of each of its steps.
  void load_all(backend::Device& device) const;
};

/// It never changes: a reload makes new ones. It keeps the others alive, but not its own plugin.
class Linkage : public std::enable_shared_from_this<Linkage> {
 public:
  /// What a deployment has to say about calls. It outlives every linkage.
  struct Deployment {
    const Config& config;
    Overrides overrides{};
    /// The full name of each kernel that the pipelines call, by the name that they call it.
    std::map<std::string, std::string, std::less<>> pipelines_callees{};
  };

  /// `others` are the plugins that `own` calls, which are all linked. Throws if a step is wrong, or
  /// if one of them requires `own`. Steps are read as by a caller of that `vintage`.
  Linkage(LoadedPlugin& own, std::span<const std::shared_ptr<LoadedPlugin>> others,
          const Deployment& deployment, std::uint32_t vintage);

  /// No other in the process ever has it.
  const std::uint64_t serial;

  /// For a step or a host function. Throws if there is no such kernel that it may call.
  [[nodiscard]] Callee find(std::string_view name) const;
  [[nodiscard]] const Overrides& overrides() const { return deployment_.overrides; }
  [[nodiscard]] const bind::Expansion& expansion_of(const KernelEntry& own) const;
  /// Throws if its steps would be wrong with `fresh` in place of its namesake. It warns if
  /// they would be only in a new runtime, which knows nothing of the version that they were for.
  void check_could_call(const std::shared_ptr<LoadedPlugin>& fresh) const;
  /// Whether it was made with the latest linkage of each of these, and of no other.
  [[nodiscard]] bool is_of(std::span<const std::shared_ptr<LoadedPlugin>> others) const;

 private:
  struct Other {
    std::shared_ptr<LoadedPlugin> plugin;
    std::shared_ptr<const Linkage> linkage;
  };

  /// Throws unless a caller of that vintage would mean by each step what its own plugin does.
  void check_reads_steps_alike(std::uint32_t vintage) const;
  /// The plugins from this to the one called `name`, each of which requires the next; or none.
  [[nodiscard]] std::vector<std::string> path_to(const std::string& name) const;

  LoadedPlugin& own_;
  const Deployment& deployment_;
  std::vector<Other> others_;
  std::set<std::string> reached_;            ///< Those, and all that they require.
  std::vector<bind::Expansion> expansions_;  ///< By kernel.
};

/// For plugins that each require the next, and the last the first.
std::string describe_circle(std::span<const std::string> circle);

}  // namespace kerndock::registry
