#include "registry/lock.hpp"

#include <array>

#include "base/encoding.hpp"
#include "base/fail.hpp"
#include "base/toml.hpp"

namespace kerndock::registry {
namespace {

constexpr int format_version = 1;
constexpr std::size_t max_lock_bytes = std::size_t{16} << 20;

}  // namespace

Lock read_lock(const fs::path& path) {
  if (!is_file(path)) {
    fail(Code::bad_config, "the lock file {} is not there; `kerndock lock` writes it",
         path.native());
  }
  const TomlValue root = TomlValue::parse(read_text_file(path, max_lock_bytes), path,
                                          Code::bad_config, max_lock_bytes);
  if (const TomlValue& version = root.at("version"); version.integer() != format_version) {
    version.refuse(text("it is of version {}, but this Kerndock reads version {}",
                        version.integer(), format_version));
  }
  root.allow_only({"version", "plugins"});
  Lock lock;
  for (const TomlValue& plugin : root.at("plugins").members()) {
    for (const TomlValue& file : plugin.members()) lock[plugin.key()][file.key()] = file.string();
  }
  return lock;
}

void write_lock(const fs::path& path, const Lock& lock) {
  std::string toml =
      text("# SHA-256 sums, from `kerndock lock`.\nversion = {}\n\n[plugins]\n", format_version);
  for (const auto& [plugin, sums] : lock) {
    toml += text("\n[plugins.{}]\n", plugin);
    for (const auto& [file, sum] : sums) toml += text("{} = \"{}\"\n", json_string(file), sum);
  }
  if (toml.size() > max_lock_bytes) {
    fail(Code::bad_config, "the lock would have {} bytes, but the limit is {}", toml.size(),
         max_lock_bytes);
  }
  overwrite_file(path, std::array{std::string_view(toml)});
}

std::string compare_with_lock(const Lock& lock, const Plugin& frozen) {
  const auto listed = lock.find(frozen.manifest().name);
  if (listed == lock.end()) return "it is not in the lock file";
  for (const auto& [file, sum] : frozen.locked()) {
    const auto expected = listed->second.find(file);
    if (expected != listed->second.end() && expected->second == sum) continue;
    return text("the SHA-256 of its {} is {}, but the lock file has {}", file, sum,
                expected != listed->second.end() ? expected->second : "none");
  }
  return listed->second == frozen.locked() ? "" : "it lacks some files that the lock file lists";
}

}  // namespace kerndock::registry
