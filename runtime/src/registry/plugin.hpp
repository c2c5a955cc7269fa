#pragma once

// What every kind of plugin is to the registry.

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "backend/device.hpp"
#include "base/ed25519.hpp"
#include "base/interface.hpp"
#include "compile/embedded_sources.hpp"
#include "compile/jit.hpp"
#include "config/tuning_file.hpp"
#include "image/image.hpp"
#include "manifest/manifest.hpp"

namespace kerndock::registry {

/// The SHA-256 of each of a plugin's files, by its path from the manifest. A built one is
/// `library`.
using Sums = std::map<std::string, std::string>;

/// Whose a plugin is, in order of precedence.
enum class Standing { own, bundled, installed };

/// A manifest, and a way to get at the code that it describes. Any thread may use it.
class Plugin : public Interface {
 public:
  Plugin(manifest::Manifest manifest, std::string location, Sums locked = {})
      : manifest_(std::move(manifest)),
        location_(std::move(location)),
        locked_(std::move(locked)) {}

  [[nodiscard]] const manifest::Manifest& manifest() const { return manifest_; }
  /// Only until another thread may use it.
  [[nodiscard]] manifest::Manifest& amend_manifest() { return manifest_; }
  /// Its path, or where else it came from.
  [[nodiscard]] const std::string& location() const { return location_; }
  /// What it has been held to. Empty unless a lock or a signature admitted it.
  [[nodiscard]] const Sums& locked() const { return locked_; }
  /// The key whose signature admitted it, if one did. It is set before the plugin is offered.
  [[nodiscard]] const std::optional<PublicKey>& signer() const { return signer_; }
  void set_signer(PublicKey key) { signer_ = std::move(key); }

  /// Whether its code is kept out of this process, so that `images` leaves its libraries unopened.
  [[nodiscard]] bool is_isolated() const { return is_isolated_; }
  /// Only until another thread may use it.
  void isolate() { is_isolated_ = true; }

  /// The images made from `sources`. This is the first point at which its code may run. A failure
  /// leaves nothing behind.
  virtual std::vector<image::Image> images(std::span<const std::string> sources,
                                           const backend::DeviceInfo& device,
                                           const compile::Jit& jit) = 0;

  /// Its source files; or for a built one, those that it has embedded. They refer to the plugin.
  [[nodiscard]] virtual std::unique_ptr<compile::Sources> sources() const { return nullptr; }
  /// The `compile::source_sum` of one of its files, or something that changes whenever that does.
  [[nodiscard]] virtual std::string source_sum(const std::string& file) const {
    return compile::source_sum(*sources(), manifest(), file);
  }
  /// A private copy of its file, if it is a library. It has been checked as for loading.
  [[nodiscard]] virtual std::optional<InputFile> library() const { return std::nullopt; }
  /// The entries whose code it was built with.
  [[nodiscard]] const std::vector<config::TunedEntry>& built_in_tuning() const { return tuned_; }
  /// Only until another thread may use it.
  void set_built_in_tuning(std::vector<config::TunedEntry> tuned) { tuned_ = std::move(tuned); }

  [[nodiscard]] virtual bool needs_compiling() const { return false; }
  /// Those that its code comes from. There are none if it is in the executable or in memory.
  [[nodiscard]] virtual std::vector<fs::path> files() const { return {}; }
  /// Whether any of those has changed since its code was read.
  [[nodiscard]] virtual bool has_changed() const { return false; }

  /// The same plugin, with the sums of its files as they are now, and able to load no other bytes.
  /// Null if it has no files.
  [[nodiscard]] virtual std::unique_ptr<Plugin> frozen() const { return nullptr; }

 private:
  manifest::Manifest manifest_;
  std::string location_;
  Sums locked_;
  std::optional<PublicKey> signer_;
  std::vector<config::TunedEntry> tuned_;
  bool is_isolated_ = false;
};

}  // namespace kerndock::registry
