#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "kerndock/config.hpp"
#include "registry/loaded_plugin.hpp"

namespace kerndock {

/// The plugins that a runtime offers, and the names of what is in them. Any thread may use it.
/// Entries last as long as it does.
class Registry {
 public:
  Registry(const Config& config, const Log& log);

  /// `plugin.kernel`, or a bare `kernel`. Throws if that is unknown or ambiguous.
  KernelEntry& kernel(std::string_view name) const;
  /// The same for a global.
  GlobalEntry& global(std::string_view name) const;

  /// Offers one more plugin, in place of any of the same name. That one's entries stay usable.
  LoadedPlugin& add(std::unique_ptr<Plugin> plugin);
  /// It rises whenever a name may have changed its meaning.
  [[nodiscard]] std::uint64_t generation() const {
    return generation_.load(std::memory_order_acquire);
  }

  [[nodiscard]] const Jit& jit() const { return jit_; }

  /// In order of precedence.
  [[nodiscard]] std::vector<KernelEntry*> kernels() const;
  /// The kernel of that name, or else every kernel of the plugin of that name.
  [[nodiscard]] std::vector<KernelEntry*> kernels_called(std::string_view name) const;

  /// Throws what was wrong with the first plugin that had to be left out, if any did.
  void refuse_if_any_left_out() const;

 private:
  /// Each entry is here under its full name and its bare one.
  template <class Entry>
  using Names = std::unordered_multimap<std::string_view, Entry*>;

  LoadedPlugin& index(std::unique_ptr<Plugin> plugin, bool bundled);
  template <class Entry>
  Entry& find(const Names<Entry>& names, std::string_view name, std::string_view what) const;

  const Log& log_;
  Jit jit_;
  std::atomic<std::uint64_t> generation_{0};
  mutable std::mutex mutex_;
  std::vector<std::unique_ptr<LoadedPlugin>> plugins_;
  std::vector<std::unique_ptr<LoadedPlugin>> replaced_;
  std::vector<std::string> problems_;
  Names<KernelEntry> kernels_;
  Names<GlobalEntry> globals_;
};

}  // namespace kerndock
