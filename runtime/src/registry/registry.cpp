#include "registry/registry.hpp"

#include <algorithm>
#include <utility>

#include "base/fail.hpp"
#include "config/settings.hpp"

namespace kerndock::registry {
namespace {

const KernelEntry& entry_of(const std::shared_ptr<KernelSlot>& slot) { return slot->current(); }
const GlobalEntry& entry_of(const GlobalEntry* global) { return *global; }

template <class Names, class Item>
void add_names(Names& names, const Item& item) {
  names.emplace(entry_of(item).schema.full_name, item);
  names.emplace(entry_of(item).schema.name, item);
}

template <class Names, class Item>
void remove_names(Names& names, const Item& item) {
  for (const std::string* name : {&entry_of(item).schema.full_name, &entry_of(item).schema.name}) {
    auto at = names.find(*name);
    while (at->second != item) ++at;
    names.erase(at);
  }
}

}  // namespace

Registry::Registry(const Config& config, const Log& log)
    : config_(config), log_(log), jit_(config, log) {
  Discovered found = discover_plugins(config, log);
  problems_ = std::move(found.problems);
  for (Discovered::Found& each : found.plugins) {
    offer_before(offered_.end(),
                 LoadedPlugin::make(std::move(each.plugin), each.bundled, jit_, log_), each.where);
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
  std::map<std::string, std::string, std::less<>> aliases;
  for (const auto& alias : config_.aliases) {
    setting("aliases." + alias.first,
            [&] { aliases[alias.first] = kernel(alias.second).schema.full_name; });
  }
  aliases_ = std::move(aliases);
  for (const KernelOverride& tuning : config_.overrides) {
    setting(config::key_of(tuning), [&] {
      const schema::KernelSchema& tuned = kernel(tuning.kernel).schema;
      check_override(tuning, tuned);
      slot(tuning.kernel)->overrides.push_back(tuning);
      overrides_.emplace(tuned.full_name, tuning);
    });
  }
  for (const std::string& name : config_.preload) {
    setting("plugins.preload", [&] { std::ignore = kernels_called(name); });
  }
}

void Registry::offer_before(Place place, std::shared_ptr<LoadedPlugin> plugin, Whereabouts where) {
  const auto added = offered_.insert(place, {.where = std::move(where)});
  plugins_[plugin->name()] = added;
  offer(*added, std::move(plugin));
}

void Registry::offer(Offered& offered, std::shared_ptr<LoadedPlugin> plugin) {
  if (offered.plugin) withdraw_names(offered);
  std::unordered_map<std::string_view, std::shared_ptr<KernelSlot>> known;
  for (const std::shared_ptr<KernelSlot>& slot : std::exchange(offered.slots, {})) {
    known[slot->current().schema.name] = slot;
  }
  for (KernelEntry& entry : plugin->kernels()) {
    if (!config::admits(config_, plugin->name(), entry.schema.name)) continue;
    const auto old = known.find(entry.schema.name);
    if (old != known.end()) old->second->point_at(entry);
    offered.slots.push_back(old != known.end() ? old->second : std::make_shared<KernelSlot>(entry));
  }
  offered.plugin = std::move(plugin);
  offer_names(offered);
}

void Registry::offer_names(const Offered& offered) {
  for (const std::shared_ptr<KernelSlot>& slot : offered.slots) add_names(kernels_, slot);
  for (GlobalEntry& global : offered.plugin->globals()) add_names(globals_, &global);
  ++generation_;
}

void Registry::withdraw_names(const Offered& offered) {
  for (const std::shared_ptr<KernelSlot>& slot : offered.slots) remove_names(kernels_, slot);
  for (GlobalEntry& global : offered.plugin->globals()) remove_names(globals_, &global);
}

std::shared_ptr<KernelSlot> Registry::make_hosts_slot(KernelEntry& entry) const {
  auto slot = std::make_shared<KernelSlot>(entry);
  slot->is_by_host = true;
  for (auto [at, end] = overrides_.equal_range(entry.schema.full_name); at != end; ++at) {
    try {
      check_override(at->second, entry.schema);
      slot->overrides.push_back(at->second);
    } catch (const Error& error) {
      log_.warn("passing over {}: {}", config::key_of(at->second), error.what());
    }
  }
  return slot;
}

std::vector<std::shared_ptr<KernelSlot>> Registry::add(std::unique_ptr<Plugin> plugin) {
  log_.forbid_in_sink("add a plugin");
  const std::string name = plugin->manifest().name;
  Admission::check_host_may_add(config_, name);
  Offered fresh{.plugin = LoadedPlugin::make(std::move(plugin), false, jit_, log_),
                .by_host = true};
  for (KernelEntry& entry : fresh.plugin->kernels()) {
    if (config::admits(config_, name, entry.schema.name)) {
      fresh.slots.push_back(make_hosts_slot(entry));
    }
  }
  // To unload waits for the device, so that comes after the locks are let go.
  std::list<Offered> withdrawn;
  const std::lock_guard reloading(reload_mutex_);
  const std::lock_guard lock(mutex_);
  if (const auto old = plugins_.find(name); old != plugins_.end()) {
    // No stream has watched for captures of its kernels. There is at most one such for a name.
    if (!old->second->by_host) kept_.insert(old->second->plugin);
    withdraw_names(*old->second);
    withdrawn.splice(withdrawn.end(), offered_, old->second);
  }
  plugins_[name] = offered_.insert(offered_.begin(), std::move(fresh));
  offer_names(offered_.front());
  return offered_.front().slots;
}

void Registry::keep(LoadedPlugin& plugin) {
  const std::lock_guard lock(mutex_);
  kept_.insert(plugin.shared_from_this());
}

template <class Item>
Item Registry::find(const Names<Item>& names, std::string_view name, std::string_view what) const {
  std::vector<Item> candidates;
  for (auto [at, end] = names.equal_range(name); at != end; ++at) candidates.push_back(at->second);
  const auto is_bundled = [](const Item& item) { return entry_of(item).plugin.is_bundled(); };
  if (!std::all_of(candidates.begin(), candidates.end(), is_bundled)) {
    std::erase_if(candidates, is_bundled);
  }
  if (candidates.size() == 1) return candidates.front();

  std::vector<std::string> known;
  for (const Item& item : candidates) known.push_back(entry_of(item).schema.full_name);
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

std::string_view Registry::resolve_alias(std::string_view name) const {
  const auto alias = aliases_.find(name);
  return alias != aliases_.end() ? alias->second : name;
}

std::shared_ptr<KernelSlot> Registry::slot(std::string_view name) const {
  const std::lock_guard lock(mutex_);
  return find(kernels_, resolve_alias(name), "kernel");
}

std::shared_ptr<const KernelEntry> Registry::hold(const KernelSlot& slot) const {
  const std::lock_guard lock(mutex_);
  return {slot.current().plugin.shared_from_this(), &slot.current()};
}

std::shared_ptr<GlobalEntry> Registry::hold_global(std::string_view name) const {
  const std::lock_guard lock(mutex_);
  GlobalEntry* global = find(globals_, name, "global");
  return {global->plugin.shared_from_this(), global};
}

std::vector<std::shared_ptr<KernelSlot>> Registry::slots() const {
  const std::lock_guard lock(mutex_);
  std::vector<std::shared_ptr<KernelSlot>> all;
  for (const Offered& offered : offered_) {
    all.insert(all.end(), offered.slots.begin(), offered.slots.end());
  }
  return all;
}

std::vector<KernelEntry*> Registry::kernels() const {
  std::vector<KernelEntry*> all;
  for (const std::shared_ptr<KernelSlot>& slot : slots()) all.push_back(&slot->current());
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
