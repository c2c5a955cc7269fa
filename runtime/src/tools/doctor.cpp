// `kerndock doctor`: whether a deployment can run on this machine, and if not, why.

#include <algorithm>
#include <tuple>

#include "backend/backends.hpp"
#include "base/fail.hpp"
#include "base/process.hpp"
#include "base/ranks.hpp"
#include "compile/gpu/nvrtc.hpp"
#include "compile/toolchain.hpp"
#include "core/context.hpp"
#include "image/plugin_tables.hpp"
#include "image/toolkit.hpp"
#include "tools/deployment.hpp"
#include "tools/tuned_listing.hpp"

namespace kerndock::tools {
namespace {

std::string what_to_do(const Error& error, const backend::DeviceInfo& device) {
  if (error.code() == Code::build_failed) {
    return "mend its source, or install the compiler that it needs";
  }
  if (error.code() != Code::unsupported) return "rebuild the plugin, or restore its file";
  if (!device.can.runs_gpu_code) return "run it on a GPU, or deny it in the deployment";
  return text("rebuild the plugin with --arch sm_{}, by a toolkit no later than the driver's {}",
              device.arch, device.driver);
}

/// Returns why any of its devices can't be used.
std::vector<std::string> examine_backend(const backend::Backend& kind, DoctorReport& report) {
  std::vector<std::string> refusals;
  const auto attempt = [&](const auto& action) {
    try {
      action();
    } catch (const Error& error) {
      refusals.emplace_back(error.what());
    }
  };
  int count = 0;
  attempt([&] { count = with_context("can't use " + kind.device_name(0), kind.count); });
  if (count == 0 && refusals.empty()) {
    return {
        "this build of Kerndock has no CUDA back end, so it can use no GPU, whatever the driver; "
        "build it again where there is a CUDA toolkit, or by pip"};
  }
  for (int number = 0; number < count; ++number) {
    attempt([&] {
      const auto device = backend::open_device(kind.device_name(number), Log(LogLevel::off));
      report.devices.push_back({device->info(), device->limits(), device->memory()});
    });
  }
  return refusals;
}

void examine_devices(DoctorReport& report) {
  std::vector<std::string> parts;
  for (const backend::Backend* kind : backend::backends()) {
    for (std::string& refusal : examine_backend(*kind, report)) parts.push_back(std::move(refusal));
  }
  const std::string& version = report.devices.front().info.driver;
  report.driver = version.empty() ? join(parts, "; ") : version;
  if (!version.empty()) report.notes = std::move(parts);
}

/// What to say of a compiler from `toolkit`. It is empty if the driver takes all that it makes.
std::string compare_with_driver(int toolkit, int driver) {
  if (toolkit <= driver) return "";
  return text("is from CUDA {}, so this driver takes {}. {}", image::spell_cuda_version(toolkit),
              toolkit / 1000 == driver / 1000 ? "its cubins but not its PTX" : "none of its code",
              image::advise_on_toolkit(toolkit, driver));
}

std::string examine_nvrtc(const std::optional<compile::NvrtcFiles>& nvrtc,
                          const backend::DeviceInfo& device, std::vector<std::string>& notes) {
  if (!nvrtc) return "not found; source plugins need it, or nvcc, to run on a GPU";
  const std::string& path = nvrtc->library.native();
  if (!device.can.runs_gpu_code) return path;
  try {
    const std::string ptx = compile::run_nvrtc(path, "", image::Target{device.arch}, {}, {}).ptx;
    const std::string remark = compare_with_driver(
        image::toolkit_of({.kind = image::ImageKind::ptx, .data = ptx}), device.driver_version);
    if (!remark.empty()) notes.push_back(text("{} {}", path, remark));
  } catch (const Error& error) {
    notes.push_back(text("{} can't be used: {}", path, error.what()));
  }
  return path;
}

std::string examine_nvjitlink(const std::optional<compile::NvrtcFiles>& nvrtc) {
  if (!nvrtc) return "not used, since there is no NVRTC";
  const std::optional<fs::path> library = compile::find_nvjitlink(*nvrtc);
  if (!library) return "not found; source plugins need it, or nvcc, to link on a GPU";
  if (compile::find_device_runtime(nvrtc->library)) return *library;
  return library->native() + ", with no libcudadevrt.a for kernels that launch kernels";
}

/// Empty if there is nothing amiss.
std::string examine_nvcc(const backend::DeviceInfo& device) {
  try {
    const auto nvcc = device.can.runs_gpu_code ? compile::find_nvcc() : std::nullopt;
    if (!nvcc) return "";
    const std::string banner = run_command({*nvcc, "--version"}, "/").output;
    // It has a word such as V13.0.88.
    const std::vector<std::string_view> parts =
        split(std::string_view(banner).substr(banner.find(", V") + 1), '.');
    if (parts.size() < 2 || !parts[0].starts_with(" V")) return "";
    const int toolkit = 1000 * std::min(parse_count(parts[0].substr(2)).value_or(0), 99) +
                        10 * std::min(parse_count(parts[1]).value_or(0), 99);
    const std::string remark = compare_with_driver(toolkit, device.driver_version);
    return remark.empty() ? "" : text("{} {}", nvcc->native(), remark);
  } catch (const Error& error) {
    return text("nvcc can't be used: {}", error.what());
  }
}

/// Whether a built plugin has a kernel that no GPU can run. It runs none of its code.
bool lacks_gpu_code(const registry::Plugin& plugin) {
  if (!is_file(plugin.location())) return false;
  const std::string bytes = read_file(plugin.location());
  const std::vector<image::Image> images = image::read_tables_from_file(bytes).images;
  return std::ranges::any_of(plugin.manifest().kernels, [&](const schema::KernelSchema& kernel) {
    return kernel.is_launched() && std::ranges::none_of(images, [&](const image::Image& image) {
             return image.is_for_gpu() && !image.data.empty() &&
                    std::ranges::count(kernel.sources, image.source) != 0;
           });
  });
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
  std::vector<std::string> only_for_cpu;
  for (registry::KernelEntry* kernel : context.registry.kernels()) {
    const registry::LoadedPlugin& plugin = kernel->plugin;
    if (report.plugins.empty() || report.plugins.back().name != plugin.name()) {
      report.plugins.push_back({plugin.name(), plugin.plugin().manifest().version,
                                plugin.plugin().location(), plugin.standing()});
      if (plugin.standing() == registry::Standing::bundled && lacks_gpu_code(plugin.plugin())) {
        only_for_cpu.push_back(plugin.name());
      }
    }
    ++report.plugins.back().kernels;
    try {
      // It says nothing of host functions, which run on every device.
      if (!context.device().info().can.runs_gpu_code && kernel->schema.is_launched() &&
          plugin.plugin().manifest().build.cpu == false) {
        fail(Code::unsupported, "{}: its manifest has cpu = false", kernel->schema.full_name);
      }
      registry::Callee::latest(*kernel).load_all(context.device());
    } catch (const Error& error) {
      report.plugins.back().problems.push_back(
          text("{}; {}", error.what(), what_to_do(error, context.device().info())));
    }
  }
  if (!only_for_cpu.empty()) {
    report.notes.push_back(
        text("bundled plugins were built with no GPU code, and run only on the CPU: {}",
             join(only_for_cpu, ", ")));
  }
  for (const auto& [entry, problem] : list_tuned(context.registry)) {
    if (problem.empty()) continue;
    report.notes.push_back(text("the tuned choice of {} at {} is passed over: {}", entry.kernel,
                                entry.origin, problem));
  }
  // Nobody asked for a bundled or an installed plugin, unless it is preloaded.
  for (const DoctorReport::Plugin& plugin : report.plugins) {
    if (plugin.standing == registry::Standing::own && !plugin.problems.empty()) {
      report.problems.push_back(text("{} can't run here in full", plugin.name));
    }
  }
  for (const std::string& problem : context.registry.problems()) {
    report.problems.push_back("left out " + problem);
  }
  for (const std::string& problem : context.registry.passed_over()) {
    report.notes.push_back("left out " + problem);
  }
}

}  // namespace

DoctorReport diagnose(const Config& config) {
  DoctorReport report;
  examine_devices(report);
  const backend::DeviceInfo& first = report.devices.front().info;
  if (std::string note = examine_nvcc(first); !note.empty()) {
    report.notes.push_back(std::move(note));
  }
  const std::optional<compile::NvrtcFiles> nvrtc =
      compile::find_nvrtc(first.driver_major == 0 ? compile::any_driver : first.driver_major);
  report.nvrtc = examine_nvrtc(nvrtc, first, report.notes);
  report.nvjitlink = examine_nvjitlink(nvrtc);
  report.cache = examine_cache(config);

  // What a start warns of is a note, unless it is a problem. None of it goes to the host's log.
  bool is_starting = true;
  Config heard = config;
  heard.log_level = "warn";
  heard.log_file.clear();
  heard.log_sink = [&](std::string_view /*level*/, std::string_view message) {
    if (is_starting && !message.starts_with("leaving out ")) report.notes.emplace_back(message);
  };
  try {
    std::ignore = Log(LogLevel::off, for_this_process(config.log_file));
    const Context context(heard);
    is_starting = false;
    report.chosen = context.device().info().name;
    examine_plugins(context, report);
    for (std::string& note : context.registry.idle_patterns()) {
      report.notes.push_back(std::move(note));
    }
    context.preload();
  } catch (const Error& error) {
    report.problems.emplace_back(error.what());
  }
  return report;
}

}  // namespace kerndock::tools
