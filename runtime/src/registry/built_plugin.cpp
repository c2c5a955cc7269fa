#include "registry/built_plugin.hpp"

#include <algorithm>
#include <iterator>
#include <mutex>
#include <optional>

#include "base/fail.hpp"
#include "base/library.hpp"
#include "image/plugin_tables.hpp"

namespace kerndock {
namespace {

std::optional<std::string> manifest_in(const InputFile& file) {
  return read_manifest_section(
      Elf(file.size(), [&](std::uint64_t at, std::size_t count) { return file.read(at, count); }));
}

class BuiltPlugin : public Plugin {
 public:
  using Plugin::Plugin;

  std::vector<Image> images(std::span<const std::string> sources, const DeviceInfo& /*device*/,
                            const Jit& /*jit*/) final {
    const std::lock_guard lock(mutex_);
    if (!images_) images_ = about("can't load " + location(), [&] { return load(); });
    std::vector<Image> wanted;
    std::copy_if(images_->begin(), images_->end(), std::back_inserter(wanted), [&](const Image& i) {
      return std::find(sources.begin(), sources.end(), i.source) != sources.end();
    });
    return wanted;
  }

 private:
  [[nodiscard]] virtual std::vector<Image> load() const = 0;

  std::mutex mutex_;
  std::optional<std::vector<Image>> images_;
};

class LibraryPlugin final : public BuiltPlugin {
 public:
  using BuiltPlugin::BuiltPlugin;

 private:
  [[nodiscard]] std::vector<Image> load() const override {
    const InputFile copy = InputFile(location()).private_copy();
    // This also refuses a file that is cut short, which the loader would crash on.
    if (manifest_in(copy) != manifest().source) {
      fail(Code::bad_plugin, "its manifest has changed since the runtime was made");
    }
    return load_library(copy);
  }
};

class StaticPlugin final : public BuiltPlugin {
 public:
  explicit StaticPlugin(const kerndock_plugin& tables)
      : BuiltPlugin(parse_manifest(read_manifest(tables), "a static plugin's manifest"),
                    "the executable"),
        tables_(tables) {}

 private:
  [[nodiscard]] std::vector<Image> load() const override {
    return read_tables(tables_, nullptr).images;
  }

  const kerndock_plugin& tables_;
};

struct StaticPlugins {
  std::mutex mutex;
  std::vector<const kerndock_plugin*> tables;
};

StaticPlugins& registered() {
  // Made on first use, since plugins register before `main`, and kept until the very end.
  static StaticPlugins& kept = *std::make_unique<StaticPlugins>().release();
  return kept;
}

}  // namespace

std::vector<Image> load_library(const InputFile& copy) {
  const auto library = std::make_shared<Library>(Library::open_copy(copy));
  auto* entry = library->find<decltype(kerndock_plugin_entry)>("kerndock_plugin_entry");
  if (entry == nullptr) fail(Code::bad_plugin, "it doesn't export kerndock_plugin_entry");
  const kerndock_plugin* tables = entry();
  if (tables == nullptr) fail(Code::bad_plugin, "its kerndock_plugin_entry returned null");
  return read_tables(*tables, library).images;
}

std::unique_ptr<Plugin> read_library_plugin(const fs::path& path) {
  const InputFile file(path);
  std::optional<std::string> source = about(path.native(), [&] { return manifest_in(file); });
  if (!source) return nullptr;
  return std::make_unique<LibraryPlugin>(parse_manifest(std::move(*source), path), path);
}

std::vector<const kerndock_plugin*> static_plugins() {
  const std::lock_guard lock(registered().mutex);
  return registered().tables;
}

std::unique_ptr<Plugin> read_static_plugin(const kerndock_plugin& tables) {
  return about("a static plugin", [&] { return std::make_unique<StaticPlugin>(tables); });
}

}  // namespace kerndock

void kerndock_register_plugin(const kerndock_plugin* plugin) {
  const std::lock_guard lock(kerndock::registered().mutex);
  kerndock::registered().tables.push_back(plugin);
}
