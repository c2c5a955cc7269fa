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
  root.check_version(format_version);
  root.allow_only({"version", "tuning", "plugins"});
  Lock lock;
  if (const TomlValue* tuning = root.find("tuning")) lock.tuning = tuning->string();
  for (const TomlValue& plugin : root.at("plugins").members()) {
    for (const TomlValue& file : plugin.members()) {
      lock.plugins[plugin.key()][file.key()] = file.string();
    }
  }
  return lock;
}

void write_lock(const fs::path& path, const Lock& lock) {
  std::string toml = text("# SHA-256 sums, from `kerndock lock`.\nversion = {}\n", format_version);
  if (!lock.tuning.empty()) toml += text("tuning = \"{}\"\n", lock.tuning);
  toml += "\n[plugins]\n";
  for (const auto& [plugin, sums] : lock.plugins) {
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
  const auto listed = lock.plugins.find(frozen.manifest().name);
  if (listed == lock.plugins.end()) return "it is not in the lock file";
  for (const auto& [file, sum] : frozen.locked()) {
    const auto expected = listed->second.find(file);
    if (expected != listed->second.end() && expected->second == sum) continue;
    return text("the SHA-256 of its {} is {}, but the lock file has {}", file, sum,
                expected != listed->second.end() ? expected->second : "none");
  }
  return listed->second == frozen.locked() ? "" : "it lacks some files that the lock file lists";
}

}  // namespace kerndock::registry
