// `kerndock doctor`: whether a deployment can run on this machine, and if not, why.

#include <algorithm>

#include "backend/backends.hpp"
#include "base/fail.hpp"
#include "compile/gpu/nvrtc.hpp"
#include "core/context.hpp"
#include "tools/deployment.hpp"

namespace kerndock::tools {
namespace {

std::string what_to_do(const Error& error, const backend::DeviceInfo& device) {
  if (error.code() == Code::build_failed) {
    return "mend its source, or install the compiler that it needs";
  }
  if (error.code() != Code::unsupported) return "rebuild the plugin, or restore its file";
  if (!device.can.runs_gpu_code) return "run it on a GPU, or deny it in the deployment";
  return text("rebuild the plugin with --arch sm_{}", device.arch);
}

void examine_devices(DoctorReport& report) {
  for (const backend::Backend* kind : backend::backends()) {
    try {
      // Opening the first says why, where there is none.
      for (int number = 0; number == 0 || number < kind->count(); ++number) {
        const auto device = backend::open_device(kind->device_name(number), Log(LogLevel::off));
        report.devices.push_back({device->info(), device->limits(), device->memory()});
        if (!device->info().driver.empty()) report.driver = device->info().driver;
      }
    } catch (const Error& error) {
      report.driver = error.what();
    }
  }
}

std::string examine_cache(const Config& config) {
  const Log quiet(LogLevel::off);
  const compile::Cache cache(config, quiet);
  if (!config.jit) return "not used, since jit.enabled is false";
  if (cache.folder().empty()) {
    return "none, so source plugins are compiled by each process; set KERNDOCK_CACHE";
  }
  try {
    if (is_folder(cache.folder())) cache.check_private();
    std::uint64_t bytes = 0;
    for (const compile::Cache::Entry& entry : cache.entries()) bytes += entry.bytes;
    return text("{}, with {} of {} bytes used", cache.folder().native(), bytes, config.cache_limit);
  } catch (const Error& error) {
    return text("{} can't be used: {}", cache.folder().native(), error.what());
  }
}

void examine_plugins(const Context& context, DoctorReport& report) {
  for (registry::KernelEntry* kernel : context.registry.kernels()) {
    const registry::LoadedPlugin& plugin = kernel->plugin;
    if (report.plugins.empty() || report.plugins.back().name != plugin.name()) {
      report.plugins.push_back({plugin.name(), plugin.plugin().location(), plugin.is_bundled()});
    }
    ++report.plugins.back().kernels;
    try {
      if (!context.device().info().can.runs_gpu_code &&
          plugin.plugin().manifest().build.cpu == false) {
        fail(Code::unsupported, "{}: its manifest has cpu = false", kernel->schema.full_name);
      }
      kernel->load_all(context.device());
    } catch (const Error& error) {
      report.plugins.back().problems.push_back(
          text("{}; {}", error.what(), what_to_do(error, context.device().info())));
    }
  }
  // Nobody asked for a bundled plugin, unless it is preloaded.
  for (const DoctorReport::Plugin& plugin : report.plugins) {
    if (!plugin.bundled && !plugin.problems.empty()) {
      report.problems.push_back(text("{} can't run here in full", plugin.name));
    }
  }
  for (const std::string& problem : context.registry.problems()) {
    report.problems.push_back("left out " + problem);
  }
}

}  // namespace

DoctorReport diagnose(const Config& config) {
  DoctorReport report;
  examine_devices(report);
  const backend::DeviceInfo& first = report.devices.front().info;
  const std::optional<compile::NvrtcFiles> nvrtc = compile::find_nvrtc(
      first.driver_major == 0 ? compile::JitTarget{}.driver_major : first.driver_major);
  report.nvrtc = nvrtc ? nvrtc->library.native()
                       : "not found; source plugins need it, or nvcc, to run on a GPU";
  report.cache = examine_cache(config);

  Config quiet = config;
  quiet.log_level = "off";
  try {
    const Context context(quiet);
    report.chosen = context.device().info().name;
    examine_plugins(context, report);
    context.preload();
  } catch (const Error& error) {
    report.problems.emplace_back(error.what());
  }
  return report;
}

}  // namespace kerndock::tools
