#include "compile/jit.hpp"

#include <algorithm>

#include "base/fail.hpp"
#include "base/hash.hpp"
#include "base/installation.hpp"
#include "compile/draft/draft_source.hpp"
#include "compile/glue.hpp"
#include "compile/gpu/gpu_code.hpp"
#include "compile/includes.hpp"
#include "compile/link.hpp"
#include "compile/toolchain.hpp"
#include "image/pack.hpp"

namespace kerndock::compile {

struct JitCompiler {
  std::string name;
  /// The compiler and what it always includes, by path, size and time.
  std::string stamp;
  /// Where the headers are that the user's files may name, and that aren't theirs.
  std::vector<fs::path> system_folders;
  std::function<std::string()> compile;
};

namespace {

std::string stamp_of_sdk(std::initializer_list<const char*> folders) {
  std::string stamp;
  for (const char* folder : folders) {
    for (const fs::path& file : list_folder(sdk_include_folder() / "kerndock" / folder)) {
      if (is_file(file)) stamp += stamp_of(file);
    }
  }
  return stamp;
}

/// All that the manifest says which changes a unit's code, or whether it passes its checks.
std::string describe_recipe(const Unit& unit) {
  const manifest::BuildSettings& build = unit.manifest->build;
  std::string recipe = text("{}\n{}\n", KERNDOCK_VERSION, c_string(unit.source));
  for (const auto* list : {&build.include, &build.defines, &build.flags, &build.link}) {
    for (const std::string& item : *list) recipe += c_string(item);
    recipe += '\n';
  }
  for (const Entry& entry : unit.entries) {
    recipe += text("{} {} {}\n", entry.symbol, entry.spelling, entry.may_be_missing);
    if (entry.global != nullptr) {
      recipe += text("{} {}\n", to_string(entry.global->type), entry.global->count);
    }
    if (entry.signature == nullptr) continue;
    for (const schema::Parameter& parameter : entry.signature->parameters) {
      recipe += text("{} {}\n", to_string(parameter.role), to_string(parameter.type));
    }
  }
  return recipe;
}

/// Whether a flag has the compiler read files that no `#include` names.
bool hides_includes(const std::string& flag) {
  return (flag.find("include") != std::string::npos && !flag.starts_with("-I") &&
          !flag.starts_with("-D")) ||
         flag == "-I" || flag.find("options-file") != std::string::npos ||
         flag.starts_with("-isystem");
}

/// The manifest's own spelling of the GPU's architecture, such as sm_90a, if it has one.
image::Target choose_target(const manifest::Manifest& manifest, image::Target gpu) {
  for (const std::string& name : manifest.build.archs) {
    const image::Target target = image::parse_target(name);
    const bool in_family =
        target.reach == image::Target::Reach::family && target.arch / 10 == gpu.arch / 10;
    if (target.arch == gpu.arch || (in_family && target.arch < gpu.arch)) {
      gpu = {gpu.arch, std::max(gpu.reach, target.reach)};
    }
  }
  return gpu;
}

/// NVRTC, and nvcc for what that refuses. `use` does the work with either.
std::vector<JitCompiler> gpu_compilers(int driver_major,
                                       const std::function<std::string(const GpuCompiler&)>& use) {
  std::vector<JitCompiler> compilers;
  const std::string sdk = stamp_of_sdk({"glue"});
  if (const std::optional<NvrtcFiles> nvrtc = find_nvrtc(driver_major)) {
    compilers.push_back(
        {"NVRTC", stamp_of(nvrtc->library) + sdk + stamp_of(nvrtc_header_folder() / "prelude.h"),
         nvrtc_system_folders(*nvrtc), [use, nvrtc] { return use(GpuCompiler(*nvrtc)); }});
  }
  if (const std::optional<fs::path> nvcc = find_nvcc()) {
    const fs::path headers = toolkit_of(*nvcc) / "include";
    compilers.push_back({"nvcc",
                         stamp_of(fs::canonical(*nvcc)) + sdk,
                         {headers, headers / "cccl", "/usr/include"},
                         [use, nvcc] { return use(GpuCompiler(*nvcc)); }});
  }
  if (compilers.empty()) {
    fail(Code::build_failed,
         "it has to be compiled, but there is no NVRTC and no nvcc here; install "
         "one, name libnvrtc.so in KERNDOCK_NVRTC, or use a built plugin");
  }
  return compilers;
}

JitCompiler host_compiler(const HostTools& tools, std::function<std::string()> compile) {
  std::vector<fs::path> folders{sdk_include_folder() / "kerndock/cpu/toolkit", sdk_include_folder(),
                                "/usr/local/include", "/usr/include"};
  if (tools.toolkit) folders.push_back(*tools.toolkit / "include");
  return {
      tools.compiler.filename(),
      stamp_of(fs::canonical(tools.compiler)) +
          stamp_of_sdk({"", "abi", "cpu", "cpu/toolkit", "cpu/toolkit/cooperative_groups", "glue"}),
      std::move(folders), std::move(compile)};
}

/// Whether NVRTC's complaint is about what only a host compiler has.
bool is_about_host_code(std::string_view log) {
  return log.find("considered a host") != std::string_view::npos ||
         log.find("<<<") != std::string_view::npos ||
         log.find("open source file") != std::string_view::npos;
}

/// Throws the refusal that says most about what is wrong with the file.
[[noreturn]] void fail_with(std::span<const JitCompiler> compilers,
                            std::span<const Error> refusals) {
  const std::string first = refusals.front().what();
  if (compilers.front().name != "NVRTC" || !is_about_host_code(first)) {
    throw Error(refusals.front());
  }
  if (refusals.size() > 1) throw Error(refusals.back());
  fail(Code::build_failed,
       "{}\nNVRTC takes no host code and no host headers. Such a file needs nvcc, and there is "
       "none here.",
       first);
}

}  // namespace

std::string Jit::cached(const Unit& unit, const fs::path& folder, const std::string& product,
                        std::span<const JitCompiler> compilers) const {
  const fs::path source = folder / unit.source;
  const std::vector<std::string>& flags = unit.manifest->build.flags;
  const std::string recipe =
      product + "\n" + describe_recipe(unit) + stamp_of_libraries(*unit.manifest, folder);
  const auto key_for = [&](const JitCompiler& compiler) -> std::optional<std::string> {
    const Includes includes =
        find_includes(source, include_folders(*unit.manifest, folder), compiler.system_folders);
    if (!includes.complete || std::any_of(flags.begin(), flags.end(), hides_includes)) {
      return std::nullopt;
    }
    return sha256(recipe + compiler.stamp + includes.fingerprint);
  };

  std::vector<std::optional<std::string>> keys;
  for (const JitCompiler& compiler : compilers) {
    const std::optional<std::string>& key = keys.emplace_back(key_for(compiler));
    if (std::optional<std::string> payload = key ? cache_.find(*key) : std::nullopt) {
      return *payload;
    }
  }

  std::vector<Error> refusals;
  for (const JitCompiler& compiler : compilers) {
    try {
      log_.info("compiling {} with {}: {}", source.native(), compiler.name, product);
      std::string payload = compiler.compile();
      const std::optional<std::string>& key = keys[refusals.size()];
      if (!key) {
        log_.warn("{} is not cached: a macro or a flag hides which files it includes",
                  source.native());
      }
      // A file that was edited meanwhile may have been read either way.
      if (key && key == key_for(compiler)) {
        cache_.store(*key, text("{}: {}, by {}", source.native(), product, compiler.name), payload);
      }
      return payload;
    } catch (const Error& error) {
      if (error.code() != Code::build_failed) throw;
      refusals.push_back(error);
    }
  }
  fail_with(compilers, refusals);
}

std::vector<image::Image> Jit::gpu_images(const Unit& unit, const fs::path& folder,
                                          const JitTarget& target) const {
  const image::Target gpu = choose_target(*unit.manifest, target.gpu.value());
  const auto compile = [&](const GpuCompiler& compiler) {
    GpuCode code = compile_for_gpu(unit, folder, gpu, compiler);
    if (!code.warnings.empty()) log_.info("{}", code.warnings);
    return image::pack_images(images_of(unit, std::move(code)));
  };
  return image::read_packed_images(
      cached(unit, folder, gpu.name() + " code", gpu_compilers(target.driver_major, compile)));
}

std::string Jit::library(const Unit& unit, const fs::path& folder) const {
  const bool is_host = unit.kind == manifest::SourceKind::host;
  HostTools tools{find_host_compiler(), std::nullopt};
  if (const auto nvcc = is_host ? find_nvcc() : std::nullopt) tools.toolkit = toolkit_of(*nvcc);
  const auto compiler = host_compiler(tools, [&] {
    Workspace workspace(unit, folder);
    image::Image image =
        (is_host ? compile_host_functions : compile_for_cpu)(unit, "kerndock_0", tools, workspace)
            .image(unit);
    // Kernels have no use for the libraries that host functions link.
    manifest::Manifest manifest = *unit.manifest;
    if (!is_host) manifest.build.link.clear();
    return link_library(manifest, folder, {&image, 1}, tools);
  });
  return cached(unit, folder, is_host ? "host code" : "CPU code", {&compiler, 1});
}

std::string Jit::draft(const fs::path& file, const std::string& entry,
                       const JitTarget& target) const {
  const fs::path folder = file.parent_path();
  const auto draft_with = [&](const Prober& prober) {
    const DraftKernel kernel = draft_one_from_source(file, entry, prober);
    return write_draft(to_plugin_name(file.stem().native()), file.filename(), {&kernel, 1}, {});
  };
  const auto on_gpu = [&](const GpuCompiler& compiler) {
    return draft_with([&](const Unit& unit) {
      return probe_for_gpu(unit, folder, target.gpu.value(), compiler);
    });
  };
  const manifest::Manifest blank;
  const Unit unit{&blank, file.filename(), manifest::SourceKind::cuda, {}};
  const std::string product =
      text("a draft of {} for {}", entry, target.gpu ? target.gpu->name() : "the CPU");
  if (target.gpu) return cached(unit, folder, product, gpu_compilers(target.driver_major, on_gpu));
  const auto compiler = host_compiler({find_host_compiler(), std::nullopt}, [&] {
    return draft_with([&](const Unit& probed) { return probe_for_cpu(probed, folder); });
  });
  return cached(unit, folder, product, {&compiler, 1});
}

}  // namespace kerndock::compile
