#include "tools/build.hpp"

#include <algorithm>
#include <utility>

#include "backend/backends.hpp"
#include "base/fail.hpp"
#include "bind/check_steps.hpp"
#include "compile/compile_plugin.hpp"
#include "compile/link.hpp"
#include "compile/manifest_file.hpp"
#include "compile/toolchain.hpp"
#include "image/checksum.hpp"
#include "registry/source_plugin.hpp"
#include "registry/tuned_code.hpp"

namespace kerndock::tools {
namespace {

compile::CompileSettings choose_settings(const BuildOptions& options,
                                         const manifest::Manifest& manifest) {
  compile::CompileSettings settings;
  settings.progress = options.progress;
  settings.host.compiler = options.host_compiler.empty()
                               ? compile::find_host_compiler()
                               : compile::require_command(options.host_compiler);
  const std::optional<fs::path> nvcc =
      options.nvcc.empty() ? compile::find_nvcc() : compile::require_program(options.nvcc);
  if (nvcc) {
    settings.ptx_compiler = compile::Nvcc{*nvcc, options.host_compiler};
  } else if (const auto nvrtc = compile::find_nvrtc(compile::any_driver)) {
    settings.ptx_compiler = *nvrtc;
  }
  if (!nvcc || options.cpu_only) return settings;
  settings.nvcc = {*nvcc, options.host_compiler};
  settings.host.toolkit = compile::target_folder_of(compile::toolkit_of(*nvcc));

  const auto& named = options.archs.empty() ? manifest.build.archs : options.archs;
  settings.every_target_needed = !named.empty();
  for (const std::string& name : named.empty() ? options.default_archs : named) {
    const image::Target target = image::parse_target(name);
    if (std::count(settings.targets.begin(), settings.targets.end(), target) == 0) {
      settings.targets.push_back(target);
    }
  }
  if (settings.targets.empty()) settings.targets = compile::default_targets(*nvcc);
  return settings;
}

bool builds_for(const std::string& arch, const compile::CompileSettings& settings,
                const manifest::Manifest& manifest) {
  if (arch == backend::device_with(ArrayView::on_host)) return manifest.build.cpu != false;
  return std::ranges::any_of(settings.targets,
                             [&](image::Target target) { return compile::is_for(target, arch); });
}

/// Adds the code of the file's entries for this plugin to `settings`, and returns those entries.
std::vector<config::TunedEntry> take_tuning(const BuildOptions& options,
                                            compile::CompileSettings& settings,
                                            std::vector<std::string>& warnings) {
  const std::unique_ptr<registry::Plugin> plugin = registry::read_source_plugin(options.plugin);
  const manifest::Manifest& manifest = plugin->manifest();
  std::vector<config::TunedEntry> all =
      config::decode_tuning(config::read_tuning_bytes(options.tuning), options.tuning);
  std::erase_if(all, [&](const auto& entry) { return !entry.is_of_plugin(manifest.name); });
  if (all.empty()) {
    warnings.push_back(options.tuning.native() + " has nothing for " + manifest.name);
  }
  std::vector<config::TunedEntry> taken;
  for (config::TunedEntry& entry : all) {
    try {
      manifest::Manifest configured = registry::manifest_for(entry, *plugin);
      if (!builds_for(entry.arch, settings, manifest)) continue;
      const schema::KernelSchema& kernel = configured.kernels.front();
      entry.choice = kernel.choice.value();
      taken.push_back(entry);
      if (kernel.sources == manifest.find(kernel.name)->sources) continue;
      settings.tuned.push_back({std::move(configured), entry.arch});
    } catch (const Error& error) {
      warnings.push_back(text("passing over the stale tuned choice of {} at {}: {}", entry.kernel,
                              entry.origin, error.what()));
    }
  }
  return taken;
}

/// `word`, with a backslash before each of `special`.
std::string escape(std::string_view word, std::string_view special) {
  std::string escaped;
  for (const char c : word) {
    if (special.find(c) != std::string_view::npos) escaped += '\\';
    escaped += c;
  }
  return escaped;
}

void write_depfile(const fs::path& path, const fs::path& target, const std::set<fs::path>& files) {
  const auto for_make = [](const fs::path& file) {
    return replace_all(escape(fs::absolute(file).native(), " #"), "$", "$$");
  };
  std::string rule = for_make(target) + ":";
  for (const fs::path& file : files) rule += " \\\n  " + for_make(file);
  write_file(path, rule + "\n");
}

void write_link_file(const fs::path& path, const Command& arguments) {
  std::string lines;
  for (const std::string& argument : arguments) lines += escape(argument, " \t\n'\"\\") + "\n";
  write_file(path, lines.empty() ? "--as-needed\n" : lines);  // A linker refuses an empty one.
}

}  // namespace

BuildReport build_plugin(const BuildOptions& options) {
  const compile::ManifestFile source = compile::read_manifest_file(options.plugin);
  const manifest::Manifest& manifest = source.manifest;
  const std::string name = options.name.empty() ? manifest.name : options.name;
  if (name.find('/') != std::string::npos) {
    fail(Code::bad_argument, "the output's name '{}' can't hold a slash", name);
  }
  bind::check_own_steps(manifest);
  compile::CompileSettings settings = choose_settings(options, manifest);
  BuildReport report{manifest.name, {}, {}, {}};
  const compile::Sources files(source.folder);
  const compile::EmbeddedSources embedded =
      compile::collect_sources(manifest, files, report.warnings);
  const std::vector<config::TunedEntry> tuned =
      options.tuning.empty() ? std::vector<config::TunedEntry>()
                             : take_tuning(options, settings, report.warnings);
  compile::CompiledPlugin compiled = compile::compile_plugin(manifest, source.folder, settings);
  std::ranges::move(compiled.warnings, std::back_inserter(report.warnings));
  std::vector<std::string> said_already;
  if (compile::collect_sources(manifest, files, said_already).sums != embedded.sums) {
    fail(Code::build_failed, "{}'s files changed while it was being built", manifest.name);
  }
  const compile::PluginContents contents{compiled.images, compile::spell_embedded(embedded),
                                         tuned.empty() ? "" : config::spell_tuning(tuned)};

  const bool has_kernels_to_compile =
      std::any_of(compiled.images.begin(), compiled.images.end(), [](const image::Image& image) {
        return manifest::source_kind(manifest::file_of(image.source)) == manifest::SourceKind::cuda;
      });
  if (has_kernels_to_compile && !settings.nvcc && !options.cpu_only) {
    report.warnings.emplace_back(
        "there is no CUDA toolkit here, so nothing was compiled for a GPU");
  }
  for (const image::Image& image : compiled.images) {
    const bool is_listed =
        std::count(report.contents.begin(), report.contents.end(), image.label()) != 0;
    if (image.has_code() && !is_listed) report.contents.push_back(image.label());
  }
  if (!tuned.empty()) report.contents.push_back(counted(std::ssize(tuned), "tuned choice"));
  if (!embedded.files.empty()) report.contents.emplace_back("source code for tuning");

  make_folder(options.output_folder);
  if (options.form == BuildOptions::Form::library) {
    report.file = options.output_folder / (name + ".so");
    write_file(report.file,
               image::with_checksum(
                   compile::link_library(manifest, source.folder, contents, settings.host)),
               fs::perms{0755});
  } else {
    std::string anchor = "kerndock_static_" + name;
    std::replace_if(
        anchor.begin(), anchor.end(), [](char c) { return !is_name_character(c); }, '_');
    report.file = options.output_folder / (name + ".o");
    write_file(
        report.file,
        options.form == BuildOptions::Form::object
            ? compile::link_object(manifest, source.folder, contents, settings.host)
            : compile::link_static(manifest, source.folder, contents, settings.host, anchor));
    write_link_file(options.output_folder / (name + ".link"),
                    compile::link_arguments(manifest, source.folder, settings.host));
  }
  compiled.dependencies.insert(manifest.origin);
  if (!options.tuning.empty()) compiled.dependencies.insert(options.tuning);
  if (!options.depfile.empty()) write_depfile(options.depfile, report.file, compiled.dependencies);
  return report;
}

}  // namespace kerndock::tools
