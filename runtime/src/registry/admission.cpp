#include "registry/admission.hpp"

#include <algorithm>
#include <utility>

#include "base/fail.hpp"
#include "base/hash.hpp"
#include "config/settings.hpp"

namespace kerndock::registry {

namespace {

void check_may_compile(const Config& config, const std::string& subject) {
  if (config.jit) return;
  fail(Code::bad_plugin, "{}: it is a source plugin, and jit.enabled is false", subject);
}

}  // namespace

Admission::Admission(const Config& config, const fs::path& base)
    : Admission(config, base, std::nullopt) {}

Admission Admission::for_new_lock(const Config& config, const fs::path& base, Lock old) {
  return {config, base, std::move(old)};
}

Admission::Admission(const Config& config, const fs::path& base, std::optional<Lock> superseded)
    : config_(config), superseded_(std::move(superseded)) {
  if (!config.lock_file.empty() && !superseded_) lock_ = read_lock(base / config.lock_file);
  for (const fs::path& file : config.trust) {
    try {
      read_keys(base / file);
    } catch (const Error& error) {
      key_problems_.push_back(text("the trusted key {}", error.what()));
    }
  }
}

void Admission::read_keys(const fs::path& file) {
  check_private(file);
  with_context(file.native(), [&] {
    if (!is_file(file)) fail(Code::bad_config, "it is not there, or is not a file");
    const std::vector<PublicKey> keys = PublicKey::parse(read_file(file, max_key_file_bytes));
    if (keys_.size() + keys.size() > max_trusted_keys) {
      fail(Code::bad_config, "it makes {} keys, but the limit is {}", keys_.size() + keys.size(),
           max_trusted_keys);
    }
    for (const PublicKey& key : keys) keys_.push_back({key, file});
  });
}

void Admission::check_keys() const {
  if (key_problems_.empty()) return;
  fail(Code::bad_config, "{}: {}", config::origin_of(config_, "plugins.trust"),
       key_problems_.front());
}

void Admission::check_host_may_add(const Config& config, const std::string& name) {
  if (!config.lock_file.empty()) fail(Code::bad_plugin, "{}: it is not in the lock file", name);
  if (!config.trust.empty()) {
    fail(Code::bad_plugin, "{}: it has no signature, and plugins.trust needs one", name);
  }
  check_may_compile(config, name);
}

std::unique_ptr<Plugin> Admission::admit_unsigned(std::unique_ptr<Plugin> plugin, Standing standing,
                                                  const Lock& old) const {
  const std::string& name = plugin->manifest().name;
  if (standing != Standing::installed || config::allows_by_name(config_, name)) return plugin;
  // The name alone won't do, since it may have been another plugin's.
  const bool is_named = old.plugins.contains(name);
  if (is_named) {
    auto frozen = with_context(plugin->location(), [&] { return plugin->frozen(); });
    if (frozen && compare_with_lock(old, *frozen).empty()) return frozen;
  }
  fail(Code::bad_plugin,
       "{}: it is installed and not signed{}; to lock it, name it in plugins.allow, or put it on "
       "plugins.paths",
       plugin->location(), is_named ? ", and the old lock has other sums for its name" : "");
}

std::unique_ptr<Plugin> Admission::admit(std::unique_ptr<Plugin> plugin, Standing standing) const {
  if (plugin->needs_compiling()) check_may_compile(config_, plugin->location());
  check_files_are_private(*plugin);
  const bool may_be_signed = standing != Standing::bundled && !config_.trust.empty();
  if (may_be_signed && superseded_ && !find_signature(*plugin)) {
    return admit_unsigned(std::move(plugin), standing, *superseded_);
  }
  if (!lock_ && !may_be_signed) return plugin;
  std::unique_ptr<Plugin> frozen = with_context(plugin->location(), [&] {
    if (!lock_) check_signed_size(*plugin);
    return plugin->frozen();
  });
  if (!frozen) return plugin;
  const std::string unlisted = lock_ ? compare_with_lock(*lock_, *frozen) : "";
  if (lock_ && unlisted.empty()) return frozen;
  if (!may_be_signed) fail(Code::bad_plugin, "{}: {}", plugin->location(), unlisted);
  frozen->set_signer(check_signed(*frozen, unlisted));
  return frozen;
}

bool Admission::prefers(const Plugin& plugin) const try {
  if (!lock_ || config_.trust.empty()) return false;
  if (!plugin.locked().empty()) return compare_with_lock(*lock_, plugin).empty();
  const std::unique_ptr<Plugin> frozen = plugin.frozen();
  return frozen && compare_with_lock(*lock_, *frozen).empty();
} catch (const Error&) {
  return false;  // `admit` says what is wrong with it.
}

std::vector<config::TunedEntry> Admission::admit_tuning(const fs::path& base) const {
  if (config_.tuning_file.empty()) return {};
  const fs::path file = base / config_.tuning_file;
  std::string bytes = config::read_tuning_bytes(file);
  if (!lock_) check_private(file);
  if (lock_ && lock_->tuning != sha256(bytes)) {
    fail(Code::bad_config,
         "the SHA-256 of the tuning file {} is {}, but the lock file has {}; `kerndock lock` "
         "renews that",
         file.native(), sha256(bytes), lock_->tuning.empty() ? "none" : lock_->tuning);
  }
  return config::decode_tuning(std::move(bytes), file);
}

void Admission::check_again(const Plugin& plugin) const {
  // One that is frozen can load no other bytes, whoever may write its files.
  if (plugin.locked().empty()) return check_files_are_private(plugin);
  if (lock_ && compare_with_lock(*lock_, plugin).empty()) return;
  // Its files aren't read again, since they may be halfway through an update.
  const auto is_signer = [&](const TrustedKey& trusted) { return trusted.key == plugin.signer(); };
  if (std::any_of(keys_.begin(), keys_.end(), is_signer)) return;
  const std::string lapse = plugin.signer() ? "the key that signed it is no longer trusted"
                                            : "the lock file no longer lists it";
  if (config_.trust.empty()) fail(Code::bad_plugin, "{}: {}", plugin.location(), lapse);
  // The same bytes may have been signed anew.
  std::ignore = check_signed(plugin, lapse);
}

PublicKey Admission::check_signed(const Plugin& frozen, const std::string& unlisted) const try {
  return signer_of(frozen, keys_);
} catch (const Error& error) {
  fail(error.code(), "{}: {}{}{}", frozen.location(), unlisted, unlisted.empty() ? "" : ", and ",
       error.what());
}

void Admission::check_private(const fs::path& path, bool sticky_will_do) const {
  const FileStatus status = file_status(path).value_or(FileStatus{});
  if (config_.allow_world_writable || !status.anyone_may_write ||
      (status.is_sticky && sticky_will_do)) {
    return;
  }
  fail(Code::bad_plugin,
       "{}: it is world-writable; run chmod o-w on it, or set plugins.allow_world_writable",
       path.native());
}

void Admission::check_files_are_private(const Plugin& plugin) const {
  if (plugin.needs_compiling()) {
    check_private(plugin.location());
    check_private(plugin.manifest().origin);
  }
  for (const fs::path& file : plugin.files()) {
    check_private(file);
    check_private(file.parent_path(), true);
  }
}

}  // namespace kerndock::registry
