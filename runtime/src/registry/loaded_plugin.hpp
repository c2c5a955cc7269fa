#pragma once

// A plugin's code on each device, loaded piece by piece as calls first need it.

#include <atomic>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "backend/device.hpp"
#include "base/log.hpp"
#include "kerndock/launch.hpp"
#include "registry/globals.hpp"
#include "registry/plugin.hpp"

namespace kerndock::backend::worker {
class IsolatedFunction;
class RemotePlugin;
}  // namespace kerndock::backend::worker

namespace kerndock::registry {

class KernelTuning;
class Linkage;
class LoadedPlugin;

/// One variant of a kernel, ready to run: a device function, or else a host function.
struct Callable {
  std::unique_ptr<backend::Function> function;  ///< A host function has one only if it is isolated.
  const backend::worker::IsolatedFunction* isolated = nullptr;  ///< The same one, if it is.
  kerndock_host_function* host_function = nullptr;
  std::shared_ptr<const void> host_code;  ///< Keeps that function's library loaded.
  bool has_writable_globals = false;
  // The image that `function` is from, what that calls it, and any PTX that is known to be its
  // code.
  const image::Image* image = nullptr;
  const image::Symbol* symbol = nullptr;
  const image::Image* ptx = nullptr;
  std::vector<const schema::Formal*> formals;  ///< As the code lays them out.
  /// For buffers of structs: the parameter's index, and the alignment that only the code knows.
  std::vector<std::pair<std::uint16_t, std::uint32_t>> alignments;

  [[nodiscard]] std::uint32_t alignment_of(const schema::Parameter& buffer) const {
    for (const auto& [index, of_struct] : alignments) {
      if (index == buffer.index) return of_struct;
    }
    return buffer.alignment;
  }
};

/// A kernel in one version of its plugin. Any thread may use it.
class KernelEntry {
 public:
  KernelEntry(LoadedPlugin& owner, const schema::KernelSchema& kernel);

  const schema::KernelSchema& schema;
  LoadedPlugin& plugin;
  /// No other in the process ever has it, as one may have its address.
  const std::uint64_t serial;
  /// Of its name, so every version has the same.
  const std::size_t name_hash;
  /// It has no steps, no state and no host function.
  const bool is_only_launched;
  /// Null unless it has tuned configurations, or its calls are noted. It is set before any call.
  std::shared_ptr<KernelTuning> tuning;

  /// Loads the variant if this is its first use on the device. After that it takes no lock.
  const Callable& callable(backend::Device& device, const schema::Signature& signature,
                           const schema::Variant& variant) {
    const Loaded* loaded = loaded_[variant.index].load(std::memory_order_acquire);
    while (loaded != nullptr && loaded->device != &device) loaded = loaded->next;
    return loaded != nullptr ? loaded->callable : load(device, signature, variant);
  }

  /// Logs a warning for each of the schema's `expects` that a call lacks, the first time.
  void warn_of_unmet(const Launch& launch);

  /// Loads every variant of its own code.
  void load_all(backend::Device& device);
  /// Those on which some variant is loaded.
  [[nodiscard]] std::set<backend::Device*> devices() const;

  /// A list of them, one for each device.
  struct Loaded {
    backend::Device* device;
    const Loaded* next;
    Callable callable;
  };

 private:
  const Callable& load(backend::Device& device, const schema::Signature& signature,
                       const schema::Variant& variant);

  std::vector<std::atomic<const Loaded*>> loaded_;  ///< By variant.
  /// For each of `expects`, whether there is nothing more to say of it.
  std::vector<std::atomic<bool>> settled_;
};

/// What a global's name stands for.
struct GlobalEntry {
  const manifest::GlobalSchema& schema;
  LoadedPlugin& plugin;
};

/// Any thread may use it. A failure to load leaves nothing behind, so the next call tries afresh.
class LoadedPlugin : public GlobalsHolder, public std::enable_shared_from_this<LoadedPlugin> {
 public:
  static std::shared_ptr<LoadedPlugin> make(std::unique_ptr<Plugin> plugin, Standing standing,
                                            const compile::Jit& jit, const Log& log,
                                            std::uint32_t vintage);
  /// For `make` alone.
  LoadedPlugin(std::unique_ptr<Plugin> plugin, Standing standing, const compile::Jit& jit,
               const Log& log, std::uint32_t vintage = 0);

  [[nodiscard]] const Plugin& plugin() const { return *plugin_; }
  [[nodiscard]] const Log& log() const { return log_; }
  /// How many reloads its runtime had begun when it came.
  [[nodiscard]] std::uint32_t vintage() const { return vintage_; }
  /// Its latest. Call it during a `Rcu::ReadGuard`, or where there can be no reload.
  [[nodiscard]] const Linkage& linkage() const { return *linkage_.load(); }
  /// Returns the old one, which the caller keeps until no dispatch can be using it.
  std::shared_ptr<const Linkage> set_linkage(std::shared_ptr<const Linkage> fresh) {
    linkage_ = fresh.get();
    return std::exchange(linkage_share_, std::move(fresh));
  }

  /// The images of some of its files. They are not loaded on any device.
  [[nodiscard]] std::vector<image::Image> images(std::span<const std::string> sources,
                                                 const backend::DeviceInfo& device) const;

  /// The entries of the tuning file that are for it, and then those that are built in.
  [[nodiscard]] const std::vector<config::TunedEntry>& tuned() const { return tuned_; }
  /// Only until another thread may use it.
  void set_tuned(std::vector<config::TunedEntry> tuned) { tuned_ = std::move(tuned); }

  // These five are in configured.cpp. Most are for what `manifest::Space` makes of a kernel.
  /// It lasts as long as the plugin, and its code has the plugin's globals.
  KernelEntry& adopt(manifest::Manifest configured);
  /// Throws unless its code for that `DeviceInfo::target` is built in, or may be compiled.
  void check_has_code_of(const schema::KernelSchema& configured, const std::string& arch) const;
  /// All the plugin's text that goes into a kernel's code. Throws unless that could be compiled
  /// with other constants.
  [[nodiscard]] std::string source_text(const schema::KernelSchema& kernel) const;
  /// Its code, for another process to load.
  [[nodiscard]] std::vector<image::Image> unopened_images(const manifest::Manifest& configured,
                                                          const backend::DeviceInfo& device) const;
  /// The same, from its source even if it has been built.
  [[nodiscard]] std::vector<image::Image> compile_unopened(const manifest::Manifest& configured,
                                                           const backend::DeviceInfo& device) const;

  [[nodiscard]] const std::string& name() const { return plugin_->manifest().name; }
  /// By its bare name, or null.
  [[nodiscard]] KernelEntry* find(std::string_view kernel);
  [[nodiscard]] Standing standing() const { return standing_; }
  [[nodiscard]] std::span<KernelEntry> kernels() { return kernels_; }
  [[nodiscard]] std::span<GlobalEntry> globals() { return globals_; }

  /// It loads the global's code, and must outlive the result.
  std::unique_ptr<backend::Global> global(const manifest::GlobalSchema& global,
                                          backend::Device& device);

  std::unique_ptr<backend::Global> global_like(const manifest::GlobalSchema& like,
                                               backend::Device& device) override;
  bool has_loaded(const manifest::GlobalSchema& like, backend::Device& device) override;
  /// A write of it has been checked, and so is queued or recorded.
  void note_given(const manifest::GlobalSchema& global) { host_globals_->note_given(global.name); }
  [[nodiscard]] bool was_given(const manifest::GlobalSchema& global) const {
    return host_globals_->was_given(global.name);
  }
  /// Queues a write of it, in this version and in every other that is alive or to come.
  void set_global(const manifest::GlobalSchema& global, backend::Device& device,
                  backend::Queue& queue, std::string_view bytes) {
    host_globals_->set(*this, global, device, queue, bytes);
  }

  /// While the deployment has one, nothing more of the plugin loads. Empty for none.
  void set_objection(std::string objection);
  [[nodiscard]] bool is_revoked() const;

  /// Opens its library wherever `old` has, and compiles nothing.
  void open_as(LoadedPlugin& old);

  /// Whether `fresh`, which was just found under the same name, has other code.
  [[nodiscard]] bool is_outdated_by(const Plugin& fresh) const;
  void share_globals_with(LoadedPlugin& old);

 private:
  friend class KernelEntry;
  class Loading;

  /// The code from one `source`. Each has its own lock, so loading one holds up no other.
  struct LoadedSource {
    ForkSafeMutex mutex;
    std::vector<image::Image> host_images;
    std::map<const backend::Device*, std::unique_ptr<backend::Module>> modules;
    /// For those that are cubins, the PTX that they were assembled from.
    std::map<const backend::Device*, image::Image> origins;
    std::deque<KernelEntry::Loaded> loaded;
  };

  struct Configured {
    Configured(LoadedPlugin& owner, manifest::Manifest made)
        : manifest(std::move(made)), entry(owner, manifest.kernels.front()) {}

    manifest::Manifest manifest;
    KernelEntry entry;
  };

  // These are in configured.cpp too.
  [[nodiscard]] bool has_own_code(const schema::KernelSchema& configured) const;
  [[nodiscard]] bool is_built_in(const schema::KernelSchema& configured,
                                 const std::string& arch) const;
  [[nodiscard]] std::unique_ptr<compile::Sources> sources_to_compile(
      const schema::KernelSchema& kernel) const;
  [[nodiscard]] std::vector<image::Image> images_of(const schema::KernelSchema& kernel,
                                                    const backend::DeviceInfo& device) const;

  void check_is_not_revoked() const;
  /// Loads a configuration's own code, and has its globals follow the plugin's.
  void load_with_globals(const schema::KernelSchema& configured, backend::Device& device);
  [[nodiscard]] const manifest::GlobalSchema* find_like(const manifest::GlobalSchema& like) const;
  LoadedSource& loaded_source(const std::vector<std::string>& sources);
  /// Null unless it is isolated.
  backend::worker::RemotePlugin* remote_on(backend::Device& device);
  /// The caller is `Loading` for these two. `kernel` is null for a global's sake.
  backend::Module& module_of(LoadedSource& source, backend::Device& device,
                             const std::vector<std::string>& sources,
                             const schema::KernelSchema* kernel);
  Callable make_callable(LoadedSource& source, backend::Device& device,
                         const schema::KernelSchema& kernel, const schema::Signature& signature,
                         const schema::Variant& variant);

  std::unique_ptr<Plugin> plugin_;
  Standing standing_;
  const compile::Jit& jit_;
  const Log& log_;
  std::uint32_t vintage_;
  std::atomic<const Linkage*> linkage_{nullptr};
  std::shared_ptr<const Linkage> linkage_share_;
  std::vector<KernelEntry> kernels_;
  std::vector<GlobalEntry> globals_;
  mutable ForkSafeMutex sources_mutex_;
  std::map<backend::Device*, std::shared_ptr<backend::worker::RemotePlugin>> remotes_;
  std::vector<config::TunedEntry> tuned_;
  std::map<std::string, Configured> configured_;  ///< By `code_sum`.
  std::map<std::vector<std::string>, LoadedSource> sources_;
  /// The modules of configurations that have code of their own, whose globals follow the plugin's.
  std::set<std::pair<const backend::Device*, backend::Module*>> copies_;
  std::string objection_;
  std::shared_ptr<HostGlobals> host_globals_ = std::make_shared<HostGlobals>();
};

}  // namespace kerndock::registry
