#include "registry/registry.hpp"

#include <algorithm>
#include <utility>

#include "base/fail.hpp"
#include "config/settings.hpp"
#include "registry/discovery.hpp"

namespace kerndock::registry {
namespace {

const KernelEntry& entry_of(const KernelSlot* slot) { return slot->current(); }
const GlobalEntry& entry_of(const GlobalEntry* global) { return *global; }

template <class Names, class Item>
void add_names(Names& names, Item* item) {
  names.emplace(entry_of(item).schema.full_name, item);
  names.emplace(entry_of(item).schema.name, item);
}

template <class Names, class Item>
void remove_names(Names& names, Item* item) {
  for (const std::string* name : {&entry_of(item).schema.full_name, &entry_of(item).schema.name}) {
    auto at = names.find(*name);
    while (at->second != item) ++at;
    names.erase(at);
  }
}

/// What is known before there is a call. Each call is checked against its device's limits too.
void check_override(const KernelOverride& tuning, const schema::KernelSchema& kernel) {
  for (const schema::Variant& variant : kernel.signatures.front().variants) {
    if (!kernel.host && (!variant.declares_block || variant.tunable)) continue;
    fail(Code::bad_config, "{}'s schema fixes its block, and doesn't say tunable = true",
         kernel.full_name);
  }
  const schema::Limits limits;
  const std::array block{tuning.block.x, tuning.block.y, tuning.block.z};
  const bool fits =
      std::equal(block.begin(), block.end(), limits.block.begin(),
                 [](std::int64_t size, std::int64_t limit) { return size >= 1 && size <= limit; });
  if (fits && block[0] * block[1] * block[2] <= limits.threads) return;
  fail(Code::bad_config, "{} can't have a block of {}: the limits are {} and {} threads",
       kernel.full_name, schema::spell_axes(block), schema::spell_axes(limits.block),
       limits.threads);
}

}  // namespace

Registry::Registry(const Config& config, const Log& log)
    : config_(config), log_(log), jit_(config, log) {
  Discovered found = discover_plugins(config, log);
  problems_ = std::move(found.problems);
  for (auto& [plugin, bundled] : found.plugins) {
    offer_before(offered_.end(),
                 std::make_shared<LoadedPlugin>(std::move(plugin), bundled, jit_, log_));
  }
  apply_config();
}

void Registry::apply_config() {
  const auto setting = [&](const std::string& key, const auto& apply) {
    try {
      apply();
    } catch (const Error& error) {
      fail(Code::bad_config, "{}: {}", config::origin_of(config_, key), error.what());
    }
  };
  std::map<std::string, KernelSlot*, std::less<>> aliases;
  for (const auto& alias : config_.aliases) {
    setting("aliases." + alias.first, [&] { aliases[alias.first] = &slot(alias.second); });
  }
  aliases_ = std::move(aliases);
  for (const KernelOverride& tuning : config_.overrides) {
    setting(config::key_of(tuning), [&] {
      check_override(tuning, kernel(tuning.kernel).schema);
      slot(tuning.kernel).overrides.push_back(tuning);
    });
  }
  for (const std::string& name : config_.preload) {
    setting("plugins.preload", [&] { std::ignore = kernels_called(name); });
  }
}

Registry::Offered& Registry::offer_before(Place place, std::shared_ptr<LoadedPlugin> plugin) {
  const auto added = offered_.emplace(place);
  plugins_[plugin->name()] = added;
  offer(*added, std::move(plugin));
  return *added;
}

void Registry::offer(Offered& offered, std::shared_ptr<LoadedPlugin> plugin) {
  if (offered.plugin) withdraw_names(offered);
  std::unordered_map<std::string_view, KernelSlot*> known;
  for (KernelSlot* slot : std::exchange(offered.slots, {})) {
    known[slot->current().schema.name] = slot;
  }
  for (KernelEntry& entry : plugin->kernels()) {
    if (!config::admits(config_, plugin->name(), entry.schema.name)) continue;
    const auto old = known.find(entry.schema.name);
    offered.slots.emplace_back(old != known.end() ? old->second : &slots_.emplace_back())->entry =
        &entry;
    add_names(kernels_, offered.slots.back());
  }
  for (GlobalEntry& global : plugin->globals()) add_names(globals_, &global);
  offered.plugin = std::move(plugin);
  ++generation_;
}

void Registry::withdraw_names(const Offered& offered) {
  for (KernelSlot* slot : offered.slots) remove_names(kernels_, slot);
  for (GlobalEntry& global : offered.plugin->globals()) remove_names(globals_, &global);
}

std::vector<KernelSlot*> Registry::add(std::unique_ptr<Plugin> plugin) {
  const std::string name = plugin->manifest().name;
  if (!config_.lock_file.empty()) fail(Code::bad_plugin, "{}: it is not in the lock file", name);
  if (!config_.jit) {
    fail(Code::bad_plugin, "{}: it is a source plugin, and jit.enabled is false", name);
  }
  const std::scoped_lock lock(reload_mutex_, mutex_);
  auto fresh = std::make_shared<LoadedPlugin>(std::move(plugin), false, jit_, log_);
  if (const auto old = plugins_.find(name); old != plugins_.end()) {
    kept_.insert(old->second->plugin);
    withdraw_names(*old->second);
    offered_.erase(old->second);
  }
  Offered& offered = offer_before(offered_.begin(), std::move(fresh));
  offered.by_host = true;
  return offered.slots;
}

void Registry::keep(LoadedPlugin& plugin) {
  const std::lock_guard lock(mutex_);
  kept_.insert(plugin.shared_from_this());
}

ReloadReport Registry::reload() {
  const std::lock_guard reloading(reload_mutex_);
  ReloadReport report;
  const auto attempt = [&](const auto& action) {
    try {
      action();
    } catch (const Error& error) {
      log_.warn("not reloading {}", error.what());
      report.problems.emplace_back(error.what());
    }
  };
  Discovered found;
  attempt([&] {
    found = discover_plugins(config_, log_);
    report.problems = found.problems;
    const std::lock_guard lock(mutex_);
    problems_ = found.problems;
  });
  for (Discovered::Found& each : found.plugins) {
    const std::string location = each.plugin->location();
    attempt([&] {
      with_context(location, [&] { take_in(std::move(each.plugin), each.bundled, report); });
    });
  }
  return report;
}

void Registry::take_in(std::unique_ptr<Plugin> plugin, bool bundled, ReloadReport& report) {
  const std::string name = plugin->manifest().name;
  const auto known = plugins_.find(name);
  Offered* old = known != plugins_.end() ? &*known->second : nullptr;
  if (old != nullptr && (old->by_host || !old->plugin->is_outdated_by(*plugin))) return;
  auto fresh = std::make_shared<LoadedPlugin>(std::move(plugin), bundled, jit_, log_);
  if (old != nullptr) {
    replace(*old, fresh);
    log_.info("reloaded {}", name);
    return report.replaced.push_back(name);
  }
  const std::lock_guard lock(mutex_);
  const auto last_of_users =
      std::find_if(offered_.rbegin(), offered_.rend(),
                   [](const Offered& offered) { return !offered.plugin->is_bundled(); });
  offer_before(last_of_users.base(), std::move(fresh));
  report.added.push_back(name);
}

void Registry::replace(Offered& offered, const std::shared_ptr<LoadedPlugin>& fresh) {
  const std::shared_ptr<LoadedPlugin> old = offered.plugin;
  fresh->prepare_to_replace(*old);
  for (const KernelSlot* slot : offered.slots) {
    for (const KernelOverride& tuning : slot->overrides) {
      check_override(tuning, fresh->find(slot->current().schema.name)->schema);
    }
  }
  {
    const std::lock_guard no_globals(globals_mutex_);
    fresh->take_globals_from(*old);
    const std::lock_guard lock(mutex_);
    offer(offered, fresh);
  }
  // Then `old` unloads, unless a graph has a share in it. That waits for what it has queued.
  try {
    rcu_.synchronize();
  } catch (const Error& error) {
    log_.warn("the old {} stays loaded: {}", old->name(), error.what());
    keep(*old);
  }
}

template <class Item>
Item& Registry::find(const Names<Item>& names, std::string_view name, std::string_view what) const {
  std::vector<Item*> candidates;
  for (auto [at, end] = names.equal_range(name); at != end; ++at) candidates.push_back(at->second);
  const auto is_bundled = [](const Item* item) { return entry_of(item).plugin.is_bundled(); };
  if (!std::all_of(candidates.begin(), candidates.end(), is_bundled)) {
    std::erase_if(candidates, is_bundled);
  }
  if (candidates.size() == 1) return *candidates.front();

  std::vector<std::string> known;
  for (const Item* item : candidates) known.push_back(entry_of(item).schema.full_name);
  if (candidates.empty()) {
    for (const auto& [spelling, item] : names) known.emplace_back(spelling);
  }
  std::sort(known.begin(), known.end());
  if (!candidates.empty()) {
    fail(Code::ambiguous, "'{}' is ambiguous: it could be {}", name, list_of(known, "or"));
  }
  std::string message = text("there is no {} called '{}'{}", what, name, did_you_mean(name, known));
  if (!config_.allow.empty() || !config_.deny.empty()) {
    message += "\n  the deployment's allow and deny lists leave some out";
  }
  for (const std::string& problem : problems_) message += "\n  left out " + problem;
  fail(Code::not_found, "{}", message);
}

KernelSlot& Registry::slot(std::string_view name) const {
  const std::lock_guard lock(mutex_);
  const auto alias = aliases_.find(name);
  return alias != aliases_.end() ? *alias->second : find(kernels_, name, "kernel");
}

std::shared_ptr<const KernelEntry> Registry::hold(const KernelSlot& slot) const {
  const std::lock_guard lock(mutex_);
  return {slot.current().plugin.shared_from_this(), &slot.current()};
}

GlobalEntry& Registry::global(std::string_view name) const {
  const std::lock_guard lock(mutex_);
  return find(globals_, name, "global");
}

void Registry::with_global(std::string_view name,
                           const std::function<void(GlobalEntry&)>& use) const {
  const std::shared_lock lock(globals_mutex_);
  use(global(name));
}

std::vector<KernelSlot*> Registry::slots() const {
  const std::lock_guard lock(mutex_);
  std::vector<KernelSlot*> all;
  for (const Offered& offered : offered_) {
    all.insert(all.end(), offered.slots.begin(), offered.slots.end());
  }
  return all;
}

std::vector<KernelEntry*> Registry::kernels() const {
  std::vector<KernelEntry*> all;
  for (const KernelSlot* slot : slots()) all.push_back(&slot->current());
  return all;
}

std::vector<KernelEntry*> Registry::kernels_called(std::string_view name) const {
  std::vector<KernelEntry*> all = kernels();
  const bool is_kernel = std::any_of(
      all.begin(), all.end(), [&](const KernelEntry* entry) { return entry->schema.name == name; });
  std::erase_if(all, [&](const KernelEntry* entry) { return entry->plugin.name() != name; });
  return is_kernel || all.empty() ? std::vector{&kernel(name)} : all;
}

std::vector<std::string> Registry::problems() const {
  const std::lock_guard lock(mutex_);
  return problems_;
}

}  // namespace kerndock::registry

namespace kerndock {

Launch KernelSlot::tuned(Launch launch, const backend::DeviceInfo& device) const {
  if (launch.block.axes != 0) return launch;
  for (const KernelOverride& tuning : overrides) {
    const std::optional<image::Target> target = image::Target::parse(tuning.arch);
    const bool is_its =
        (target ? image::Target{target->arch}.name() : tuning.arch) == device.target();
    if (is_its || (tuning.arch.empty() && launch.block.axes == 0)) launch.block = tuning.block;
  }
  return launch;
}

}  // namespace kerndock
