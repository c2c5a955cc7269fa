// Meeting each plugin's requirements from among those on offer, at the start and as they change.

#include <algorithm>
#include <utility>

#include "base/fail.hpp"
#include "manifest/callee_name.hpp"
#include "registry/registry.hpp"

namespace kerndock::registry {
namespace {

void check_meets(const manifest::Requirement& requirement, const manifest::Manifest& dependent,
                 const Plugin& other) {
  const std::string& version = other.manifest().version;
  if (requirement.range.admits(version)) return;
  fail(Code::bad_plugin, "{} requires {} {}, but the one at {} has the version {}{}",
       dependent.name, requirement.plugin, requirement.range.spelling(), other.location(), version,
       manifest::Version::parse(version) ? "" : ", which is not one that can be compared");
}

const manifest::Requirement* requirement_of(const manifest::Manifest& dependent,
                                            const std::string& name) {
  const auto found =
      std::ranges::find(dependent.requirements, name, &manifest::Requirement::plugin);
  return found != dependent.requirements.end() ? &*found : nullptr;
}

}  // namespace

std::vector<std::shared_ptr<LoadedPlugin>> Registry::called_by(const LoadedPlugin& plugin) const {
  const manifest::Manifest& manifest = plugin.plugin().manifest();
  std::vector<std::shared_ptr<LoadedPlugin>> others;
  for (const manifest::Requirement& requirement : manifest.requirements) {
    const auto place = plugins_.find(requirement.plugin);
    if (place == plugins_.end()) {
      fail(Code::bad_plugin, "{} requires {} {}, but no plugin of that name is on offer{}",
           manifest.name, requirement.plugin, requirement.range.spelling(),
           config_.allow.empty() && config_.deny.empty()
               ? ""
               : "; the deployment's allow and deny lists leave some out");
    }
    check_meets(requirement, manifest, place->second->plugin->plugin());
    others.push_back(place->second->plugin);
  }
  if (!manifest.is_of_deployment) return others;
  for (const auto& [spelling, full_name] : deployment_.pipelines_callees) {
    const auto& other = plugins_.at(full_name.substr(0, full_name.find('.')))->plugin;
    if (other.get() != &plugin && std::ranges::count(others, other) == 0) others.push_back(other);
  }
  return others;
}

std::shared_ptr<const Linkage> Registry::link(LoadedPlugin& plugin) const {
  auto linkage =
      std::make_shared<Linkage>(plugin, called_by(plugin), deployment_, plugin.vintage());
  const std::lock_guard lock(mutex_);
  return plugin.set_linkage(std::move(linkage));
}

void Registry::check_dependents_accept(const std::shared_ptr<LoadedPlugin>& fresh,
                                       std::span<const Discovered::Found> coming) const {
  const Plugin& plugin = fresh->plugin();
  for (const Offered& offered : offered_) {
    const manifest::Manifest& dependent = offered.plugin->plugin().manifest();
    const auto is_update_that_fits = [&](const Discovered::Found& found) {
      const manifest::Manifest& next = found.plugin->manifest();
      if (next.name != dependent.name || next.source == dependent.source) return false;
      const manifest::Requirement* then = requirement_of(next, fresh->name());
      return then == nullptr || then->range.admits(plugin.manifest().version);
    };
    if (!offered.by_host && std::ranges::any_of(coming, is_update_that_fits)) continue;
    if (const manifest::Requirement* requirement = requirement_of(dependent, fresh->name())) {
      check_meets(*requirement, dependent, plugin);
    }
    offered.plugin->linkage().check_could_call(fresh);
  }
}

std::vector<std::string> Registry::relink(Retired& retired) {
  std::vector<std::string> problems;
  std::set<const LoadedPlugin*> seen;
  const std::function<void(LoadedPlugin&)> update = [&](LoadedPlugin& plugin) {
    if (!seen.insert(&plugin).second) return;
    try {
      const std::vector<std::shared_ptr<LoadedPlugin>> others = called_by(plugin);
      for (const std::shared_ptr<LoadedPlugin>& other : others) update(*other);
      if (!plugin.linkage().is_of(others)) retired.push_back(link(plugin));
    } catch (const Error& error) {
      problems.push_back(
          text("{} goes on calling the versions that it had: {}", plugin.name(), error.what()));
    }
  };
  for (const Offered& offered : offered_) update(*offered.plugin);
  return problems;
}

void Registry::retire(Retired retired) {
  if (retired.empty()) return;
  try {
    rcu_.synchronize();
  } catch (const Error& error) {
    for (std::shared_ptr<const void>& each : retired) keep(std::move(each));
    log_.warn("the code that was replaced stays loaded: {}", error.what());
  }
}

void Registry::link_pipelines(LoadedPlugin& pipelines) {
  const manifest::Manifest& manifest = pipelines.plugin().manifest();
  for (const schema::KernelSchema& pipeline : manifest.kernels) {
    for (const schema::Step& step : pipeline.signatures.front().steps) {
      // A private one has no slot.
      const schema::KernelSchema* own =
          manifest.find(manifest::split_callee_name(step.callee, manifest).kernel);
      const bool is_own =
          own != nullptr && (step.callee == own->name || step.callee == own->full_name);
      with_context(text("{}:{}: {}", manifest.origin, step.line, pipeline.name), [&] {
        deployment_.pipelines_callees[step.callee] =
            is_own && !aliases_.contains(step.callee)
                ? own->full_name
                : slot(step.callee)->current().schema.full_name;
      });
    }
  }
  link(pipelines);
}

}  // namespace kerndock::registry
