#include "compile/embedded_sources.hpp"

#include <algorithm>
#include <boost/algorithm/hex.hpp>

#include "base/fail.hpp"
#include "base/hash.hpp"
#include "base/toml.hpp"
#include "compile/includes.hpp"

namespace kerndock::compile {
namespace {

constexpr int embedded_version = 1;

Includes reach_of_file(const Sources& sources, const manifest::Manifest& manifest,
                       const std::string& file) {
  Includes reach = find_includes(sources, file, manifest.build, manifest.linked.after(file));
  if (reach.complete) return reach;
  fail(Code::unsupported, "a macro names a header of {}, so an edit of that could go unseen", file);
}

/// It adds none of them if it throws.
void add_reach(const Includes& reach, const Sources& sources, Sources::Files& files) {
  Sources::Files all = files;
  for (const fs::path& file : reach.files) {
    if (file.is_absolute()) fail(Code::unsupported, "it names a file by an absolute path");
    const std::string bytes = sources.read(file);
    if (all.try_emplace(file.lexically_normal(), bytes).first->second != bytes) {
      fail(Code::unsupported, "by way of a link, {} names two files", file.native());
    }
  }
  std::size_t bytes = 0;
  for (const auto& each : all) bytes += each.second.size();
  if (bytes > max_embedded_bytes) {
    fail(Code::unsupported, "they would pass the limit of {} bytes", max_embedded_bytes);
  }
  files = std::move(all);
}

std::string read_embedded_file(const TomlValue& file) {
  const fs::path name = file.key();
  if (!name.has_filename() || name.is_absolute() || name != name.lexically_normal() ||
      name.filename() == "." || name.filename() == "..") {
    file.refuse(text("'{:.128}' is not a relative path of a file", file.key()));
  }
  try {
    return boost::algorithm::unhex(file.string());
  } catch (const boost::algorithm::hex_decode_error&) {
    file.refuse("a file must be in hexadecimal digits");
  }
}

}  // namespace

std::string source_sum(const Sources& sources, const manifest::Manifest& manifest,
                       const std::string& file) {
  const manifest::BuildSettings& build = manifest.build;
  const manifest::SourceKind kind = manifest::source_kind(file).value();
  const bool is_text = kind != manifest::SourceKind::cubin && kind != manifest::SourceKind::fatbin;
  std::string all;
  for (const fs::path& reached : reach_of_file(sources, manifest, file).files) {
    all += sha256(is_text ? clean_source(sources.read(reached)) : sources.read(reached));
  }
  for (const auto* list : {&build.pre_include, &build.defines, &build.flags}) {
    for (const std::string& item : *list) all += json_string(item);
    all += '\n';
  }
  return sha256(all + (build.cpu_from_source ? "from source" : ""));
}

EmbeddedSources collect_sources(const manifest::Manifest& manifest, const Sources& sources,
                                std::vector<std::string>& warnings) {
  const auto varies = [](const schema::Constant& constant) { return constant.values.size() > 1; };
  EmbeddedSources embedded;
  std::map<std::string, bool> is_wanted;  // By file.
  for (const schema::KernelSchema& kernel : manifest.kernels) {
    if (!kernel.is_launched()) continue;
    for (const std::string& source : kernel.sources) {
      is_wanted[manifest::file_of(source)] |=
          manifest.build.embed_sources && std::ranges::any_of(kernel.constants, varies);
    }
  }
  for (const auto& [file, is_embedded] : is_wanted) {
    try {
      embedded.sums[file] = source_sum(sources, manifest, file);
      if (is_embedded) add_reach(reach_of_file(sources, manifest, file), sources, embedded.files);
    } catch (const Error& error) {
      if (!is_embedded) continue;
      warnings.push_back(
          text("the built plugin's constants can't be tuned for {}, since its "
               "files aren't embedded: {}",
               file, error.what()));
    }
  }
  return embedded;
}

std::string spell_embedded(const EmbeddedSources& embedded) {
  std::string toml = text("version = {}\n[sums]\n", embedded_version);
  for (const auto& [file, sum] : embedded.sums) {
    toml += text("{} = \"{}\"\n", json_string(file), sum);
  }
  toml += "[files]\n";
  for (const auto& [file, bytes] : embedded.files) {
    toml += text("{} = \"{}\"\n", json_string(file), boost::algorithm::hex(bytes));
  }
  return toml;
}

EmbeddedSources parse_embedded(std::string_view toml) {
  if (toml.empty()) return {};
  const TomlValue root =
      TomlValue::parse(toml, "its embedded sources", Code::bad_plugin, max_embedded_text);
  root.check_version(embedded_version);
  EmbeddedSources embedded;
  for (const TomlValue& sum : root.at("sums").members()) embedded.sums[sum.key()] = sum.string();
  for (const TomlValue& file : root.at("files").members()) {
    embedded.files[file.key()] = read_embedded_file(file);
  }
  return embedded;
}

}  // namespace kerndock::compile
