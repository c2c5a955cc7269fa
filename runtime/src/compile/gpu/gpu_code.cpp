#include "compile/gpu/gpu_code.hpp"

#include <algorithm>
#include <set>

#include "base/fail.hpp"
#include "compile/descriptor_check.hpp"
#include "compile/entry_check.hpp"
#include "compile/gpu/device_link.hpp"
#include "compile/gpu/file_code.hpp"
#include "compile/gpu/invented_variables.hpp"
#include "compile/gpu/undefined.hpp"
#include "compile/includes.hpp"
#include "compile/written_variables.hpp"
#include "ptx/names.hpp"
#include "ptx/parse.hpp"

namespace kerndock::compile {
namespace {

/// The manifest's flags, with a C++ standard first if they name none.
Command device_flags(const manifest::Manifest& manifest, Purpose purpose) {
  Command flags = manifest.build.flags;
  const auto gives_lines = [](const std::string& flag) {
    return flag == "-lineinfo" || flag == "--generate-line-info";
  };
  if (purpose == Purpose::cpu && std::none_of(flags.begin(), flags.end(), gives_lines)) {
    flags.emplace_back("-lineinfo");
  }
  const bool has_standard = std::any_of(flags.begin(), flags.end(), [](const std::string& flag) {
    return flag.starts_with("-std=");
  });
  return has_standard ? flags : Command{"-std=c++17"} + flags;
}

/// Whether a compiler's refusal is of something that only linked code may do.
bool calls_for_linking(std::string_view log) {
  const auto has = [&](std::string_view words) {
    return log.find(words) != std::string_view::npos;
  };
  if (has("considered a host")) return false;
  // NVRTC declares the device's runtime only under -rdc.
  return has("Unresolved extern") || has("separate compilation mode") ||
         has("device-side kernel launch") || has("identifier \"cuda");
}

/// A flag in a file or in the environment may have asked for a linker's input. The CPU translates
/// only what the entries reach.
bool is_whole(const GpuCode& code, Purpose purpose) {
  if (!code.cubin.empty()) return !is_relocatable(code.cubin);
  std::vector<std::string> missing =
      undefined_in({.kind = image::ImageKind::ptx, .data = code.ptx});
  if (purpose == Purpose::cpu && !missing.empty()) {
    const std::set<std::string> reached = ptx::names_reached_from(ptx::parse(code.ptx), code.names);
    std::erase_if(missing, [&](const std::string& name) { return !reached.contains(name); });
  }
  return missing.empty();
}

GpuCode compile_whole(const Unit& unit, const fs::path& folder, image::Target target,
                      const GpuCompiler& compiler, Purpose purpose) {
  Command flags = device_flags(*unit.manifest, purpose);
  const bool must_link = std::erase(flags, manifest::linking_flag) != 0 || !unit.linked.empty();
  const Command linking_flags = flags + Command{manifest::linking_flag};
  const RelocatableCompiler relocatable = [&](const Unit& file) {
    return compile_file(file, folder, compiler, {target, linking_flags});
  };
  if (!must_link) {
    try {
      GpuCode code = compile_file(unit, folder, compiler, {target, flags, purpose == Purpose::gpu});
      check_no_variable_is_invented(unit, folder, code, relocatable);
      if (is_whole(code, purpose)) return code;
    } catch (const Error& error) {
      if (error.code() != Code::build_failed || !calls_for_linking(error.what())) throw;
    }
  }
  return compile_and_link(unit, folder, target, compiler, purpose, linking_flags, relocatable);
}

/// For a kernel that is compiled apart from its file's others, since its defaults differ.
void check_may_be_apart(const Unit& unit, const fs::path& folder, const GpuCode& code) {
  const Sources sources(folder);
  const std::optional<std::string> variable =
      find_written_variable(code.ptx, text_of(sources, find_includes(sources, unit)));
  if (!variable) return;
  unit.refuse(unit.entries.front(),
              text("an earlier kernel of {} gives one of its constants another default, and the "
                   "two can't be compiled apart, since they share the variable {}; give the "
                   "constants different names",
                   unit.source, *variable));
}

}  // namespace

GpuCode compile_for_gpu(const Unit& unit, const fs::path& folder, image::Target target,
                        const GpuCompiler& compiler, Purpose purpose) {
  GpuCode code = compile_whole(unit, folder, target, compiler, purpose);
  if (!unit.other_name.empty() && !unit.manifest->kernels.front().choice) {
    check_may_be_apart(unit, folder, code);
  }
  return code;
}

image::Target choose_target(std::span<const std::string> archs, image::Target gpu) {
  for (const std::string& name : archs) {
    const image::Target target = image::parse_target(name);
    const bool in_family =
        target.reach == image::Target::Reach::family && target.arch / 10 == gpu.arch / 10;
    if (target.arch == gpu.arch || (in_family && target.arch < gpu.arch)) {
      gpu = {gpu.arch, std::max(gpu.reach, target.reach)};
    }
  }
  return gpu;
}

std::vector<image::Image> images_of(const Unit& unit, GpuCode code, std::vector<Doubt>& doubts) {
  std::set<std::string> kernels;
  const ptx::Module module = ptx::parse_declarations(code.ptx);
  for (const ptx::Function* kernel : module.kernels()) kernels.insert(kernel->name);
  std::vector<image::Symbol> symbols;
  for (std::size_t i = 0; i < unit.entries.size(); ++i) {
    const Entry& entry = unit.entries[i];
    std::optional<image::Symbol> symbol = check_entry(unit, entry, code.records[i]);
    if (!symbol) continue;
    symbol->device_name = code.names[i];
    if (entry.global == nullptr && !kernels.contains(symbol->device_name)) {
      unit.refuse(entry, text("{} is not a __global__ function", entry.spelling));
    }
    symbols.push_back(std::move(*symbol));
  }
  for (Doubt& doubt : check_descriptors(unit, code.ptx, symbols)) {
    doubts.push_back(std::move(doubt));
  }
  if (code.has_device_runtime) code.ptx.clear();
  std::vector<image::Image> images;
  for (const image::ImageKind kind : {image::ImageKind::cubin, image::ImageKind::ptx}) {
    std::string& bytes = kind == image::ImageKind::cubin ? code.cubin : code.ptx;
    if (bytes.empty()) continue;
    images.push_back({kind, unit.name(), code.target.name(), {}, "", symbols});
    images.back().own(std::move(bytes));
    if (kind == image::ImageKind::ptx) images.back().assembled_with = code.assembled_with;
  }
  return images;
}

}  // namespace kerndock::compile
