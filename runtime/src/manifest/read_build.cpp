#include "manifest/read_build.hpp"

#include <algorithm>

#include "base/encoding.hpp"
#include "base/fail.hpp"
#include "image/target.hpp"
#include "manifest/build_flags.hpp"

namespace kerndock::manifest {
namespace {

std::span<const TomlValue> listed(const TomlValue& table, std::string_view key) {
  const TomlValue* value = table.find(key);
  return value != nullptr ? value->one_or_more() : std::span<const TomlValue>();
}

/// Reads `["A", "B=2"]` or `{ B = 2 }`.
std::vector<std::string> read_defines(const TomlValue& value) {
  std::vector<std::string> defines;
  if (value.kind() == TomlValue::Kind::table) {
    for (const TomlValue& define : value.members()) {
      const bool is_number = define.kind() == TomlValue::Kind::integer;
      defines.push_back(define.key() + "=" +
                        (is_number ? std::to_string(define.integer()) : define.string()));
    }
  } else {
    defines = value.strings();
  }
  for (const std::string& define : defines) value.blame([&] { check_define(define); });
  return defines;
}

void read_cpu(const TomlValue& value, BuildSettings& build) {
  build.cpu_from_source = value.kind() == TomlValue::Kind::string && value.string() == "source";
  if (!build.cpu_from_source && value.kind() != TomlValue::Kind::boolean) {
    value.refuse("cpu must be true, false or \"source\"");
  }
  build.cpu = build.cpu_from_source || value.boolean();
}

}  // namespace

const std::string& read_line(const TomlValue& value) {
  const std::string& line = value.string();
  if (line.find_first_of("\n\t") != std::string::npos || printable(line) != line) {
    value.refuse(text("{} holds a control character; in TOML, \\ starts one unless it is doubled",
                      value.key()));
  }
  return line;
}

BuildSettings read_build(const TomlValue& table) {
  table.allow_only({"include", "defines", "flags", "archs", "link", "cpu", "embed_sources"});
  BuildSettings build;
  if (const TomlValue* embed = table.find("embed_sources")) build.embed_sources = embed->boolean();
  if (const TomlValue* cpu = table.find("cpu")) read_cpu(*cpu, build);
  if (const TomlValue* defines = table.find("defines")) build.defines = read_defines(*defines);
  for (const TomlValue& folder : listed(table, "include")) {
    build.include.push_back(read_line(folder));
  }
  for (const TomlValue& library : listed(table, "link")) build.link.push_back(read_line(library));
  FlagSorter flags(build);
  for (const TomlValue& flag : listed(table, "flags")) {
    const std::string& word = read_line(flag);
    flag.blame([&] { flags.add(word); });
  }
  flags.finish();
  for (const TomlValue& arch : listed(table, "archs")) {
    build.archs.push_back(arch.string());
    arch.blame([&] { image::parse_target(build.archs.back()); });
  }
  return build;
}

}  // namespace kerndock::manifest
