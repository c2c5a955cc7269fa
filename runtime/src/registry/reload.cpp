// Searching the paths again, and deciding what takes the place of each plugin that is on offer.

#include <algorithm>
#include <utility>

#include "base/fail.hpp"
#include "registry/registry.hpp"
#include "registry/replacing.hpp"
#include "registry/requirement_order.hpp"

namespace kerndock::registry {
namespace {

/// Returns what went wrong, if anything did.
template <class Action>
std::optional<std::string> failure_of(const Action& action) try {
  action();
  return std::nullopt;
} catch (const Error& error) {
  if (error.code() == Code::interrupted) throw;
  return error.what();
}

}  // namespace

ReloadReport Registry::reload() {
  log_.forbid_in_sink("reload");
  const std::lock_guard reloading(reload_mutex_);
  std::set<std::string> serving;
  for (const Offered& offered : offered_) serving.insert(offered.where.entry);
  Discovered found;
  const auto failure = failure_of([&] {
    const Admission admission(config_, paths_.base());
    review_admission(admission);
    found = discover_plugins(config_, log_, admission, paths_, serving);
    const auto refusal = failure_of([&] {
      std::vector<config::TunedEntry> fresh = admission.admit_tuning(paths_.base());
      const std::lock_guard lock(mutex_);
      tuned_ = std::move(fresh);
    });
    if (refusal) log_.warn("keeping the old tuning: {}", found.problems.emplace_back(*refusal));
  });
  if (failure) log_.warn("not reloading {}", found.problems.emplace_back(*failure));
  ReloadReport report = take_in_all(found, Occasion::reload);
  const std::lock_guard lock(mutex_);
  problems_ = std::move(found.problems);
  passed_over_ = std::move(found.passed_over);
  screened_ = std::move(found.screened);
  return report;
}

void Registry::note_installed(const fs::path& folder) {
  log_.forbid_in_sink("reload");
  const std::lock_guard reloading(reload_mutex_);
  paths_.add_installed(folder);
}

ReloadReport Registry::take_in_all(Discovered& found, Occasion occasion) {
  const char* refusal = occasion == Occasion::reload ? "not reloading" : "leaving out";
  const std::map<std::string, std::string> meanings = bare_names();
  ++reloads_;
  order_by_requirements(found, log_);
  ReloadReport report;
  Retired retired;
  // Whatever stops it, those that call what has been replaced must follow before that goes.
  const auto finish = [&] {
    for (std::string& problem : relink(retired)) {
      log_.warn("{}", found.problems.emplace_back(std::move(problem)));
    }
    retire(std::move(retired));
  };
  try {
    for (std::span coming(found.plugins); !coming.empty(); coming = coming.subspan(1)) {
      const std::string location = coming.front().plugin->location();
      const bool is_asked_for = coming.front().is_asked_for;
      const auto failure = failure_of([&] {
        with_context(location, [&] {
          take_in(std::move(coming.front()), coming.subspan(1), occasion, report, retired);
        });
      });
      if (failure) log_.warn("{} {}", refusal, found.leave_out(is_asked_for, *failure));
    }
  } catch (...) {
    finish();
    throw;
  }
  finish();
  warn_of_changes(meanings);
  report.problems = found.problems;
  return report;
}

void Registry::warn_of_changes(const std::map<std::string, std::string>& meanings_before) const {
  const std::map<std::string, std::string> meanings = bare_names();
  for (const auto& [name, before] : meanings_before) {
    const auto now = meanings.find(name);
    if (now == meanings.end()) {
      log_.warn("'{}' meant {}, but is now {}", name, before,
                kernels_.contains(name) ? "ambiguous" : "gone");
    } else if (now->second != before) {
      log_.warn("'{}' meant {}, but now means {}", name, before, now->second);
    }
  }
}

void Registry::review_admission(const Admission& admission) {
  const auto review = [&](LoadedPlugin& loaded) {
    loaded.set_objection(failure_of([&] { admission.check_again(loaded.plugin()); }).value_or(""));
  };
  for (const Offered& offered : offered_) {
    if (!offered.by_host) review(*offered.plugin);
  }
  std::erase_if(former_, [](const auto& each) { return each.expired(); });
  for (const std::weak_ptr<LoadedPlugin>& each : former_) {
    if (const std::shared_ptr<LoadedPlugin> loaded = each.lock()) review(*loaded);
  }
}

void Registry::check_may_take_over(const Discovered::Found& fresh, const Offered& old) {
  const Whereabouts& now = fresh.where;
  const std::string& serving = old.where.entry;
  // One that comes later shows only because the first is now broken, out of range or gone.
  const bool comes_later =
      now.comes_after(old.where) && std::ranges::count(now.hidden, serving) == 0;
  const bool was_renamed = now.standing == old.where.standing && now.path == old.where.path &&
                           !is_file(serving) && !is_folder(serving) &&
                           std::ranges::count(old.where.hidden, now.entry) == 0 &&
                           now.rank >= old.where.rank;
  const Sums& sums = fresh.plugin->locked();
  const bool is_newly_locked =
      !sums.empty() && !fresh.plugin->signer() && sums != old.plugin->plugin().locked();
  if (!comes_later || was_renamed || is_newly_locked || old.plugin->is_revoked()) return;
  fail(Code::bad_plugin, "it comes after {}, which can't be read now{}, but goes on serving as {}",
       serving, old.where.rank ? " or is out of range" : "", old.plugin->name());
}

bool Registry::displaces(const Discovered::Found& fresh, const Offered& old, Occasion occasion) {
  if (fresh.where.standing >= old.where.standing) return false;
  if (is_same_file(*fresh.plugin, old.plugin->plugin())) {
    return occasion == Occasion::added_path && old.plugin->is_outdated_by(*fresh.plugin);
  }
  // A reload is how an operator patches a bundled plugin under a running host.
  return occasion == Occasion::added_path || old.where.standing == Standing::installed;
}

void Registry::take_in(Discovered::Found found, std::span<const Discovered::Found> coming,
                       Occasion occasion, ReloadReport& report, Retired& retired) {
  const std::string name = found.plugin->manifest().name;
  const auto known = plugins_.find(name);
  Offered* old = known != plugins_.end() ? &*known->second : nullptr;
  if (old != nullptr) {
    const bool is_promoted = found.where.standing < old->where.standing;
    const bool is_retuned = config::spell_tuning(tuned_for(*found.plugin)) !=
                            config::spell_tuning(old->plugin->tuned());
    if (old->by_host ||
        !(is_promoted || is_retuned || old->plugin->is_outdated_by(*found.plugin))) {
      return;
    }
    check_may_take_over(found, *old);
  }
  const bool is_update = old != nullptr && !displaces(found, *old, occasion);
  if (is_update) {
    inherit_calls(found.plugin->amend_manifest(), old->plugin->plugin().manifest(), reloads_);
  }
  auto fresh = take_on(std::move(found.plugin), found.where.standing);
  link(*fresh);
  if (is_update) {
    check_dependents_accept(fresh, coming);
    replace(*old, fresh, retired);
    old->where = std::move(found.where);
    log_.info("reloaded {}", name);
  } else {
    offer_anew(std::move(fresh), std::move(found.where));
  }
  const std::lock_guard lock(mutex_);
  offered_.sort(
      [](const Offered& a, const Offered& b) { return a.where.standing < b.where.standing; });
  (old != nullptr ? report.replaced : report.added).push_back(name);
}

void Registry::offer_anew(std::shared_ptr<LoadedPlugin> fresh, Whereabouts where) {
  Offered offered = with_own_slots({.plugin = std::move(fresh), .where = std::move(where)});
  std::list<Offered> withdrawn;
  const std::lock_guard lock(mutex_);
  withdrawn = offer_in_place_of_namesake(std::move(offered));
}

void Registry::replace(Offered& offered, const std::shared_ptr<LoadedPlugin>& fresh,
                       Retired& retired) {
  const std::shared_ptr<LoadedPlugin> old = offered.plugin;
  load_as_much(*fresh, *old);
  for (const std::shared_ptr<KernelSlot>& slot : offered.slots) {
    for (const KernelOverride& tuning : slot->overrides) {
      check_override(tuning, fresh->find(slot->current().schema.name)->schema);
    }
  }
  fresh->share_globals_with(*old);
  // It unloads after that, unless a graph has a share in it, and waits for what it has queued.
  retired.push_back(old);
  former_.push_back(old);
  const std::lock_guard lock(mutex_);
  offer(offered, fresh);
}

}  // namespace kerndock::registry
