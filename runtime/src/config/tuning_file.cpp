#include "config/tuning_file.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/encoding.hpp"
#include "base/fail.hpp"
#include "base/toml.hpp"
#include "manifest/read_variant.hpp"

namespace kerndock::config {
namespace {

constexpr int tuning_version = 1;

NamedIntegers read_integers(const TomlValue* table) {
  NamedIntegers values;
  if (table == nullptr) return values;
  for (const TomlValue& value : table->members()) values.emplace_back(value.key(), value.integer());
  return values;
}

double read_time(const TomlValue* value) {
  if (value == nullptr) return 0;
  if (!std::isfinite(value->number())) value->refuse(value->key() + " must be a finite number");
  return value->number();
}

TunedEntry read_tuned_entry(const TomlValue& table, const std::string& origin) {
  table.allow_only({"kernel", "function", "device", "arch", "sizes", "exact", "constants", "block",
                    "code", "microseconds", "default_microseconds"});
  const TomlValue* block = table.find("block");
  return {.kernel = table.at("kernel").string(),
          .choice = {table.at("function").string(),
                     {read_integers(table.find("constants")),
                      block != nullptr ? manifest::read_axes(*block) : Dim3{}}},
          .device = table.at("device").string(),
          .arch = table.at("arch").string(),
          .sizes = read_integers(table.find("sizes")),
          .is_exact = table.find("exact") != nullptr && table.at("exact").boolean(),
          .code = table.at("code").string(),
          .microseconds = read_time(table.find("microseconds")),
          .default_microseconds = read_time(table.find("default_microseconds")),
          .origin = text("{}:{}", origin, table.line())};
}

std::string spell_integers(const NamedIntegers& values) {
  std::vector<std::string> parts;
  for (const auto& [name, value] : values) {
    parts.push_back(text("{} = {}", is_identifier(name) ? name : json_string(name), value));
  }
  return parts.empty() ? "{}" : text("{{ {} }}", join(parts, ", "));
}

std::string spell_tuned_entry(const TunedEntry& entry) {
  const auto& [constants, block] = entry.choice.configuration;
  std::string toml =
      text("\n[[tuned]]\nkernel = {}\nfunction = {}\ndevice = {}\narch = {}\nsizes = {}\n",
           json_string(entry.kernel), json_string(entry.choice.function), json_string(entry.device),
           json_string(entry.arch), spell_integers(entry.sizes));
  if (entry.is_exact) toml += "exact = true\n";
  toml += text("constants = {}\n", spell_integers(constants));
  if (block.axes != 0) toml += text("block = [{}, {}, {}]\n", block.x, block.y, block.z);
  return toml + text("code = {}\nmicroseconds = {:.3f}\ndefault_microseconds = {:.3f}\n",
                     json_string(entry.code), entry.microseconds, entry.default_microseconds);
}

}  // namespace

std::vector<TunedEntry> parse_tuning(std::string_view toml, const std::string& origin) {
  const TomlValue root = TomlValue::parse(toml, origin, Code::bad_config, max_tuning_bytes);
  if (root.members().empty()) return {};
  if (root.find("version") == nullptr) root.refuse("it has no version, so it is no tuning file");
  root.check_version(tuning_version);
  root.allow_only({"version", "tuned"});
  std::vector<TunedEntry> entries;
  if (const TomlValue* list = root.find("tuned")) {
    for (const TomlValue& table : list->items()) entries.push_back(read_tuned_entry(table, origin));
  }
  return entries;
}

std::string spell_tuning(std::span<const TunedEntry> entries) {
  std::string toml =
      text("# From `kerndock tune`, which rewrites it and keeps no comments.\nversion = {}\n",
           tuning_version);
  for (const TunedEntry& entry : entries) toml += spell_tuned_entry(entry);
  return toml;
}

std::string read_tuning_bytes(const fs::path& path) {
  if (!is_file(path)) {
    fail(Code::bad_config, "the tuning file {} is not there; `kerndock tune -o` writes it",
         path.native());
  }
  return read_file(path, max_tuning_bytes);
}

std::vector<TunedEntry> decode_tuning(std::string bytes, const fs::path& path) {
  return parse_tuning(with_context(path.native(), [&] { return decode_text(std::move(bytes)); }),
                      path);
}

std::vector<TunedEntry> open_tuning_file(const fs::path& path) {
  check_can_write(path);
  return is_file(path) ? decode_tuning(read_tuning_bytes(path), path) : std::vector<TunedEntry>();
}

void add_to_tuning_file(const fs::path& path, const TunedEntry& entry) {
  const Descriptor turn = lock_folder_of(path);
  std::vector<TunedEntry> entries = open_tuning_file(path);
  const auto old = std::ranges::find_if(entries, [&](const TunedEntry& other) {
    return other.kernel == entry.kernel && other.choice.function == entry.choice.function &&
           other.device == entry.device && std::ranges::is_permutation(other.sizes, entry.sizes);
  });
  if (old != entries.end()) {
    *old = entry;
  } else {
    entries.push_back(entry);
  }
  const std::string toml = spell_tuning(entries);
  if (toml.size() > max_tuning_bytes) {
    fail(Code::bad_config, "{} would have {} bytes, but the limit is {}", path.native(),
         toml.size(), max_tuning_bytes);
  }
  overwrite_file(path, std::array{std::string_view(toml)});
}

}  // namespace kerndock::config
