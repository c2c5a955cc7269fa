#include "registry/registry.hpp"

#include <algorithm>
#include <utility>

#include "base/fail.hpp"
#include "config/settings.hpp"
#include "manifest/describe.hpp"
#include "registry/kernel_tuning.hpp"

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

/// Those of the first rank that has any. A deployment's pipelines come before every plugin.
template <class Names>
auto candidates_for(const Names& names, std::string_view name) {
  using Item = typename Names::mapped_type;
  std::vector<Item> candidates;
  for (auto [at, end] = names.equal_range(name); at != end; ++at) candidates.push_back(at->second);
  const auto rank = [](const Item& item) {
    const LoadedPlugin& plugin = entry_of(item).plugin;
    return std::pair(plugin.standing(), !plugin.plugin().manifest().is_of_deployment);
  };
  if (!candidates.empty()) {
    const auto first = rank(std::ranges::min(candidates, {}, rank));
    std::erase_if(candidates, [&](const Item& item) { return rank(item) != first; });
  }
  return candidates;
}

}  // namespace

std::shared_ptr<LoadedPlugin> Registry::take_on(std::unique_ptr<Plugin> plugin,
                                                Standing standing) const {
  const manifest::Manifest& manifest = plugin->manifest();
  if (!manifest.is_of_deployment && config::isolates(config_, manifest.name)) plugin->isolate();
  auto loaded = LoadedPlugin::make(std::move(plugin), standing, jit_, log_, reloads_);
  loaded->set_tuned(tuned_for(loaded->plugin()));
  KernelTuning::attach(*loaded, shapes_);
  return loaded;
}

std::vector<config::TunedEntry> Registry::tuned() const {
  const std::lock_guard lock(mutex_);
  return tuned_;
}

std::vector<config::TunedEntry> Registry::tuned_for(const Plugin& plugin) const {
  std::vector<config::TunedEntry> entries;
  const std::lock_guard lock(mutex_);
  for (const auto* list : {&tuned_, &plugin.built_in_tuning()}) {
    for (const config::TunedEntry& entry : *list) {
      if (entry.is_of_plugin(plugin.manifest().name)) entries.push_back(entry);
    }
  }
  return entries;
}

bool Registry::is_offered(const KernelEntry& entry) const {
  const manifest::Manifest& manifest = entry.plugin.plugin().manifest();
  if (entry.schema.is_private) return false;
  // The operator who wrote a pipeline needn't allow it too.
  return manifest.is_of_deployment ? !config::denies(config_, manifest.name, entry.schema.name)
                                   : config::admits(config_, manifest.name, entry.schema.name);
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
    if (!is_offered(entry)) continue;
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

std::list<Registry::Offered> Registry::offer_in_place_of_namesake(Offered fresh) {
  std::list<Offered> withdrawn;
  if (const auto namesake = plugins_.find(fresh.plugin->name()); namesake != plugins_.end()) {
    const Offered& old = *namesake->second;
    if (!old.by_host) {
      // No stream has watched for captures of its kernels. A name has at most one of each standing.
      kept_.insert(old.plugin);
      former_.push_back(old.plugin);
    }
    withdraw_names(old);
    withdrawn.splice(withdrawn.end(), offered_, namesake->second);
  }
  const auto before = fresh.by_host ? offered_.begin() : offered_.end();
  const auto added = offered_.insert(before, std::move(fresh));
  plugins_[added->plugin->name()] = added;
  offer_names(*added);
  return withdrawn;
}

std::shared_ptr<KernelSlot> Registry::make_slot(KernelEntry& entry, bool may_lose_code) const {
  auto slot = std::make_shared<KernelSlot>(entry);
  if (may_lose_code) slot->may_lose_code = true;
  slot->overrides = overrides_for(entry.schema, deployment_.overrides, log_);
  return slot;
}

Registry::Offered Registry::with_own_slots(Offered fresh) const {
  for (KernelEntry& entry : fresh.plugin->kernels()) {
    if (is_offered(entry)) fresh.slots.push_back(make_slot(entry, fresh.by_host));
  }
  return fresh;
}

std::vector<std::shared_ptr<KernelSlot>> Registry::add(std::unique_ptr<Plugin> plugin) {
  log_.forbid_in_sink("add a plugin");
  const std::string name = plugin->manifest().name;
  Admission::check_host_may_add(config_, name);
  if (name == manifest::pipelines_name && !deployment_.pipelines_callees.empty()) {
    fail(Code::bad_plugin, "a plugin can't be called {}, since the deployment has some", name);
  }
  Offered fresh =
      with_own_slots({.plugin = take_on(std::move(plugin), Standing::own), .by_host = true});
  // To unload waits for the device, so that comes after the locks are let go.
  std::list<Offered> withdrawn;
  const std::lock_guard reloading(reload_mutex_);
  link(*fresh.plugin);
  std::unique_lock lock(mutex_);
  withdrawn = offer_in_place_of_namesake(std::move(fresh));
  lock.unlock();
  Retired retired;
  for (const std::string& problem : relink(retired)) log_.warn("{}", problem);
  retire(std::move(retired));
  return offered_.front().slots;
}

void Registry::keep(std::shared_ptr<const void> code) {
  const std::lock_guard lock(mutex_);
  kept_.insert(std::move(code));
}

template <class Item>
Item Registry::find(const Names<Item>& names, std::string_view name, std::string_view what) const {
  const std::vector<Item> candidates = candidates_for(names, name);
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
    if (what == "kernel") message += explain_screening(name);
  }
  for (const std::string& problem : problems_) message += "\n  left out " + problem;
  for (const std::string& problem : passed_over_) message += "\n  left out " + problem;
  fail(Code::not_found, "{}", message);
}

std::map<std::string, std::string> Registry::bare_names() const {
  const std::lock_guard lock(mutex_);
  std::map<std::string, std::string> meanings;
  for (const auto& [name, slot] : kernels_) {
    const schema::KernelSchema& kernel = slot->current().schema;
    if (name != kernel.name || aliases_.contains(name)) continue;
    if (candidates_for(kernels_, name) == std::vector{slot}) {
      meanings[kernel.name] = kernel.full_name;
    }
  }
  return meanings;
}

/// Null if a kernel on offer has that name.
KernelEntry* Registry::find_private(std::string_view name) const {
  if (kernels_.contains(resolve_alias(name))) return nullptr;
  for (const Offered& offered : offered_) {
    for (KernelEntry& entry : offered.plugin->kernels()) {
      const schema::KernelSchema& kernel = entry.schema;
      if (kernel.is_private && (kernel.full_name == name || kernel.name == name)) return &entry;
    }
  }
  return nullptr;
}

KernelEntry& Registry::kernel(std::string_view name) const {
  const std::lock_guard lock(mutex_);
  KernelEntry* hidden = find_private(name);
  return hidden != nullptr ? *hidden : find(kernels_, resolve_alias(name), "kernel")->current();
}

std::string_view Registry::resolve_alias(std::string_view name) const {
  const auto alias = aliases_.find(name);
  return alias != aliases_.end() ? alias->second : name;
}

std::shared_ptr<KernelSlot> Registry::slot(std::string_view name) const {
  const std::lock_guard lock(mutex_);
  if (const KernelEntry* hidden = find_private(name)) {
    fail(Code::not_found, "{} is private to its plugin", hidden->schema.full_name);
  }
  return find(kernels_, resolve_alias(name), "kernel");
}

bool Registry::has_state(const KernelSlot& slot) const {
  const std::lock_guard lock(mutex_);
  return slot.current().plugin.linkage().expansion_of(slot.current()).has_state;
}

std::shared_ptr<KernelSlot> Registry::backward_of(KernelSlot& slot) const {
  const std::lock_guard lock(mutex_);
  const KernelEntry& forward = slot.current();
  const std::string& name = forward.schema.backward.kernel;
  if (slot.backward || name.empty()) return slot.backward;
  if (config::denies(config_, forward.plugin.name(), name)) {
    fail(Code::not_found, "the deployment denies {}, the backward of {}", name,
         forward.schema.full_name);
  }
  slot.backward = make_slot(*forward.plugin.find(name), slot.may_lose_code);
  return slot.backward;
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

std::vector<PluginInfo> Registry::plugins() const {
  const std::lock_guard lock(mutex_);
  std::vector<PluginInfo> all;
  for (const Offered& offered : offered_) {
    const Plugin& plugin = offered.plugin->plugin();
    PluginInfo& info = all.emplace_back(manifest::describe(plugin.manifest(), plugin.location()));
    info.is_isolated = plugin.is_isolated();
    std::erase_if(info.kernels,
                  [&](const KernelInfo& kernel) { return !kernels_.contains(kernel.name); });
  }
  return all;
}

std::vector<KernelEntry*> Registry::kernels() const {
  const std::lock_guard lock(mutex_);
  std::vector<KernelEntry*> all;
  for (const Offered& offered : offered_) {
    for (KernelEntry& entry : offered.plugin->kernels()) {
      if (entry.schema.is_private || is_offered(entry)) all.push_back(&entry);
    }
  }
  return all;
}

std::vector<KernelEntry*> Registry::kernels_called(std::string_view name) const {
  std::vector<KernelEntry*> all = kernels();
  const auto is_installed = [](const KernelEntry* entry) {
    return entry->plugin.standing() == Standing::installed;
  };
  // An installed kernel doesn't take the name of a plugin that comes before its own.
  const bool is_earlier_plugin = std::ranges::any_of(all, [&](const KernelEntry* entry) {
    return entry->plugin.name() == name && !is_installed(entry);
  });
  const bool is_kernel = std::ranges::any_of(all, [&](const KernelEntry* entry) {
    return entry->schema.name == name && !(is_earlier_plugin && is_installed(entry));
  });
  std::erase_if(all, [&](const KernelEntry* entry) { return entry->plugin.name() != name; });
  return is_kernel || all.empty() ? std::vector{&kernel(name)} : all;
}

std::vector<std::string> Registry::problems() const {
  const std::lock_guard lock(mutex_);
  return problems_;
}

std::vector<std::string> Registry::passed_over() const {
  const std::lock_guard lock(mutex_);
  return passed_over_;
}

}  // namespace kerndock::registry
