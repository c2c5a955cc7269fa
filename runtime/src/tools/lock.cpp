// `kerndock lock`: writing the sums of the plugins that a deployment admits.

#include "base/fail.hpp"
#include "registry/discovery.hpp"
#include "tools/deployment.hpp"

namespace kerndock::tools {

LockReport lock_plugins(const Config& config, const fs::path& output) {
  LockReport report{output.empty() ? config.lock_file : output, {}, {}};
  if (report.file.empty()) {
    fail(Code::bad_config,
         "say where the lock goes: with plugins.lock in the deployment file, or with -o");
  }
  const fs::path base = working_folder();
  const auto admission = registry::Admission::for_new_lock(config, base);
  admission.check_keys();
  const registry::Discovered found =
      registry::discover_plugins(config, Log(LogLevel::off), admission, base);
  for (const std::string& problem : found.problems) {
    report.warnings.push_back("left out " + problem);
  }
  for (const registry::Discovered::Found& each : found.plugins) {
    const registry::Plugin& plugin = *each.plugin;
    if (plugin.signer()) {
      report.lock[plugin.manifest().name] = plugin.locked();
    } else if (const auto frozen =
                   with_context(plugin.location(), [&] { return plugin.frozen(); })) {
      report.lock[plugin.manifest().name] = frozen->locked();
      if (each.bundled || config.trust.empty()) continue;
      report.warnings.push_back(plugin.location() + " is not signed, and now loads by the lock");
    }
  }
  registry::write_lock(report.file, report.lock);
  return report;
}

}  // namespace kerndock::tools
