#include "compile/jit.hpp"

#include <algorithm>
#include <chrono>

#include "base/fail.hpp"
#include "base/hash.hpp"
#include "base/installation.hpp"
#include "compile/cpu/cpu_code.hpp"
#include "compile/draft/draft_launch.hpp"
#include "compile/draft/draft_params.hpp"
#include "compile/draft/draft_source.hpp"
#include "compile/draft/draft_text.hpp"
#include "compile/glue.hpp"
#include "compile/includes.hpp"
#include "compile/jit_compilers.hpp"
#include "compile/link.hpp"
#include "compile/member_names.hpp"
#include "compile/struct_check.hpp"
#include "compile/toolchain.hpp"
#include "image/pack.hpp"

namespace kerndock::compile {
namespace {

std::string describe_parameters(const schema::Signature& signature) {
  std::string recipe;
  for (const schema::Parameter& parameter : signature.parameters) {
    recipe += text("{} {}\n", to_string(parameter.role), to_string(parameter.type));
  }
  for (const schema::Formal& formal : signature.formals) {
    const std::optional<std::uint16_t> index = formal.parameter();
    if (index && signature.parameters[*index].passing <= schema::Passing::pointer) continue;
    // All that is said of these may be checked against the source.
    recipe += text("formal {} {}\n", &formal - signature.formals.data(), formal.alignment);
    for (const auto& [offset, size, member] : formal.members) {
      recipe +=
          text("{} {} {}\n", offset, size, member ? signature.parameters[*member].spelling : "pad");
    }
  }
  return recipe;
}

/// All that the manifest says which changes a unit's code, or whether it passes its checks.
std::string describe_recipe(const Unit& unit) {
  const manifest::BuildSettings& build = unit.manifest->build;
  std::string recipe = text("{} with inputs, doubts and origins\n{}\n{}\n", KERNDOCK_VERSION,
                            c_string(sdk_include_folder().native()), c_string(unit.name()));
  for (const auto* list : {&build.include, &build.outside_include, &build.pre_include,
                           &build.defines, &build.flags, &build.link}) {
    for (const std::string& item : *list) recipe += c_string(item);
    recipe += '\n';
  }
  for (const auto& [name, value, is_in_entry] : unit.macros) {
    recipe += text("{} = {} {}\n", name, value, is_in_entry);
  }
  for (const std::string& file : unit.linked) recipe += c_string(file);
  for (const Entry& entry : unit.entries) {
    for (const std::string& file : entry.files) recipe += c_string(file);
    recipe += text("{} {} {}\n", entry.symbol, entry.spelling, entry.may_be_missing);
    if (entry.global != nullptr) {
      recipe += text("{} {}\n", to_string(entry.global->type), entry.global->count);
    }
    if (entry.signature != nullptr) recipe += describe_parameters(*entry.signature);
  }
  return recipe;
}

/// Code finds a shared library that is named by its path through that folder, so that is keyed.
std::string stamp_of_shared_libraries(const Unit& unit, const Sources& sources) {
  std::string stamp;
  for (const std::string& library : unit.manifest->build.link) {
    if (unit.kind == manifest::SourceKind::host && library.find('/') != std::string::npos &&
        !library.ends_with(".a") && !library.ends_with(".o")) {
      stamp += stamp_of(sources.folder() / library);
    }
  }
  return stamp;
}

/// Adds what the linker read for host code. The plugin's own files get relative paths.
void note_linked(const LinkerReads& linked, const Unit& unit, const Sources& sources,
                 CompilerReads& reads) {
  const auto from_plugin = [&](const fs::path& file) -> fs::path {
    for (const std::string& library : unit.manifest->build.link) {
      if (file == (sources.folder() / library).lexically_normal()) return library;
    }
    const std::string folder = sources.folder() / "";
    return file.native().substr(file.native().starts_with(folder) ? folder.size() : 0);
  };
  constexpr std::string_view thin = "!<thin>";
  for (const fs::path& archive : linked.archives) {
    const InputFile file(archive);
    if (file.size() > thin.size() && file.read(0, thin.size()) == thin) {
      reads.doubt = text("{} is a thin archive, whose members are other files", archive.native());
    }
    reads.others.insert(from_plugin(archive));
  }
  for (const fs::path& miss : linked.misses) reads.others.insert(from_plugin(miss));
}

/// The first of these that takes a unit gives the CPU its PTX. There may be none.
std::vector<JitCompiler> compilers_for_cpu(
    const manifest::BuildSettings& build,
    const std::function<std::string(const GpuCompiler&, CompilerReads&)>& use) try {
  if (build.cpu_from_source) return {};
  return gpu_compilers(build, any_driver, use);
} catch (const Error&) {
  return {};
}

GpuCode compile_ptx_for_cpu(const Unit& unit, const Sources& sources, const GpuCompiler& compiler) {
  const image::Target target = choose_target(unit.manifest->build.archs, {image::cpu_arch});
  return compile_for_gpu(unit, sources.folder(), target, compiler, Purpose::cpu);
}

/// Adds what was read for it to `reads`.
image::Image first_ptx(std::span<const JitCompiler> compilers, std::vector<CompilerReads>& reads) {
  std::vector<Error> refusals;
  for (const JitCompiler& compiler : compilers) {
    try {
      CompilerReads read;
      image::Image ptx = image::read_packed_images(compiler.compile(read)).back();
      reads.push_back(std::move(read));
      return ptx;
    } catch (const Error& error) {
      if (is_final(error, compiler, compilers)) throw;
      refusals.push_back(error);
    }
  }
  fail_with(compilers, refusals);
}

void warn_of(std::span<const Doubt> doubts, const Unit& unit, const Log& log) {
  for (const Doubt& doubt : doubts) log.warn("{}", doubt.in(unit));
}

}  // namespace

// The key covers what can be known beforehand. An entry starts with the list of all else that its
// compiler depended on, a blank line, and a line of doubts.
JitProduct Jit::cached(const Unit& unit, const Sources& sources, const std::string& product,
                       std::span<const JitCompiler> compilers,
                       const std::vector<Doubt>& doubts) const {
  const manifest::BuildSettings& build = unit.manifest->build;
  // A compiler looks in these for its own headers too, so they must lie within any copy.
  for (const std::string& folder : build.include) std::ignore = sources.has_folder(folder);
  const std::string fingerprint = find_includes(sources, unit).fingerprint;
  const std::string recipe = product + "\n" + describe_recipe(unit) + fingerprint +
                             stamp_of_shared_libraries(unit, sources);
  for (const JitCompiler& compiler : compilers) {
    const std::string entry = cache_.find(sha256(recipe + compiler.stamp)).value_or("");
    const std::size_t end = entry.find("\n\n");
    if (end != std::string::npos && inputs_hold({entry.data(), end + 1}, sources)) {
      const std::string_view rest = std::string_view(entry).substr(end + 2);
      const std::size_t line = rest.find('\n');
      warn_of(read_doubts(rest.substr(0, line)), unit, log_);
      return {std::string(rest.substr(line + 1)), entry.substr(0, end + 1)};
    }
  }

  const std::string source = sources.origin() / unit.name();
  std::vector<Error> refusals;
  for (const JitCompiler& compiler : compilers) {
    try {
      log_.info("compiling {} with {}: {}", source, compiler.name, product);
      const auto start = std::chrono::system_clock::now();
      CompilerReads reads;
      std::string bytes = compiler.compile(reads);
      warn_of(doubts, unit, log_);
      Inputs inputs = list_inputs(unit, sources, reads, start);
      if (find_includes(sources, unit).fingerprint != fingerprint) {
        inputs = {"", "it changed while it was being compiled"};
      }
      if (inputs.doubt.empty()) {
        cache_.store(sha256(recipe + compiler.stamp),
                     text("{}: {}, by {}", source, product, compiler.name),
                     text("{}\n{}\n{}", inputs.list, write_doubts(doubts), bytes));
      } else {
        log_.warn("{} is not cached: {}", source, inputs.doubt);
      }
      return {std::move(bytes), std::move(inputs.list)};
    } catch (const Error& error) {
      if (is_final(error, compiler, compilers)) throw;
      refusals.push_back(error);
    }
  }
  fail_with(compilers, refusals);
}

JitProduct Jit::gpu_images(const Unit& unit, const Sources& sources,
                           const JitTarget& target) const {
  const image::Target gpu = choose_target(unit.manifest->build.archs, target.gpu.value());
  std::vector<Doubt> doubts;
  const auto compile = [&](const GpuCompiler& compiler, CompilerReads& reads) {
    GpuCode code = compile_for_gpu(unit, sources.folder(), gpu, compiler);
    if (!code.warnings.empty()) log_.info("{}", code.warnings);
    doubts = doubts_about_structs(unit, code.records);
    reads = code.reads;
    return image::pack_images(images_of(unit, std::move(code), doubts));
  };
  return cached(unit, sources, gpu.name() + " code",
                gpu_compilers(unit.manifest->build, target.driver_major, compile), doubts);
}

JitProduct Jit::host_library(const Unit& unit, const Sources& sources) const {
  HostTools tools{find_host_compiler(), std::nullopt};
  if (const auto nvcc = find_nvcc()) tools.toolkit = target_folder_of(toolkit_of(*nvcc));
  std::vector<Doubt> doubts;
  const auto compiler = host_compiler(tools, [&](CompilerReads& reads) {
    Workspace workspace(unit, sources.folder());
    ObjectCode code = compile_host_functions(unit, "kerndock_0", tools, workspace);
    doubts = code.doubts;
    image::Image image = std::move(code).image(unit);
    LinkerReads linked;
    std::string library =
        link_library(*unit.manifest, sources.folder(), {{&image, 1}}, tools, &linked);
    reads = workspace.reads();
    note_linked(linked, unit, sources, reads);
    return library;
  });
  return cached(unit, sources, "host code", {&compiler, 1}, doubts);
}

JitProduct Jit::cpu_library(const Unit& unit, const Sources& sources,
                            const image::Image* prebuilt) const {
  std::vector<Doubt> doubts;
  const auto to_ptx = [&](const GpuCompiler& compiler, CompilerReads& reads) {
    GpuCode code = compile_ptx_for_cpu(unit, sources, compiler);
    doubts = doubts_about_structs(unit, code.records);
    reads = code.reads;
    return image::pack_images(images_of(unit, std::move(code), doubts));
  };
  std::vector<JitCompiler> makers = prebuilt != nullptr
                                        ? std::vector<JitCompiler>()
                                        : compilers_for_cpu(unit.manifest->build, to_ptx);
  const HostTools tools{find_host_compiler(), std::nullopt};
  JitCompiler compiler = host_compiler(tools, [&](CompilerReads& reads) {
    Workspace workspace(unit, sources.folder());
    // Only nvcc says which header a macro named, and without that nothing could be cached.
    if (!find_includes(sources, unit).complete) {
      std::reverse(makers.begin(), makers.end());
    }
    PtxMaker make_ptx;
    if (!makers.empty()) make_ptx = [&] { return first_ptx(makers, workspace.reads().partners); };
    ObjectCode code = prebuilt != nullptr
                          ? translate_for_cpu(*prebuilt, "kerndock_0", tools, workspace)
                          : compile_for_cpu(unit, "kerndock_0", tools, make_ptx, workspace);
    if (!code.doubts.empty()) doubts = code.doubts;
    image::Image image = std::move(code).image(unit);
    // Kernels have no use for the libraries that host functions link.
    manifest::Manifest manifest = *unit.manifest;
    manifest.build.link.clear();
    reads = workspace.reads();
    return link_library(manifest, sources.folder(), {{&image, 1}}, tools);
  });
  for (const JitCompiler& maker : makers) compiler.stamp += maker.stamp;
  compiler.stamp += choose_target(unit.manifest->build.archs, {image::cpu_arch}).name();
  return cached(unit, sources, "CPU code", {&compiler, 1}, doubts);
}

std::string Jit::draft(const fs::path& file, const std::string& entry,
                       const manifest::BuildSettings& build, const JitTarget& target) const {
  const Sources sources(file.parent_path());
  const auto draft_with = [&](const Prober& prober) {
    const std::vector<DraftKernel> kernels =
        with_buffers_variant(with_default_block(draft_one_from_source(file, entry, build, prober)),
                             nearby_texts(file.parent_path(), file.filename(), build));
    return write_draft(to_plugin_name(file.stem().native()), file.filename(), kernels, build);
  };
  manifest::Manifest blank;
  blank.build = build;
  const Unit unit{&blank, file.filename(), manifest::SourceKind::cuda, {}};
  const std::string product =
      text("a draft of {} for {}{}", entry, target.gpu ? target.gpu->name() : "the CPU",
           build.archs.empty() ? "" : ", with archs " + join(build.archs, " "));
  const auto by_ptx = [&](const GpuCompiler& compiler, CompilerReads& reads) {
    return draft_with([&](const Unit& probed) {
      const GpuCode code = target.gpu
                               ? compile_for_gpu(probed, sources.folder(),
                                                 choose_target(build.archs, *target.gpu), compiler)
                               : compile_ptx_for_cpu(probed, sources, compiler);
      reads = code.reads;
      return probe_of(code);
    });
  };
  if (target.gpu) {
    return cached(unit, sources, product, gpu_compilers(build, target.driver_major, by_ptx)).bytes;
  }
  const HostTools tools{find_host_compiler(), std::nullopt};
  std::vector<JitCompiler> compilers = compilers_for_cpu(build, by_ptx);
  const auto place = prefers_source(unit, sources) ? compilers.begin() : compilers.end();
  compilers.insert(
      place, host_compiler(tools, [&](CompilerReads& reads) {
        return draft_with([&](const Unit& probed) {
          Workspace workspace(probed, sources.folder());
          Probe probe{compile_cpu_object(probed, "kerndock", tools, workspace), {}, {}};
          reads = workspace.reads();
          return probe;
        });
      }));
  return cached(unit, sources, product, compilers).bytes;
}

}  // namespace kerndock::compile
