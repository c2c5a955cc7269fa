#include "registry/source_plugin.hpp"

#include <algorithm>
#include <mutex>
#include <utility>

#include "base/fail.hpp"
#include "base/fork.hpp"
#include "base/hash.hpp"
#include "compile/inputs.hpp"
#include "compile/manifest_file.hpp"
#include "manifest/read_constants.hpp"
#include "registry/source_loader.hpp"

namespace kerndock::registry {
namespace {

class MemoryPlugin final : public Plugin {
 public:
  MemoryPlugin(manifest::Manifest manifest, compile::Sources::Files files,
               std::string location = "memory", Sums locked = {})
      : Plugin(std::move(manifest), std::move(location), std::move(locked)),
        files_(std::move(files)) {}

  [[nodiscard]] bool needs_compiling() const override { return true; }

  std::vector<image::Image> images(std::span<const std::string> sources,
                                   const backend::DeviceInfo& device,
                                   const compile::Jit& jit) override {
    const compile::Sources files(files_, location());
    return SourceLoader{files, device, jit, is_isolated()}.load(manifest(), sources);
  }

  [[nodiscard]] std::unique_ptr<compile::Sources> sources() const override {
    return std::make_unique<compile::Sources>(files_, location());
  }

 private:
  compile::Sources::Files files_;
};

class FolderPlugin final : public Plugin {
 public:
  FolderPlugin(manifest::Manifest manifest, const fs::path& folder)
      : Plugin(std::move(manifest), folder) {}

  [[nodiscard]] bool needs_compiling() const override { return true; }

  std::vector<image::Image> images(std::span<const std::string> sources,
                                   const backend::DeviceInfo& device,
                                   const compile::Jit& jit) override {
    std::map<std::string, std::string> read;
    for (const std::string& source : sources) read[source] = reach(source).fingerprint;
    const compile::Sources files(location());
    SourceLoader loader{files, device, jit, is_isolated()};
    std::vector<image::Image> compiled = loader.load(manifest(), sources);
    const std::lock_guard lock(mutex_);
    fingerprints_.merge(read);
    inputs_.merge(loader.inputs);
    return compiled;
  }

  [[nodiscard]] std::unique_ptr<compile::Sources> sources() const override {
    return std::make_unique<compile::Sources>(location());
  }

  [[nodiscard]] bool has_changed() const override {
    const compile::Sources files(location());
    const std::lock_guard lock(mutex_);
    const auto differs = [&](const auto& read) {
      return reach(read.first).fingerprint != read.second;
    };
    const auto holds = [&](const auto& made) { return compile::inputs_hold(made.second, files); };
    return std::any_of(fingerprints_.begin(), fingerprints_.end(), differs) ||
           !std::all_of(inputs_.begin(), inputs_.end(), holds);
  }

  [[nodiscard]] std::vector<fs::path> files() const override {
    std::vector<fs::path> all;
    for (const compile::Unit& unit : compile::units_of(manifest())) {
      for (const fs::path& file : reach(unit.source).files) all.push_back(location() / file);
    }
    for (const std::string& library : manifest().build.link) {
      if (library.find('/') != std::string::npos) all.push_back(fs::path(location()) / library);
    }
    return all;
  }

  [[nodiscard]] std::unique_ptr<Plugin> frozen() const override {
    std::map<std::string, std::string> contents;
    Sums sums{{std::string(manifest::manifest_file_name), sha256(manifest().source)}};
    const std::string folder = (fs::path(location()) / "").native();
    for (const compile::Unit& unit : compile::units_of(manifest())) {
      if (!reach(unit.source).complete) {
        fail(Code::bad_plugin, "it can't be locked or signed: {} names a header through a macro",
             unit.source);
      }
    }
    for (const fs::path& file : files()) {
      if (!file.native().starts_with(folder)) {
        fail(Code::bad_plugin, "it can't be locked or signed: it names {} by an absolute path",
             file.native());
      }
      const std::string name = fs::path(file.native().substr(folder.size())).lexically_normal();
      const std::string sum = sha256(contents[name] = read_file(file));
      if (sums.try_emplace(name, sum).first->second != sum) {
        fail(Code::bad_plugin, "it can't be locked or signed: by way of a link, {} names two files",
             name);
      }
    }
    return std::make_unique<MemoryPlugin>(manifest(), std::move(contents), location(),
                                          std::move(sums));
  }

 private:
  [[nodiscard]] compile::Includes reach(const std::string& source) const {
    return reach_of(compile::Sources(location()), source, manifest().build,
                    manifest().linked.after(manifest::file_of(source)));
  }

  mutable ForkSafeMutex mutex_;
  std::map<std::string, std::string> fingerprints_;  ///< By source, as it was compiled.
  decltype(SourceLoader::inputs) inputs_;
};

}  // namespace

std::unique_ptr<Plugin> read_source_plugin(const fs::path& path) {
  compile::ManifestFile file = compile::read_manifest_file(path);
  return std::make_unique<FolderPlugin>(std::move(file.manifest), file.folder);
}

std::unique_ptr<Plugin> make_memory_plugin(std::string manifest,
                                           std::map<std::string, std::string> files,
                                           const std::map<std::string, std::string>& defines) {
  manifest::Manifest parsed =
      manifest::parse_manifest(std::move(manifest), std::string(manifest::manifest_file_name));
  std::vector<std::string>& all = parsed.build.defines;
  for (const auto& define : defines) {
    manifest::erase_define(all, define.first);
    manifest::check_define(all.emplace_back(define.first + "=" + define.second));
  }
  for (const schema::KernelSchema& kernel : parsed.kernels) {
    manifest::check_is_not_defined(kernel, all);
  }
  std::vector<std::string> names;
  compile::Sources::Files by_normal_path;
  for (auto& [name, bytes] : std::exchange(files, {})) {
    const fs::path path = fs::path(name).lexically_normal();
    if (!path.has_filename() || path.is_absolute() || *path.begin() == ".." || path == ".") {
      fail(Code::bad_argument,
           "'{}' can't name a file in memory: it must be a relative path inside the plugin", name);
    }
    by_normal_path[names.emplace_back(path)] = std::move(bytes);
  }
  for (const compile::Unit& unit : compile::units_of(parsed)) {
    for (const std::string& file : unit.files()) {
      if (by_normal_path.contains(file)) continue;
      unit.refuse(unit.first_to_list(file),
                  text("its source {} is not among the files{}", file, did_you_mean(file, names)));
    }
  }
  return std::make_unique<MemoryPlugin>(std::move(parsed), std::move(by_normal_path));
}

}  // namespace kerndock::registry
