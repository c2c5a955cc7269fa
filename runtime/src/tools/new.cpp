#include "tools/new.hpp"

#include <algorithm>
#include <map>

#include "base/fail.hpp"
#include "compile/draft/draft_build.hpp"
#include "compile/draft/draft_images.hpp"
#include "compile/draft/draft_params.hpp"
#include "compile/draft/draft_source.hpp"
#include "compile/draft/draft_text.hpp"
#include "compile/draft/source_copy.hpp"
#include "compile/gpu/undefined.hpp"
#include "compile/member_names.hpp"
#include "compile/toolchain.hpp"
#include "image/fatbin.hpp"
#include "tools/new_schemas.hpp"
#include "tools/new_template.hpp"

namespace kerndock::tools {
namespace {

/// By their paths within the project.
using Files = std::map<fs::path, std::string>;

compile::SourceDraft draft_source(const fs::path& file, std::span<const std::string> linked,
                                  const manifest::BuildSettings& build, bool cpu_only) try {
  const fs::path folder = file.parent_path();
  const std::optional<fs::path> nvcc = cpu_only ? std::nullopt : compile::find_nvcc();
  // sm_90 is also what the CPU back end stands in for.
  const image::Target target =
      image::parse_target(build.archs.empty() ? "sm_90" : build.archs.back());
  return compile::draft_from_source(
      file, build,
      [&](const compile::Unit& unit) {
        return nvcc ? compile::probe_for_gpu(unit, folder, target, compile::Nvcc{*nvcc})
                    : compile::probe_for_cpu(unit, folder);
      },
      linked);
} catch (const compile::UndefinedSymbol& error) {
  fail(error.code(), "{}\nTo draft them together, give each file with a --from of its own.",
       error.what());
} catch (const Error& error) {
  throw compile::with_advice_on_flags(error);
}

/// The other files, by their paths from the folder of the first, which is `file`.
std::vector<std::string> linked_with(const fs::path& file, const NewOptions& options) {
  if (options.linked.size() >= manifest::max_linked_files) {
    fail(Code::bad_argument, "that is more than the limit of {} files to link",
         manifest::max_linked_files);
  }
  std::vector<std::string> paths;
  for (const fs::path& other : options.linked) {
    for (const fs::path& each : {options.from, other}) {
      if (manifest::source_kind(each.native()) == manifest::SourceKind::cuda) continue;
      fail(Code::bad_argument, "only .cu files can be linked, which {} is not", each.native());
    }
    const InputFile must_exist(other);
    const fs::path whole = fs::canonical(fs::absolute(other).parent_path()) / other.filename();
    const std::string path = whole.lexically_relative(file.parent_path());
    if (whole != file && std::count(paths.begin(), paths.end(), path) == 0) paths.push_back(path);
  }
  return paths;
}

/// What a plugin is drafted from.
struct Origin {
  fs::path file;
  bool is_source = false;
  manifest::BuildSettings build;
  std::vector<std::string> linked;

  /// Those of a plugin of `kernels` that lies in `folder`.
  [[nodiscard]] Files files_for(const std::string& plugin,
                                std::span<const compile::DraftKernel> kernels,
                                const fs::path& folder) const {
    compile::SourceCopy copy = is_source ? compile::copy_source(file, build, folder, linked)
                                         : compile::SourceCopy{{}, build};
    copy.files[file.filename()] = read_file(file);
    copy.files[manifest::manifest_file_name] =
        compile::write_draft(plugin, file.filename(), kernels, copy.build, copy.linked);
    return std::move(copy.files);
  }
};

void write_files(const Files& files, const fs::path& folder) {
  for (const auto& [name, bytes] : files) {
    make_folder((folder / name).parent_path());
    write_file(folder / name, bytes);
  }
}

void tighten(std::span<compile::DraftKernel> kernels, const Origin& origin,
             const NewOptions& options, NewReport& report) {
  if (!kernels.front().ptx) {
    return report.warnings.push_back(
        text("every schema is loose: they are inferred from PTX, {}",
             origin.is_source ? "which takes nvcc" : "and the file has none"));
  }
  const auto write = [&](std::span<const compile::DraftKernel> some, const fs::path& folder) {
    write_files(origin.files_for(report.plugin, some, folder), folder);
  };
  infer_schemas(kernels, write, options.progress);
  const std::vector<std::string> keys = compile::keys_for(kernels);
  for (std::size_t i = 0; i < kernels.size(); ++i) {
    const std::string name = report.plugin + "." + keys[i];
    const compile::InferredSchema& schema = kernels[i].inferred;
    schema.is_loose() ? report.loose.push_back({name, schema.loose_because})
                      : report.inferred.push_back(name);
  }
}

void draft_project(const NewOptions& options, Files& files, NewReport& report) {
  const std::string source = options.from.filename();
  const std::optional<manifest::SourceKind> kind = manifest::source_kind(source);
  if (!kind || kind == manifest::SourceKind::host) {
    fail(Code::bad_argument, "{} is not a .cu, .ptx, .cubin or .fatbin file",
         options.from.native());
  }
  const std::string bytes = read_file(options.from);
  const fs::path file = fs::canonical(fs::absolute(options.from).parent_path()) / source;
  const Origin origin{file, kind == manifest::SourceKind::cuda,
                      compile::draft_build(file, options.flags), linked_with(file, options)};

  std::vector<compile::DraftKernel> kernels;
  if (origin.is_source) {
    compile::SourceDraft draft = draft_source(file, origin.linked, origin.build, options.cpu_only);
    kernels = std::move(draft.kernels);
    report.warnings = std::move(draft.omissions);
  } else {
    kernels = with_context(options.from.native(), [&] {
      const std::vector<image::Image> images = image::unpack_images(bytes, source);
      const std::string& unread = images.back().absent_because;
      if (!unread.empty()) report.warnings.push_back(unread);
      return compile::draft_from_images(images);
    });
  }
  if (kernels.empty()) {
    fail(Code::bad_argument, "{} has no kernel to draft{}{}", options.from.native(),
         report.warnings.empty() ? "" : ": ", join(report.warnings, "; "));
  }
  compile::draft_formals(
      kernels, origin.is_source ? compile::nearby_texts(file.parent_path(), source, origin.build)
                                : std::vector<std::string>());
  if (!options.no_infer) tighten(kernels, origin, options, report);

  std::erase_if(files, [](const auto& own) {
    return own.first.extension() == ".cu" || own.first == manifest::manifest_file_name;
  });
  files.merge(origin.files_for(report.plugin, kernels, options.folder));
  for (const std::string& warning : compile::warnings_in(files[manifest::manifest_file_name])) {
    report.warnings.push_back(text("{}.{}", report.plugin, warning));
  }
}

}  // namespace

NewReport new_plugin(const NewOptions& options) {
  NewReport report;
  report.folder = options.folder;
  const fs::path whole = (fs::absolute(options.folder) / "").lexically_normal();
  report.plugin = compile::to_plugin_name(whole.parent_path().filename().native());

  Files files = fill_template(report.plugin);
  if (!options.from.empty()) draft_project(options, files, report);
  const std::string origin = options.folder / manifest::manifest_file_name;
  const manifest::Manifest made =
      manifest::parse_manifest(files[manifest::manifest_file_name], origin);
  for (const auto& kernel : made.kernels) report.kernels.push_back(kernel.full_name);
  for (const auto& global : made.globals) report.globals.push_back(global.full_name);

  // The file that a draft is from may be in the folder already.
  std::erase_if(files, [&](const auto& file) {
    const fs::path path = options.folder / file.first;
    if (!fs::exists(path)) return false;
    if (is_file(path) && read_file(path) == file.second) return true;
    if (file.first != pyproject_file_name) {
      fail(Code::io, "{} is there already; nothing was written", path.native());
    }
    report.warnings.push_back(
        text("{} is there already, and is left as it is, so pip won't package the plugin unless it "
             "says how",
             path.native()));
    return true;
  });
  write_files(files, options.folder);
  for (const auto& [name, bytes] : files) report.files.push_back(name);
  return report;
}

}  // namespace kerndock::tools
