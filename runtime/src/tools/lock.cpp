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
  Config unlocked = config;
  unlocked.lock_file.clear();
  const registry::Discovered found = registry::discover_plugins(unlocked, Log(LogLevel::off));
  for (const std::string& problem : found.problems) {
    report.warnings.push_back("left out " + problem);
  }
  for (const registry::Discovered::Found& each : found.plugins) {
    const std::unique_ptr<registry::Plugin> frozen =
        with_context(each.plugin->location(), [&] { return each.plugin->frozen(); });
    if (frozen) report.lock[frozen->manifest().name] = frozen->locked();
  }
  registry::write_lock(report.file, report.lock);
  return report;
}

}  // namespace kerndock::tools
