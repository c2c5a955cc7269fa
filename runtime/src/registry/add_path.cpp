// Offering the plugins on one more path, with no look at the others.

#include <algorithm>

#include "registry/registry.hpp"

namespace kerndock::registry {
namespace {

/// Whether a search of every path would choose `fresh`, and not the namesake that is `serving`.
bool is_preferred(const Discovered::Found& fresh, const Plugin& serving, const Whereabouts& where,
                  const Admission& admission) {
  const bool is_pinned = admission.prefers(*fresh.plugin);
  if (where.standing != Standing::installed && is_pinned != admission.prefers(serving)) {
    return is_pinned;
  }
  return where.comes_after(fresh.where);
}

}  // namespace

ReloadReport Registry::add_path(const fs::path& path) {
  log_.forbid_in_sink("add a path");
  const std::lock_guard reloading(reload_mutex_);
  const Admission admission(config_, paths_.base());
  Discovered found = discover_on_path(config_, log_, admission, paths_, paths_.add(path));
  drop_hidden(found, admission);
  const std::map<std::string, std::string> meanings = bare_names();
  ReloadReport report = take_in_all(found, "leaving out");
  warn_of_changes(meanings);
  const std::lock_guard lock(mutex_);
  for (const std::string& problem : report.problems) {
    if (std::ranges::count(problems_, problem) == 0) problems_.push_back(problem);
  }
  return report;
}

void Registry::drop_hidden(Discovered& found, const Admission& admission) const {
  std::erase_if(found.plugins, [&](const Discovered::Found& fresh) {
    const auto known = plugins_.find(fresh.plugin->manifest().name);
    if (known == plugins_.end()) return false;
    const Offered& old = *known->second;
    const Plugin& serving = old.plugin->plugin();
    // It may have changed, but that is for a reload to see.
    if (old.where.entry == fresh.where.entry || is_same_file(serving, *fresh.plugin)) {
      return old.where.standing == Standing::own;
    }
    if (!old.by_host && is_preferred(fresh, serving, old.where, admission)) return false;
    log_.warn("{}", found.problems.emplace_back(describe_choice(serving, *fresh.plugin)));
    return true;
  });
}

void Registry::warn_of_changes(const std::map<std::string, std::string>& meanings_before) const {
  const std::map<std::string, std::string> meanings = bare_names();
  for (const auto& [name, before] : meanings_before) {
    const auto now = meanings.find(name);
    if (now == meanings.end()) {
      log_.warn("'{}' meant {}, but is now ambiguous", name, before);
    } else if (now->second != before) {
      log_.warn("'{}' meant {}, but now means {}", name, before, now->second);
    }
  }
}

}  // namespace kerndock::registry
