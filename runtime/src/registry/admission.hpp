#pragma once

// Whether a deployment lets a plugin load: by its lock, the keys that it trusts, its files'
// permissions and `jit.enabled`.

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "kerndock/config.hpp"
#include "registry/lock.hpp"
#include "registry/plugin.hpp"
#include "registry/signature.hpp"

namespace kerndock::registry {

class Admission {
 public:
  /// Reads the lock and the keys as they are now. `config` must outlive it. Relative paths start
  /// at `base`.
  Admission(const Config& config, const fs::path& base);
  /// What a new lock would list. No lock holds, and a plugin needs no signature, though one that
  /// it has must be good. An installed one needs one still, unless `allow` names it or `old`
  /// has its sums.
  static Admission for_new_lock(const Config& config, const fs::path& base, Lock old);

  /// Throws unless a host may add a plugin of its own, which nothing vouches for.
  static void check_host_may_add(const Config& config, const std::string& name);

  /// Why each key file that can't be read is not trusted.
  [[nodiscard]] const std::vector<std::string>& key_problems() const { return key_problems_; }
  /// Throws if there is any. Only a reload goes on without a key.
  void check_keys() const;

  /// `plugin`, held to the bytes that are locked or signed. Throws if it may not load.
  [[nodiscard]] std::unique_ptr<Plugin> admit(std::unique_ptr<Plugin> plugin,
                                              Standing standing) const;
  /// Whether the lock lists a plugin of that name, with whatever sums.
  [[nodiscard]] bool names(const std::string& name) const {
    return lock_ && lock_->plugins.contains(name);
  }
  /// Whether the lock lists it, where a signature could admit a namesake that the lock doesn't.
  [[nodiscard]] bool prefers(const Plugin& plugin) const;
  /// The entries of the deployment's tuning file, if it has one. Throws if that is wrong, or the
  /// lock doesn't have it.
  [[nodiscard]] std::vector<config::TunedEntry> admit_tuning(const fs::path& base) const;
  /// Throws if one that was admitted earlier no longer may.
  void check_again(const Plugin& plugin) const;
  /// Throws if anyone may write `path`. In a sticky folder, such as /tmp, others can add files but
  /// not replace them.
  void check_private(const fs::path& path, bool sticky_will_do = false) const;

 private:
  Admission(const Config& config, const fs::path& base, std::optional<Lock> superseded);

  void read_keys(const fs::path& file);
  void check_files_are_private(const Plugin& plugin) const;
  /// For a new lock, in place of `old`. Throws if it needs a signature.
  [[nodiscard]] std::unique_ptr<Plugin> admit_unsigned(std::unique_ptr<Plugin> plugin,
                                                       Standing standing, const Lock& old) const;
  /// For one that the lock doesn't admit, for the reason `unlisted`, which is empty with no lock.
  [[nodiscard]] PublicKey check_signed(const Plugin& frozen, const std::string& unlisted) const;

  const Config& config_;
  std::optional<Lock> superseded_;  ///< There is one only while a new lock is being made.
  std::optional<Lock> lock_;
  std::vector<TrustedKey> keys_;
  std::vector<std::string> key_problems_;
};

}  // namespace kerndock::registry
