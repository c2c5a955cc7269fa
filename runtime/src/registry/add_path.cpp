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
  ReloadReport report = take_in_all(found, Occasion::added_path);
  const std::lock_guard lock(mutex_);
  screened_.merge(found.screened);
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

}  // namespace kerndock::registry
