#include "registry/built_plugin.hpp"

#include <chrono>
#include <mutex>
#include <optional>

#include "backend/plugin_library.hpp"
#include "base/fail.hpp"
#include "base/fork.hpp"
#include "base/hash.hpp"
#include "image/checksum.hpp"
#include "image/plugin_tables.hpp"

namespace kerndock::registry {
namespace {

std::optional<std::string> manifest_in(const InputFile& file) {
  return image::read_manifest_section(image::Elf(file.bytes()));
}

std::vector<config::TunedEntry> tuning_in(const InputFile& file, const std::string& location) {
  return config::parse_tuning(
      image::read_text_section(image::Elf(file.bytes()), image::tuning_section,
                               config::max_tuning_bytes),
      location + "'s built-in tuning");
}

std::string sources_in(const InputFile& file) {
  return image::read_text_section(image::Elf(file.bytes()), image::sources_section,
                                  compile::max_embedded_text);
}

class BuiltPlugin : public Plugin {
 public:
  using Plugin::Plugin;

  std::vector<image::Image> images(std::span<const std::string> sources,
                                   const backend::DeviceInfo& /*device*/,
                                   const compile::Jit& /*jit*/) final {
    const std::lock_guard lock(mutex_);
    if (!images_) images_ = with_context("can't load " + location(), [&] { return load(); });
    return backend::images_from(*images_, sources);
  }

  [[nodiscard]] std::unique_ptr<compile::Sources> sources() const final {
    return std::make_unique<compile::Sources>(embedded().files, location());
  }

  /// One that no `kerndock build` made has no sums.
  [[nodiscard]] std::string source_sum(const std::string& file) const final {
    const auto& sums = embedded().sums;
    if (sums.contains(file)) return sums.at(file);
    if (const std::optional<InputFile> copy = library()) return sha256(copy->bytes());
    fail(Code::unsupported, "{} has no record of its sources; build it again", manifest().name);
  }

 protected:
  [[nodiscard]] std::unique_lock<ForkSafeMutex> lock_loading() const {
    return std::unique_lock(mutex_);
  }

 private:
  [[nodiscard]] virtual std::vector<image::Image> load() = 0;
  /// The text of that part of it. The caller holds the lock for these two.
  [[nodiscard]] virtual std::string read_sources() const = 0;

  [[nodiscard]] const compile::EmbeddedSources& embedded() const {
    const std::lock_guard lock(mutex_);
    if (!embedded_) embedded_ = compile::parse_embedded(read_sources());
    return *embedded_;
  }

  mutable ForkSafeMutex mutex_;
  mutable std::optional<compile::EmbeddedSources> embedded_;
  std::optional<std::vector<image::Image>> images_;
};

class LibraryPlugin final : public BuiltPlugin {
 public:
  using BuiltPlugin::BuiltPlugin;

  [[nodiscard]] std::vector<fs::path> files() const override { return {location()}; }

  [[nodiscard]] bool has_changed() const override {
    const auto lock = lock_loading();
    if (stamp_.empty()) return false;
    if (!sum_.empty()) return !is_file(location()) || sha256(read_file(location())) != sum_;
    return status().stamp() != stamp_;
  }

  [[nodiscard]] std::unique_ptr<Plugin> frozen() const override {
    const InputFile copy = checked_copy();
    auto made = std::make_unique<LibraryPlugin>(manifest(), location(),
                                                Sums{{"library", sha256(copy.bytes())}});
    made->set_built_in_tuning(tuning_in(copy, location()));
    return made;
  }

  [[nodiscard]] std::optional<InputFile> library() const override { return verified_copy(); }

 private:
  [[nodiscard]] FileStatus status() const { return file_status(location()).value_or(FileStatus{}); }

  [[nodiscard]] InputFile checked_copy() const {
    InputFile copy = InputFile(location()).private_copy();
    // This also refuses a file that is cut short, which the loader would crash on.
    if (manifest_in(copy) != manifest().source) {
      fail(Code::bad_plugin, "its manifest has changed since the runtime was made; reload it");
    }
    return copy;
  }

  [[nodiscard]] InputFile verified_copy() const {
    InputFile copy = checked_copy();
    if (!locked().empty() && sha256(copy.bytes()) != locked().begin()->second) {
      fail(Code::bad_plugin, "its SHA-256 is no longer the one {}",
           signer() ? "whose signature was verified; reload it" : "in the lock file");
    }
    return copy;
  }

  [[nodiscard]] std::string read_sources() const override {
    return stamp_.empty() ? sources_in(verified_copy()) : sources_;
  }

  [[nodiscard]] std::vector<image::Image> load() override {
    const FileStatus before = status();
    const InputFile copy = verified_copy();
    if (status().stamp() != before.stamp()) fail(Code::bad_plugin, "it is being written");
    // A file's time moves in ticks, so it can't show a change that comes soon after another.
    const bool is_fresh = std::chrono::system_clock::now().time_since_epoch() -
                              std::chrono::nanoseconds(before.changed) <
                          std::chrono::seconds(2);
    std::string sum = locked().empty() ? "" : locked().begin()->second;
    if (sum.empty() && is_fresh) sum = sha256(copy.bytes());
    image::verify_checksum(copy.bytes());
    std::vector<image::Image> images = load_library(copy, is_isolated());
    sources_ = sources_in(copy);
    stamp_ = before.stamp();
    sum_ = sum;
    return images;
  }

  // Of the file that was loaded.
  std::string stamp_;
  std::string sum_;
  std::string sources_;
};

class StaticPlugin final : public BuiltPlugin {
 public:
  explicit StaticPlugin(const kerndock_plugin& tables)
      : BuiltPlugin(
            manifest::parse_manifest(image::read_manifest(tables), "a static plugin's manifest"),
            "the executable"),
        tables_(tables) {
    set_built_in_tuning(config::parse_tuning(image::read_notes(tables).tuning,
                                             manifest().name + "'s built-in tuning"));
  }

 private:
  [[nodiscard]] std::string read_sources() const override {
    return std::string(image::read_notes(tables_).sources);
  }

  [[nodiscard]] std::vector<image::Image> load() override {
    if (is_isolated()) {
      fail(Code::bad_config,
           "{} matches plugins.isolate, but is linked into the program, and so can't be isolated",
           manifest().name);
    }
    return image::read_tables(tables_, nullptr).images;
  }

  const kerndock_plugin& tables_;
};

struct StaticPlugins {
  ForkSafeMutex mutex;
  std::vector<const kerndock_plugin*> tables;
};

StaticPlugins& registered() {
  // Made on first use, since plugins register before `main`, and kept until the very end.
  static StaticPlugins& kept = *std::make_unique<StaticPlugins>().release();
  return kept;
}

}  // namespace

std::vector<image::Image> load_library(const InputFile& copy, bool is_isolated) {
  if (!is_isolated) return backend::open_plugin_library(copy);
  image::Image unopened{image::ImageKind::unopened, copy.path()};
  unopened.own(copy.read(0, copy.size()));
  return {unopened};
}

std::unique_ptr<Plugin> read_library_plugin(const fs::path& path) {
  const InputFile file(path);
  std::optional<std::string> source =
      with_context(path.native(), [&] { return manifest_in(file); });
  if (!source) return nullptr;
  auto plugin =
      std::make_unique<LibraryPlugin>(manifest::parse_manifest(std::move(*source), path), path);
  plugin->set_built_in_tuning(with_context(path.native(), [&] { return tuning_in(file, path); }));
  return plugin;
}

std::vector<const kerndock_plugin*> static_plugins() {
  const std::lock_guard lock(registered().mutex);
  return registered().tables;
}

std::unique_ptr<Plugin> read_static_plugin(const kerndock_plugin& tables) {
  return with_context("a static plugin", [&] { return std::make_unique<StaticPlugin>(tables); });
}

}  // namespace kerndock::registry

void kerndock_register_plugin(const kerndock_plugin* plugin) {
  const std::lock_guard lock(kerndock::registry::registered().mutex);
  kerndock::registry::registered().tables.push_back(plugin);
}
