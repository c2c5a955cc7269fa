#include "tools/cache.hpp"

#include "backend/backends.hpp"
#include "base/fail.hpp"
#include "base/system.hpp"
#include "base/worker_pool.hpp"
#include "compile/cpu/cpu_code.hpp"
#include "registry/discovery.hpp"
#include "registry/source_plugin.hpp"

namespace kerndock::tools {
namespace {

std::vector<backend::DeviceInfo> devices_for(const Config& config, const WarmOptions& options,
                                             const Log& log) {
  if (options.archs.empty()) return {backend::open_device(config.device, log)->info()};
  std::vector<backend::DeviceInfo> devices;
  for (const std::string& arch : options.archs) {
    devices.push_back(backend::device_for(arch));
  }
  return devices;
}

}  // namespace

CacheReport list_cache(const Config& config) {
  const Log log(parse_log_level(config.log_level));
  const compile::Cache cache(config, log);
  if (cache.folder().empty()) {
    fail(Code::io, "there is no home folder; name a folder in KERNDOCK_CACHE");
  }
  return {cache.folder(), cache.entries()};
}

CacheReport clear_cache(const Config& config) {
  CacheReport report = list_cache(config);
  const Log log(parse_log_level(config.log_level));
  compile::Cache(config, log).clear();
  report.cleared = true;
  return report;
}

CacheReport warm_cache(const Config& config, const WarmOptions& options) {
  const Log log(parse_log_level(config.log_level));
  // Compiling for the CPU loads the code, so the deployment's lock and its other rules hold.
  Config only_those = config;
  only_those.plugin_paths = {options.plugins};
  only_those.bundled_plugins = false;
  const registry::Discovered found = registry::discover_plugins(only_those, Log(LogLevel::off));
  if (!found.problems.empty()) fail(Code::bad_plugin, "{}", join(found.problems, "\n"));

  const std::vector<backend::DeviceInfo> devices = devices_for(config, options, log);
  const compile::Jit jit(config, log);
  struct Compilation {
    registry::Plugin* plugin;
    std::string source;
    const backend::DeviceInfo* device;
  };
  std::vector<Compilation> jobs;
  for (const registry::Discovered::Found& entry : found.plugins) {
    registry::Plugin& plugin = *entry.plugin;
    if (!is_folder(plugin.location())) continue;
    for (const compile::Unit& unit : compile::units_of(plugin.manifest())) {
      for (const backend::DeviceInfo& device : devices) {
        jobs.push_back({&plugin, unit.name(), &device});
      }
    }
  }
  if (jobs.empty()) fail(Code::not_found, "{} holds no source plugin", options.plugins.native());
  Progress progress(options.progress, jobs.size());
  WorkerPool(core_count()).run(jobs.size(), [&](std::size_t index) {
    const Compilation& job = jobs[index];
    progress.begin(text("compiling {} of {}", job.source, job.plugin->manifest().name));
    for (const image::Image& image : job.plugin->images({&job.source, 1}, *job.device, jit)) {
      for (const image::Symbol& symbol : image.symbols) {
        if (symbol.absent_because.empty()) continue;
        const std::string absence = compile::describe_lack(image.source, symbol);
        if (!image.has_code() &&
            manifest::source_kind(manifest::file_of(image.source)) == manifest::SourceKind::cuda) {
          fail(Code::build_failed, "{}", absence);
        }
        log.warn("{}", absence);
      }
    }
  });
  if (jit.cache().has_failed()) fail(Code::io, "the cache could not be written");
  return list_cache(config);
}

}  // namespace kerndock::tools
