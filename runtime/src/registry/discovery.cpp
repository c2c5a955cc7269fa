#include "registry/discovery.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <set>
#include <system_error>
#include <unordered_map>
#include <utility>

#include "base/fail.hpp"
#include "base/installation.hpp"
#include "config/settings.hpp"
#include "config/versions.hpp"
#include "registry/built_plugin.hpp"
#include "registry/source_plugin.hpp"

namespace kerndock::registry {
namespace {

bool is_source_plugin(const fs::path& folder) {
  return is_file(folder / manifest::manifest_file_name);
}

/// Whether one of the entries in `serving` is `entry`, or lies in that folder.
bool serves_from(const std::set<std::string>& serving, const fs::path& entry) {
  return std::ranges::any_of(serving, [&](const fs::path& each) {
    return !entry.empty() && (each == entry || each == entry / each.filename());
  });
}

constexpr const char* not_locked = ", which the lock doesn't list";

class Search {
 public:
  Search(const Config& config, const Log& log, const Admission& admission, const SearchPaths& paths)
      : config_(config), log_(log), admission_(admission), paths_(paths) {
    for (const std::string& problem : admission_.key_problems()) leave_out("", problem);
  }

  Discovered everywhere(const std::set<std::string>& serving) && {
    for (path_ = 0; path_ < paths_.own().size(); ++path_) {
      const fs::path& path = paths_.own()[path_];
      path_ < config_.plugin_paths.size() ? search(paths_.resolve(path)) : search_if_there(path);
    }
    path_ = std::numeric_limits<std::size_t>::max();
    for (const kerndock_plugin* tables : static_plugins()) {
      offer("a static plugin", [&] { return read_static_plugin(*tables); });
    }
    standing_ = Standing::bundled;
    if (config_.bundled_plugins && is_folder(bundled_plugin_folder())) {
      search(bundled_plugin_folder());
    }
    choose();
    search_installed(serving);
    warn_of_idle_rules();
    return std::move(found_);
  }

  Discovered on_path(std::size_t index) && {
    path_ = index;
    search(paths_.resolve(paths_.own()[index]));
    choose();
    return std::move(found_);
  }

 private:
  /// They have only the names that the others leave, whatever their versions.
  void search_installed(const std::set<std::string>& serving) {
    standing_ = Standing::installed;
    claimed_.insert(names_.begin(), names_.end());
    for (path_ = 0; path_ < paths_.installed().size(); ++path_) {
      search_if_there(paths_.installed()[path_]);
    }
    choose();
    for (Discovered::Found& each : found_.plugins) {
      each.is_asked_for = each.where.standing != Standing::installed ||
                          serving.contains(each.where.entry) ||
                          admission_.names(each.plugin->manifest().name);
    }
    // A deployment that says what may load has no need to hear of the rest.
    const bool is_selective = !config_.lock_file.empty() || !config_.trust.empty();
    for (auto& [entry, problem] : refused_) {
      const std::string& name = name_at_[entry];
      const bool is_asked_for =
          (serves_from(serving, entry) || admission_.names(name)) && chosen(name) == nullptr;
      const std::string& why = found_.leave_out(is_asked_for, std::move(problem));
      is_selective && !is_asked_for ? log_.info("leaving out {}", why)
                                    : log_.warn("leaving out {}", why);
    }
  }

  /// For a path that may go while the runtime lives, and that nothing could then take back.
  void search_if_there(const fs::path& given) {
    succeeds(given, [&] { search(paths_.resolve(given)); });
  }

  void search(const fs::path& path) {
    if (is_file(path) || is_source_plugin(path)) {
      return offer(path, [&] { return read_plugin_at(path); });
    }
    if (!succeeds(path, [&] { admission_.check_private(path); })) {
      std::error_code ignored;
      for (const fs::path& entry : fs::directory_iterator(path, ignored)) {
        if (entry.extension() == ".so" || is_source_plugin(entry)) claim_for_unread(entry);
      }
      return;
    }
    for (const fs::path& entry : list_folder(path)) {
      // Other libraries may lie among the plugins, such as ones that they need.
      if (entry.native().ends_with(".so")) {
        offer(entry, [&] { return read_library_plugin(entry); });
      } else if (is_source_plugin(entry)) {
        offer(entry, [&] { return read_source_plugin(entry); });
      }
    }
  }

  /// No installed plugin stands in for it.
  void claim_for_unread(const fs::path& entry) {
    if (standing_ != Standing::installed) claimed_.insert(likely_name(entry));
  }

  /// One plugin that is damaged spoils no other.
  template <class Action>
  bool succeeds(const std::string& subject, const Action& action) {
    try {
      action();
      return true;
    } catch (const Error& error) {
      leave_out(subject, error.what());
    } catch (const std::exception& error) {
      leave_out(subject, text("{}: {}", subject, error.what()));
    }
    return false;
  }

  void leave_out(const std::string& entry, std::string problem) {
    if (standing_ == Standing::installed) {
      refused_.emplace_back(entry, std::move(problem));
    } else {
      log_.warn("leaving out {}", found_.problems.emplace_back(std::move(problem)));
    }
  }

  /// Takes the plugin that `read` returns, if there is one and the deployment admits it. One that
  /// is chosen by its version waits until all of its namesakes are known.
  template <class Read>
  void offer(const std::string& subject, const Read& read) {
    const bool is_sound = succeeds(subject, [&] {
      Discovered::Found found{read(), {standing_, path_, subject}};
      if (!found.plugin) return;
      const manifest::Manifest& manifest = found.plugin->manifest();
      names_.insert(manifest.name);
      name_at_[subject] = manifest.name;
      if (!screen(manifest)) return;
      if (standing_ == Standing::installed && !has_its_name(*found.plugin)) return;
      if (rule_for(manifest.name) == nullptr) return take(admitted(std::move(found)));
      found.where.rank = manifest::Version::parse(manifest.version);
      by_version_[manifest.name].push_back(std::move(found));
    });
    if (!is_sound && !name_at_.contains(subject)) claim_for_unread(subject);
  }

  [[nodiscard]] const Discovered::Found* chosen(const std::string& name) const {
    const auto found = std::ranges::find_if(
        found_.plugins, [&](const auto& each) { return each.plugin->manifest().name == name; });
    return found != found_.plugins.end() ? &*found : nullptr;
  }

  /// False if it has been found on a path too, and throws if the name is another's. It doesn't
  /// stand in for one that was refused, unless the lock says so.
  [[nodiscard]] bool has_its_name(const Plugin& installed) const {
    const std::string& name = installed.manifest().name;
    const bool is_reserved = name == manifest::pipelines_name && !config_.pipelines.empty();
    if (!claimed_.contains(name) && !is_reserved) return true;
    const Discovered::Found* other = chosen(name);
    if (other != nullptr && is_same_file(*other->plugin, installed)) return false;
    // With no trusted key, `admit` takes only the bytes that the lock lists.
    const bool is_locked =
        config_.trust.empty() ? admission_.names(name) : admission_.prefers(installed);
    if (other == nullptr && !is_reserved && is_locked) return true;
    fail(Code::bad_plugin, "{}: it is an installed plugin, and the name {} is taken{}",
         installed.location(), name, other != nullptr ? " by " + other->plugin->location() : "");
  }

  [[nodiscard]] Discovered::Found admitted(Discovered::Found found) const {
    found.plugin = admission_.admit(std::move(found.plugin), found.where.standing);
    return found;
  }

  /// Whether `allow` and `deny` leave it any kernel.
  [[nodiscard]] bool screen(const manifest::Manifest& manifest) {
    if (config_.allow.empty() && config_.deny.empty()) return true;
    for (const schema::KernelSchema& kernel : manifest.kernels) {
      found_.screened.emplace(manifest.name, kernel.name);
    }
    return std::any_of(manifest.kernels.begin(), manifest.kernels.end(),
                       [&](const schema::KernelSchema& kernel) {
                         return config::admits(config_, manifest.name, kernel.name);
                       });
  }

  void take(Discovered::Found found) {
    const auto [known, is_new] =
        by_name_.try_emplace(found.plugin->manifest().name, found_.plugins.size());
    if (is_new) return found_.plugins.push_back(std::move(found));
    Discovered::Found& earlier = found_.plugins[known->second];
    const bool is_pinned = earlier.plugin->signer() && admission_.prefers(*found.plugin);
    if (is_pinned) {
      std::swap(found, earlier);
      earlier.where.hidden = std::move(found.where.hidden);
    }
    if (!hide(found, earlier)) return;
    log_.warn("{}{}", describe_choice(*earlier.plugin, *found.plugin),
              is_pinned ? not_locked : "; plugins.versions chooses by version");
  }

  /// False if they are one file, found twice.
  static bool hide(const Discovered::Found& other, Discovered::Found& chosen) {
    if (is_same_file(*chosen.plugin, *other.plugin)) return false;
    chosen.where.hidden.push_back(other.where.entry);
    return true;
  }

  [[nodiscard]] const config::VersionRule* rule_for(const std::string& name) const {
    const auto rule = std::find_if(rules_.begin(), rules_.end(),
                                   [&](const auto& each) { return matches(each.pattern, name); });
    return rule != rules_.end() ? &*rule : nullptr;
  }

  /// Settles the names that have been found so far.
  void choose() {
    for (auto& [name, namesakes] : std::exchange(by_version_, {})) {
      choose_by_version(name, namesakes);
    }
    by_name_.clear();
    std::stable_sort(
        found_.plugins.begin(), found_.plugins.end(),
        [](const auto& a, const auto& b) { return a.where.order() < b.where.order(); });
  }

  /// Versions below the one that is admitted are not wanted, so nothing is held against them.
  void choose_by_version(const std::string& name, std::vector<Discovered::Found>& namesakes) {
    const config::VersionRule& rule = *rule_for(name);
    std::stable_sort(namesakes.begin(), namesakes.end(),
                     [](const auto& a, const auto& b) { return a.where.rank > b.where.rank; });
    if (namesakes.size() > 1) {
      std::stable_partition(namesakes.begin(), namesakes.end(),
                            [&](const auto& each) { return admission_.prefers(*each.plugin); });
    }
    std::vector<std::string> outside;
    for (Discovered::Found& each : namesakes) {
      const std::string entry = each.where.entry;
      if (!rule.admits(each.plugin->manifest().version)) {
        outside.push_back(version_and_place(*each.plugin));
      } else if (succeeds(entry, [&] { found_.plugins.push_back(admitted(std::move(each))); })) {
        return hide_all(namesakes, rule, found_.plugins.back());
      }
    }
    if (outside.size() != namesakes.size()) return;
    leave_out(namesakes.front().where.entry,
              text("{}: {} is \"{}\", but there is only {}", name, rule.key(),
                   rule.range.spelling(), list_of(outside, "and")));
  }

  /// Those that were chosen or refused have no plugin any more. One that is out of range is not
  /// hidden, since it never competed: if it has replaced what was serving, that is no rollback.
  void hide_all(const std::vector<Discovered::Found>& namesakes, const config::VersionRule& rule,
                Discovered::Found& chosen) const {
    for (const Discovered::Found& other : namesakes) {
      if (!other.plugin) continue;
      const bool competed = rule.admits(other.plugin->manifest().version);
      if (competed && !hide(other, chosen)) continue;
      const std::string choice = describe_choice(*chosen.plugin, *other.plugin);
      if (competed && other.where.rank >= chosen.where.rank) {
        log_.warn("{}{}", choice,
                  other.where.rank == chosen.where.rank ? ", which is no higher" : not_locked);
      } else if (chosen.where.standing > other.where.standing) {
        log_.warn("{}, since {} chooses the bundled one", choice, rule.key());
      } else {
        log_.info("{}", choice);
      }
    }
  }

  /// It is no error, since a reload may find the plugin.
  void warn_of_idle_rules() const {
    for (const config::VersionRule& rule : rules_) {
      if (rule.is_pattern() || names_.contains(rule.pattern)) continue;
      log_.warn("{} names no plugin{}", rule.key(),
                did_you_mean(rule.pattern, std::vector(names_.begin(), names_.end())));
    }
  }

  const Config& config_;
  const Log& log_;
  const Admission& admission_;
  const SearchPaths& paths_;
  std::vector<config::VersionRule> rules_ = config::version_rules(config_);
  Discovered found_;
  std::set<std::string> names_;    ///< Of all that could be read.
  std::set<std::string> claimed_;  ///< Those that no installed one may have.
  std::map<std::string, std::vector<Discovered::Found>> by_version_;
  std::unordered_map<std::string, std::size_t> by_name_;
  std::map<std::string, std::string> name_at_;  ///< By entry.
  /// The entry of each installed plugin that is left out, and why.
  std::vector<std::pair<std::string, std::string>> refused_;
  Standing standing_ = Standing::own;
  std::size_t path_ = 0;
};

}  // namespace

std::unique_ptr<Plugin> read_plugin_at(const fs::path& path) {
  if (is_folder(path) || path.extension() == ".toml") return read_source_plugin(path);
  std::unique_ptr<Plugin> plugin = read_library_plugin(path);
  if (plugin) return plugin;
  fail(Code::bad_plugin, "{}: it has no .kerndock section, so is no plugin", path.native());
}

Discovered discover_plugins(const Config& config, const Log& log, const Admission& admission,
                            const SearchPaths& paths, const std::set<std::string>& serving) {
  return Search(config, log, admission, paths).everywhere(serving);
}

Discovered discover_plugins(const Config& config, const Log& log) {
  const SearchPaths paths(Config{.plugin_paths = config.plugin_paths});
  const Admission admission(config, paths.base());
  admission.check_keys();
  return discover_plugins(config, log, admission, paths);
}

Discovered discover_on_path(const Config& config, const Log& log, const Admission& admission,
                            const SearchPaths& paths, std::size_t index) {
  return Search(config, log, admission, paths).on_path(index);
}

}  // namespace kerndock::registry
