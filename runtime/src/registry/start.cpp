// What a registry offers at first: the plugins that it finds, and what the deployment adds to them.

#include <algorithm>
#include <utility>

#include "base/fail.hpp"
#include "base/ranks.hpp"
#include "config/settings.hpp"
#include "registry/registry.hpp"
#include "registry/requirement_order.hpp"

namespace kerndock::registry {
namespace {

/// A deployment's pipelines, which have no code.
class Pipelines final : public Plugin {
 public:
  using Plugin::Plugin;

  std::vector<image::Image> images(std::span<const std::string> /*sources*/,
                                   const backend::DeviceInfo& /*device*/,
                                   const compile::Jit& /*jit*/) override {
    return {};
  }
};

}  // namespace

Registry::Registry(const Config& config, const Log& log)
    : config_(config), log_(log), jit_(config, log) {
  const Admission admission(config, paths_.base());
  admission.check_keys();
  tuned_ = admission.admit_tuning(paths_.base());
  if (!config.shapes_file.empty()) {
    shapes_ =
        std::make_shared<ShapesLog>(paths_.base() / for_this_process(config.shapes_file), log);
  }
  offer_at_start(discover_plugins(config, log, admission, paths_));
  const std::shared_ptr<LoadedPlugin> pipelines = offer_pipelines();
  apply_config();
  try {
    if (pipelines) link_pipelines(*pipelines);
  } catch (const Error& error) {
    fail(Code::bad_config, "{}", error.what());
  }
}

void Registry::offer_at_start(Discovered found) {
  std::unordered_map<std::string, std::size_t> precedence;
  for (const Discovered::Found& each : found.plugins) {
    precedence.emplace(each.plugin->manifest().name, precedence.size());
  }
  order_by_requirements(found, log_);
  for (Discovered::Found& each : found.plugins) {
    const auto plugin = take_on(std::move(each.plugin), each.where.standing);
    try {
      link(*plugin);
      offer_before(offered_.end(), plugin, each.where);
    } catch (const Error& error) {
      // A step's error starts with its file already.
      const std::string at =
          error.code() == Code::bad_manifest ? "" : plugin->plugin().location() + ": ";
      log_.warn("leaving out {}", found.leave_out(each.is_asked_for, at + error.what()));
    }
  }
  problems_ = std::move(found.problems);
  passed_over_ = std::move(found.passed_over);
  screened_ = std::move(found.screened);
  offered_.sort([&](const Offered& a, const Offered& b) {
    return precedence[a.plugin->name()] < precedence[b.plugin->name()];
  });
}

std::shared_ptr<LoadedPlugin> Registry::offer_pipelines() {
  manifest::Manifest manifest = config::read_pipelines(config_);
  if (manifest.kernels.empty()) return nullptr;
  const std::string origin = manifest.origin;
  if (const auto namesake = plugins_.find(manifest.name); namesake != plugins_.end()) {
    fail(Code::bad_config, "{}: there can be no [pipelines], since {} is a plugin of that name",
         origin, namesake->second->plugin->plugin().location());
  }
  auto pipelines = take_on(std::make_unique<Pipelines>(std::move(manifest), origin), Standing::own);
  offer_before(offered_.begin(), pipelines, {});
  offered_.front().by_host = true;
  return pipelines;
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
            [&] { aliases[alias.first] = slot(alias.second)->current().schema.full_name; });
  }
  aliases_ = std::move(aliases);
  for (const KernelOverride& tuning : config_.overrides) {
    setting(config::key_of(tuning), [&] {
      const std::shared_ptr<KernelSlot> tuned = slot(tuning.kernel);
      check_override(tuning, tuned->current().schema);
      tuned->overrides.push_back(tuning);
      deployment_.overrides.emplace(tuned->current().schema.full_name, tuning);
    });
  }
  for (const std::string& name : config_.preload) {
    setting("plugins.preload", [&] { std::ignore = kernels_called(name); });
  }
}

}  // namespace kerndock::registry
