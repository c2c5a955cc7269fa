#include "registry/discovery.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <system_error>
#include <tuple>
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

std::string version_and_place(const Plugin& plugin) {
  return text("version {} at {}", plugin.manifest().version, plugin.location());
}

std::string describe_choice(const Discovered::Found& chosen, const Discovered::Found& other) {
  return text("two plugins are called {}: using {}, and not {}", chosen.plugin->manifest().name,
              version_and_place(*chosen.plugin), version_and_place(*other.plugin));
}

constexpr const char* not_locked = ", which the lock doesn't list";

bool is_found_earlier(const Discovered::Found& a, const Discovered::Found& b) {
  return std::tie(a.where.path, a.where.entry) < std::tie(b.where.path, b.where.entry);
}

class Search {
 public:
  Search(const Config& config, const Log& log, const Admission& admission, const fs::path& base)
      : config_(config), log_(log), admission_(admission), base_(base) {}

  Discovered run() && {
    for (const std::string& problem : admission_.key_problems()) leave_out(problem);
    for (const fs::path& path : config_.plugin_paths) {
      search(path);
      ++path_;
    }
    for (const kerndock_plugin* tables : static_plugins()) {
      offer("a static plugin", [&] { return read_static_plugin(*tables); });
    }
    ++path_;
    bundled_ = true;
    if (config_.bundled_plugins && is_folder(bundled_plugin_folder())) {
      search(bundled_plugin_folder());
    }
    for (auto& [name, namesakes] : by_version_) choose_by_version(name, namesakes);
    std::stable_sort(found_.plugins.begin(), found_.plugins.end(), is_found_earlier);
    warn_of_idle_rules();
    return std::move(found_);
  }

 private:
  void search(const fs::path& given) {
    const fs::path path = base_ / given;
    if (given.empty() || (!is_folder(path) && !is_file(path))) {
      fail(Code::bad_config, "the plugin path '{}' is not a file or a folder", given.native());
    }
    if (is_file(path) || is_source_plugin(path)) {
      return offer(path, [&] { return read_plugin_at(path); });
    }
    if (!succeeds(path, [&] { admission_.check_private(path); })) return;
    for (const fs::path& entry : list_folder(path)) {
      // Other libraries may lie among the plugins, such as ones that they need.
      if (entry.native().ends_with(".so")) {
        offer(entry, [&] { return read_library_plugin(entry); });
      } else if (is_source_plugin(entry)) {
        offer(entry, [&] { return read_source_plugin(entry); });
      }
    }
  }

  /// One plugin that is damaged spoils no other.
  template <class Action>
  bool succeeds(const std::string& subject, const Action& action) {
    try {
      action();
      return true;
    } catch (const Error& error) {
      leave_out(error.what());
    } catch (const std::exception& error) {
      leave_out(text("{}: {}", subject, error.what()));
    }
    return false;
  }

  void leave_out(std::string problem) {
    log_.warn("leaving out {}", found_.problems.emplace_back(std::move(problem)));
  }

  /// Takes the plugin that `read` returns, if there is one and the deployment admits it. One that
  /// is chosen by its version waits until all of its namesakes are known.
  template <class Read>
  void offer(const std::string& subject, const Read& read) {
    succeeds(subject, [&] {
      Discovered::Found found{read(), bundled_, {path_, subject}};
      if (!found.plugin) return;
      const manifest::Manifest& manifest = found.plugin->manifest();
      names_.insert(manifest.name);
      if (!is_wanted(manifest)) return;
      if (rule_for(manifest.name) == nullptr) return take(admitted(std::move(found)));
      found.where.rank = manifest::Version::parse(manifest.version);
      by_version_[manifest.name].push_back(std::move(found));
    });
  }

  [[nodiscard]] Discovered::Found admitted(Discovered::Found found) const {
    found.plugin = admission_.admit(std::move(found.plugin), found.bundled);
    return found;
  }

  [[nodiscard]] bool is_wanted(const manifest::Manifest& manifest) const {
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
    log_.warn("{}{}", describe_choice(earlier, found),
              is_pinned ? not_locked : "; plugins.versions chooses by version");
  }

  /// False if they are one file, found twice.
  static bool hide(const Discovered::Found& other, Discovered::Found& chosen) {
    std::error_code ignored;
    if (fs::equivalent(chosen.plugin->location(), other.plugin->location(), ignored)) return false;
    chosen.where.hidden.push_back(other.where.entry);
    return true;
  }

  [[nodiscard]] const config::VersionRule* rule_for(const std::string& name) const {
    const auto rule = std::find_if(rules_.begin(), rules_.end(),
                                   [&](const auto& each) { return matches(each.pattern, name); });
    return rule != rules_.end() ? &*rule : nullptr;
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
    leave_out(text("{}: {} is \"{}\", but there is only {}", name, rule.key(),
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
      const std::string choice = describe_choice(chosen, other);
      if (competed && other.where.rank >= chosen.where.rank) {
        log_.warn("{}{}", choice,
                  other.where.rank == chosen.where.rank ? ", which is no higher" : not_locked);
      } else if (chosen.bundled && !other.bundled) {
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
  const fs::path& base_;
  std::vector<config::VersionRule> rules_ = config::version_rules(config_);
  Discovered found_;
  std::set<std::string> names_;  ///< Of all that could be read.
  std::map<std::string, std::vector<Discovered::Found>> by_version_;
  std::unordered_map<std::string, std::size_t> by_name_;
  bool bundled_ = false;
  std::size_t path_ = 0;
};

}  // namespace

bool Whereabouts::comes_after(const Whereabouts& other) const {
  if (entry != other.entry && rank != other.rank) return rank < other.rank;
  return std::tie(path, entry) > std::tie(other.path, other.entry);
}

std::unique_ptr<Plugin> read_plugin_at(const fs::path& path) {
  if (is_folder(path) || path.extension() == ".toml") return read_source_plugin(path);
  std::unique_ptr<Plugin> plugin = read_library_plugin(path);
  if (plugin) return plugin;
  fail(Code::bad_plugin, "{}: it has no .kerndock section, so is no plugin", path.native());
}

Discovered discover_plugins(const Config& config, const Log& log) {
  const fs::path base = working_folder();
  const Admission admission(config, base);
  admission.check_keys();
  return discover_plugins(config, log, admission, base);
}

Discovered discover_plugins(const Config& config, const Log& log, const Admission& admission,
                            const fs::path& base) {
  return Search(config, log, admission, base).run();
}

}  // namespace kerndock::registry
