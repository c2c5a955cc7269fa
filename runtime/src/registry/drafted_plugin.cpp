#include "registry/drafted_plugin.hpp"

#include <utility>
#include <vector>

#include "base/fail.hpp"
#include "compile/compiled_kernel.hpp"
#include "compile/draft/draft_build.hpp"
#include "compile/draft/draft_images.hpp"
#include "compile/draft/draft_params.hpp"
#include "compile/draft/draft_text.hpp"
#include "compile/gpu/undefined.hpp"
#include "compile/manifest_file.hpp"
#include "image/fatbin.hpp"
#include "registry/source_loader.hpp"

namespace kerndock::registry {
namespace {

/// A file and its headers, as they were at one time.
struct Snapshot {
  Snapshot(const compile::Sources& files, std::string file, manifest::BuildSettings settings)
      : source(std::move(file)), build(std::move(settings)), reach(reach_of(files, source, build)) {
    for (const fs::path& each : reach.files) {
      if (each.is_relative()) contents[each.lexically_normal()] = files.read(each);
    }
  }

  [[nodiscard]] bool matches(const compile::Sources& files) const {
    return reach_of(files, source, build).fingerprint == reach.fingerprint;
  }

  std::string source;
  manifest::BuildSettings build;
  compile::Includes reach;
  compile::Sources::Files contents;
};

class DraftedPlugin final : public Plugin {
 public:
  DraftedPlugin(manifest::Manifest manifest, const fs::path& folder, Snapshot drafted)
      : Plugin(std::move(manifest), folder), drafted_(std::move(drafted)) {}

  [[nodiscard]] bool needs_compiling() const override { return true; }

  std::vector<image::Image> images(std::span<const std::string> sources,
                                   const backend::DeviceInfo& device,
                                   const compile::Jit& jit) override {
    // It is compiled where it lies if it can be, so that a debugger finds it.
    if (const compile::Sources files(location()); drafted_.matches(files)) {
      std::vector<image::Image> made =
          SourceLoader{files, device, jit, is_isolated()}.load(manifest(), sources);
      if (drafted_.matches(files)) return made;
    }
    const compile::Sources copy(drafted_.contents, location());
    if (!drafted_.reach.complete || !drafted_.matches(copy)) {
      fail(Code::bad_plugin, "{} or a header has changed since it was added; add it again",
           (copy.origin() / drafted_.source).native());
    }
    return SourceLoader{copy, device, jit, is_isolated()}.load(manifest(), sources);
  }

  [[nodiscard]] std::vector<fs::path> files() const override {
    std::vector<fs::path> all;
    for (const fs::path& file : drafted_.reach.files) all.push_back(location() / file);
    return all;
  }

 private:
  Snapshot drafted_;
};

std::string draft_from_binary(const fs::path& file, const std::string& entry) {
  std::vector<compile::DraftKernel> kernels =
      compile::draft_from_images(image::unpack_images(read_file(file), file.filename()));
  std::vector<std::string> known;
  for (const compile::DraftKernel& kernel : kernels) known.push_back(kernel.entry);
  std::erase_if(kernels, [&](const compile::DraftKernel& kernel) {
    return !compile::is_spelled(image::demangle(entry), kernel.entry);
  });
  if (kernels.size() != 1) {
    fail(Code::not_found, "'{}' is not one of its kernels: {}", entry, join(known, "; "));
  }
  return compile::write_draft(compile::to_plugin_name(file.stem().native()), file.filename(),
                              compile::with_buffers_variant(kernels.front(), {}), {});
}

std::string draft_from_cuda(const fs::path& file, const std::string& entry,
                            const manifest::BuildSettings& build, const backend::DeviceInfo& device,
                            const compile::Jit& jit) try {
  return jit.draft(file, entry, build, target_of(device));
} catch (const compile::UndefinedSymbol& error) {
  fail(error.code(),
       "{} Files that are linked need a manifest, which this drafts: kerndock new NAME --from {} "
       "--from OTHER.cu",
       error.complaint(), file.filename().native());
} catch (const Error& error) {
  throw compile::with_advice_on_flags(error);
}

}  // namespace

std::unique_ptr<Plugin> draft_plugin(const fs::path& file, const std::string& entry,
                                     const manifest::BuildSettings& build,
                                     const backend::DeviceInfo& device, const compile::Jit& jit,
                                     const Log& log) {
  const InputFile must_exist(file);
  const fs::path folder = fs::canonical(fs::absolute(file).parent_path());
  const compile::Sources files(folder);
  Snapshot drafted(files, file.filename(), build);
  std::string manifest =
      manifest::source_kind(file.native()) == manifest::SourceKind::cuda
          ? draft_from_cuda(folder / file.filename(), entry, build, device, jit)
          : with_context(file.native(), [&] { return draft_from_binary(file, entry); });
  if (!drafted.matches(files)) {
    fail(Code::bad_plugin, "{} changed while it was being added; add it again", file.native());
  }
  for (const std::string& warning : compile::warnings_in(manifest)) log.warn("{}", warning);
  return std::make_unique<DraftedPlugin>(manifest::parse_manifest(std::move(manifest), "its draft"),
                                         folder, std::move(drafted));
}

}  // namespace kerndock::registry
