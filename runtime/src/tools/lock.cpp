// `kerndock lock`: writing the sums of the plugins that a deployment admits.

#include "base/fail.hpp"
#include "base/hash.hpp"
#include "registry/discovery.hpp"
#include "tools/deployment.hpp"

namespace kerndock::tools {
namespace {

void list_in_lock(const registry::Discovered::Found& found, const Config& config,
                  LockReport& report) {
  const registry::Plugin& plugin = *found.plugin;
  // One that was admitted by its sums is not read again, since it may have changed.
  registry::Sums sums = plugin.locked();
  if (sums.empty()) {
    const auto frozen = with_context(plugin.location(), [&] { return plugin.frozen(); });
    if (!frozen) return;
    sums = frozen->locked();
  }
  report.lock.plugins[plugin.manifest().name] = std::move(sums);
  const bool is_bundled = found.where.standing == registry::Standing::bundled;
  if (plugin.signer() || is_bundled || config.trust.empty()) return;
  report.warnings.push_back(plugin.location() + " is not signed, and now loads by the lock");
}

/// One that is missing or damaged is about to be mended.
registry::Lock read_old_lock(const fs::path& file) try {
  return registry::read_lock(file);
} catch (const Error&) {
  return {};
}

}  // namespace

LockReport lock_plugins(const Config& config, const fs::path& output) {
  LockReport report{output.empty() ? config.lock_file : output, {}, {}};
  if (report.file.empty()) {
    fail(Code::bad_config,
         "say where the lock goes: with plugins.lock in the deployment file, or with -o");
  }
  const registry::SearchPaths paths(config);
  const auto admission = registry::Admission::for_new_lock(
      config, paths.base(), read_old_lock(config.lock_file.empty() ? output : config.lock_file));
  admission.check_keys();
  const registry::Discovered found =
      registry::discover_plugins(config, Log(LogLevel::off), admission, paths);
  for (const auto* problems : {&found.problems, &found.passed_over}) {
    for (const std::string& problem : *problems) report.warnings.push_back("left out " + problem);
  }
  for (const registry::Discovered::Found& each : found.plugins) {
    try {
      list_in_lock(each, config, report);
      if (each.where.standing != registry::Standing::installed) continue;
      report.warnings.push_back(text("the lock pins the installed plugin {}, {}",
                                     each.plugin->manifest().name,
                                     registry::version_and_place(*each.plugin)));
    } catch (const Error& error) {
      if (each.is_asked_for) throw;
      report.warnings.push_back(text("left out {}", error.what()));
    }
  }
  if (!config.tuning_file.empty()) {
    const std::string bytes = config::read_tuning_bytes(config.tuning_file);
    std::ignore = config::decode_tuning(bytes, config.tuning_file);
    report.lock.tuning = sha256(bytes);
  }
  registry::write_lock(report.file, report.lock);
  return report;
}

}  // namespace kerndock::tools
