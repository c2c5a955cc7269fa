#include "registry/registry.hpp"

#include <algorithm>
#include <utility>

#include "base/fail.hpp"
#include "registry/discovery.hpp"

namespace kerndock {

Registry::Registry(const Config& config, const Log& log) : log_(log), jit_(config, log) {
  Discovered found = discover_plugins(config, log);
  problems_ = std::move(found.problems);
  for (auto& [plugin, bundled] : found.plugins) index(std::move(plugin), bundled);
}

LoadedPlugin& Registry::index(std::unique_ptr<Plugin> plugin, bool bundled) {
  LoadedPlugin& added = *plugins_.emplace_back(
      std::make_unique<LoadedPlugin>(std::move(plugin), bundled, jit_, log_));
  const auto add_names = [](auto entries, auto& names) {
    for (auto& entry : entries) {
      names.emplace(entry.schema.full_name, &entry);
      names.emplace(entry.schema.name, &entry);
    }
  };
  add_names(added.kernels(), kernels_);
  add_names(added.globals(), globals_);
  return added;
}

LoadedPlugin& Registry::add(std::unique_ptr<Plugin> plugin) {
  const std::lock_guard lock(mutex_);
  const auto namesake = std::find_if(plugins_.begin(), plugins_.end(), [&](const auto& offered) {
    return offered->plugin().manifest().name == plugin->manifest().name;
  });
  if (namesake != plugins_.end()) {
    const auto is_its = [&](const auto& name) { return &name.second->plugin == namesake->get(); };
    std::erase_if(kernels_, is_its);
    std::erase_if(globals_, is_its);
    replaced_.push_back(std::move(*namesake));
    plugins_.erase(namesake);
  }
  LoadedPlugin& added = index(std::move(plugin), false);
  std::rotate(plugins_.begin(), plugins_.end() - 1, plugins_.end());
  ++generation_;
  return added;
}

template <class Entry>
Entry& Registry::find(const Names<Entry>& names, std::string_view name,
                      std::string_view what) const {
  const std::lock_guard lock(mutex_);
  std::vector<Entry*> candidates;
  for (auto [at, end] = names.equal_range(name); at != end; ++at) candidates.push_back(at->second);
  const auto is_bundled = [](const Entry* entry) { return entry->plugin.is_bundled(); };
  if (!std::all_of(candidates.begin(), candidates.end(), is_bundled)) {
    std::erase_if(candidates, is_bundled);
  }
  if (candidates.size() == 1) return *candidates.front();

  std::vector<std::string> known;
  for (const Entry* entry : candidates) known.push_back(entry->schema.full_name);
  if (candidates.empty()) {
    for (const auto& [spelling, entry] : names) known.emplace_back(spelling);
  }
  std::sort(known.begin(), known.end());
  if (!candidates.empty()) {
    fail(Code::ambiguous, "'{}' is ambiguous: it could be {}", name, list_of(known, "or"));
  }
  std::string message = text("there is no {} called '{}'{}", what, name, did_you_mean(name, known));
  for (const std::string& problem : problems_) message += "\n  left out " + problem;
  fail(Code::not_found, "{}", message);
}

KernelEntry& Registry::kernel(std::string_view name) const {
  return find(kernels_, name, "kernel");
}

GlobalEntry& Registry::global(std::string_view name) const {
  return find(globals_, name, "global");
}

std::vector<KernelEntry*> Registry::kernels() const {
  const std::lock_guard lock(mutex_);
  std::vector<KernelEntry*> kernels;
  for (const auto& plugin : plugins_) {
    for (KernelEntry& kernel : plugin->kernels()) kernels.push_back(&kernel);
  }
  return kernels;
}

std::vector<KernelEntry*> Registry::kernels_called(std::string_view name) const {
  std::vector<KernelEntry*> all = kernels();
  const bool is_kernel = std::any_of(
      all.begin(), all.end(), [&](const KernelEntry* entry) { return entry->schema.name == name; });
  std::erase_if(all, [&](const KernelEntry* entry) {
    return entry->plugin.plugin().manifest().name != name;
  });
  return is_kernel || all.empty() ? std::vector{&kernel(name)} : all;
}

void Registry::refuse_if_any_left_out() const {
  if (!problems_.empty()) fail(Code::bad_plugin, "{}", problems_.front());
}

}  // namespace kerndock
