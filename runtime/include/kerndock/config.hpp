#pragma once

// A runtime's settings, from code, the environment or a deployment file.

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "kerndock/export.hpp"
#include "kerndock/launch.hpp"

namespace kerndock {

/// A block for a kernel, used by calls that don't give one.
struct KernelOverride {
  std::string kernel;
  std::string arch{};  ///< `sm_90` or `cpu`. Empty for every device that has none of its own.
  Dim3 block{};
};

/// What a `Runtime` is made from.
struct KERNDOCK_API Config {
  /// `auto` (the first free GPU, or the CPU where there is none), `cpu`, `cuda`, `cuda:N`, or
  /// `local-rank` for the GPU that this process's rank on its machine picks.
  std::string device = "auto";
  /// Plugins, or folders of them. Earlier paths come first.
  std::vector<std::filesystem::path> plugin_paths{};
  /// Whether the plugins that come with Kerndock are offered too, after those.
  bool bundled_plugins = true;
  /// `trace`, `debug`, `info`, `warn`, `error` or `off`.
  std::string log_level = "warn";
  /// Where source plugins' compiled code is kept. Empty for `kerndock` in the user's XDG cache.
  std::filesystem::path cache_folder{};
  /// In bytes. Past it, what was used longest ago is dropped.
  std::uint64_t cache_limit = std::uint64_t{1} << 30;
  /// The most bytes of buffers that may be live on each device. 0 is no limit.
  std::uint64_t memory_limit = 0;

  /// Plugins or kernels that are loaded and checked at the start.
  std::vector<std::string> preload{};
  /// Patterns, with `*`, for plugins' names or kernels' full names. If `allow` has any, only what
  /// matches is offered. What matches `deny` never is.
  std::vector<std::string> allow{};
  std::vector<std::string> deny{};
  /// From `kerndock lock`. If set, only the files that it lists, or that are signed, may load.
  std::filesystem::path lock_file{};
  bool allow_world_writable = false;
  /// Whether source plugins may be used.
  bool jit = true;
  /// Further names for kernels.
  std::map<std::string, std::string> aliases{};
  std::vector<KernelOverride> overrides{};

  /// In these two paths, `{rank}`, `{local_rank}` and `{pid}` stand for this process's.
  std::filesystem::path log_file{};
  /// Every dispatch, in Chrome's trace format.
  std::filesystem::path trace_file{};
  /// Takes the log in place of standard error. Any thread may call it, in the midst of a call, so
  /// what could wait for that call is refused inside it.
  std::function<void(std::string_view level, std::string_view message)> log_sink{};
  /// Whether to count and time calls, for `Runtime::stats`.
  bool stats = false;
  /// Whether each dispatch waits for its kernel, so that a crash is blamed on it.
  bool synchronous = false;

  /// Ranges such as `>=1.2, <2`, by plugins' names or patterns. Of the plugins with one name, the
  /// highest version in the range is taken, and not the first that is found.
  std::map<std::string, std::string> versions{};
  /// PEM files of Ed25519 public keys. If there are any, a plugin on a path or in a package loads
  /// only if one of them signed it or the lock lists it.
  std::vector<std::filesystem::path> trust{};

  /// Where each setting that isn't a default came from, by its key in a deployment file.
  std::map<std::string, std::string> origins{};

  /// Kernels that are made of others: TOML text whose `[pipelines.NAME]` tables are read as a
  /// deployment file's. Its other tables are passed over.
  std::string pipelines{};

  /// Whether the plugins of installed packages are offered too, after the bundled ones.
  bool installed_plugins = true;
  /// Those packages' folders. Python, and the command that pip installs, add the ones they find.
  std::vector<std::filesystem::path> installed_paths{};

  /// Patterns for the names of plugins that are loaded only in worker processes, so that the host
  /// outlives their crashes.
  std::vector<std::string> isolate{};
  /// For each call of those. 0 is no limit.
  std::chrono::duration<double> timeout{};
  /// How many workers wait on each device, to take the place of one that fails.
  int spare_workers = 0;
  /// If false, a GPU's isolated calls are quicker, but a failure is known only to within 32 of
  /// them.
  bool exact_blame = true;

  /// Whether graphs' kernels may be rewritten to run faster. They are not without `jit` either.
  bool optimize_graphs = true;

  /// From `kerndock tune`. Calls get the configuration that it has for the nearest sizes.
  std::filesystem::path tuning_file{};
  /// The sizes of the calls that could be tuned are added to it. It is named as `log_file` is.
  std::filesystem::path shapes_file{};

  /// Sets what a deployment file calls `key`, such as `plugins.paths` or `aliases.axpy`, from text
  /// with no quotes. A key that takes a list gets one more item.
  void set(std::string_view key, std::string_view value);

  /// The defaults, then the file that `KERNDOCK_CONFIG` names, then the other `KERNDOCK_*`
  /// variables.
  static Config from_environment();
  /// The same, with this deployment file.
  static Config from_file(const std::filesystem::path& path);
};

}  // namespace kerndock
