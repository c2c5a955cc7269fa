#include "manifest/manifest.hpp"

#include <algorithm>
#include <utility>

#include "base/fail.hpp"
#include "base/toml.hpp"
#include "manifest/keys.hpp"
#include "manifest/meta.hpp"
#include "manifest/read_backward.hpp"
#include "manifest/read_build.hpp"
#include "manifest/read_constants.hpp"
#include "manifest/read_kernel.hpp"
#include "manifest/read_variant.hpp"
#include "manifest/spelled_out.hpp"
#include "schema/layout.hpp"

namespace kerndock::manifest {
namespace {

/// Joins the lists of .cu files, and has each kernel and global go by its group's first file.
void link_sources(const TomlValue& kernels, Manifest& manifest) {
  const auto for_each_cuda = [&](const auto& action) {
    const auto visit = [&](auto& item) {
      if (!item.sources.empty() && source_kind(item.sources.front()) == SourceKind::cuda) {
        action(item);
      }
    };
    for (schema::KernelSchema& kernel : manifest.kernels) visit(kernel);
    for (GlobalSchema& global : manifest.globals) visit(global);
  };
  kernels.blame([&] { for_each_cuda([&](auto& item) { manifest.linked.join(item.sources); }); });
  for_each_cuda([&](auto& item) {
    item.listed_sources = std::move(item.sources);
    item.sources = {manifest.linked.first_of(item.listed_sources.front())};
  });
}

void settle_constants(const TomlValue& kernels, Manifest& manifest) {
  share_macros(kernels.members(), manifest.kernels);
  for (const schema::KernelSchema& kernel : manifest.kernels) {
    if (kernel.constants.empty()) continue;
    const TomlValue& constants =
        kernels.members()[&kernel - manifest.kernels.data()].at("constants");
    constants.blame([&] { check_is_not_defined(kernel, manifest.build.defines); });
    const std::string file = file_of(kernel.sources.front());
    const auto is_in_file = [&](const GlobalSchema& global) { return global.sources[0] == file; };
    if (file != kernel.sources.front() && std::ranges::any_of(manifest.globals, is_in_file)) {
      constants.refuse(
          text("an earlier kernel of {} gives one of these another default, and the two can't be "
               "compiled apart, since they share its globals; give them different names",
               file));
    }
  }
}

/// Reads `f32`, `f32[9]` or `f32[3, 3]`.
void read_global_type(std::string_view spelling, GlobalSchema& global) {
  const std::size_t bracket = std::min(spelling.find('['), spelling.size());
  global.type = schema::parse_type(trim(spelling.substr(0, bracket)));
  if (bracket == spelling.size()) return;
  std::vector<std::int64_t> extents;
  for (const auto extent :
       split(spelling.substr(bracket + 1, spelling.size() - bracket - 2), ',')) {
    extents.push_back(parse_integer(trim(extent)).value_or(0));
    if (extents.back() < 1 || !spelling.ends_with(']')) {
      fail(Code::bad_manifest, "type '{}' must look like f32 or f32[9]", spelling);
    }
  }
  global.count = Layout(Shape(extents)).count();
  schema::size_in_bytes(global.count, global.type);
}

GlobalSchema read_global(const TomlValue& table, const std::string& plugin) {
  check_key_is_name(table, "global");
  table.allow_only({"source", "type", "entry", "doc"});
  GlobalSchema global;
  global.name = table.key();
  global.full_name = plugin + "." + global.name;
  global.entry = string_or(table, "entry", global.name);
  global.sources = read_sources(table.at("source"), false);
  global.line = table.line();
  const std::string& type = table.at("type").string();
  table.at("type").blame([&] { read_global_type(type, global); });
  table.blame([&] { check_spelling("entry", global.entry); });
  return global;
}

void check_plugin_name(const std::string& name, const TomlValue& at) {
  if (is_plugin_name(name)) return;
  at.refuse(text("'{:.128}' can't name a plugin: use up to {} letters, digits, '_' and '-'", name,
                 max_name_length));
}

void read_requirements(const TomlValue& table, Manifest& manifest) {
  if (table.members().size() > max_requirements) {
    table.refuse(text("a plugin requires at most {} others, not {}", max_requirements,
                      table.members().size()));
  }
  for (const TomlValue& entry : table.members()) {
    check_plugin_name(entry.key(), entry);
    const std::string& range = entry.string();
    manifest.requirements.push_back(
        {entry.key(), entry.blame([&] { return VersionRange(range); }), entry.line()});
  }
}

void read_header(const TomlValue& plugin, Manifest& manifest) {
  plugin.allow_only({"name", "version", "doc", "requires", "meta"});
  manifest.name = plugin.at("name").string();
  const TomlValue* version = plugin.find("version");
  manifest.version = version != nullptr ? read_line(*version) : "0.0.0";
  manifest.doc = string_or(plugin, "doc", "");
  manifest.meta = read_table(plugin, "meta");
  check_plugin_name(manifest.name, plugin.at("name"));
  if (const TomlValue* table = plugin.find("requires")) read_requirements(*table, manifest);
}

}  // namespace

const schema::KernelSchema* Manifest::find(std::string_view kernel) const {
  const auto found = std::ranges::find(kernels, kernel, &schema::KernelSchema::name);
  return found != kernels.end() ? &*found : nullptr;
}

Manifest parse_pipelines(std::string source, std::string origin) {
  const TomlValue root = TomlValue::parse(source, origin, Code::bad_config);
  const TomlValue& pipelines = root.at(pipelines_name);
  if (pipelines.members().size() > max_kernels) {
    pipelines.refuse(text("a deployment has at most {} pipelines, not {}", max_kernels,
                          pipelines.members().size()));
  }
  check_spelled_out_size(pipelines);
  Manifest manifest;
  manifest.is_of_deployment = true;
  manifest.name = pipelines_name;
  manifest.version = "0.0.0";
  manifest.doc = "The deployment's pipelines.";
  manifest.meta = {Meta::Table()};
  for (const TomlValue& pipeline : pipelines.members()) {
    std::ignore = pipeline.at("steps");
    manifest.kernels.push_back(read_kernel(pipeline, manifest.name, {}));
  }
  read_backwards(pipelines.members(), manifest.kernels);
  manifest.source = std::move(source);
  manifest.origin = std::move(origin);
  return manifest;
}

bool is_plugin_name(std::string_view name) {
  return !name.empty() && name.size() <= max_name_length && name.front() != '-' &&
         std::all_of(name.begin(), name.end(),
                     [](char c) { return is_name_character(c) || c == '-'; });
}

Manifest parse_manifest(std::string source, std::string origin) {
  const TomlValue root = TomlValue::parse(source, origin, Code::bad_manifest);
  root.allow_only({"plugin", "kernels", "globals", "build"});

  Manifest manifest;
  read_header(root.at("plugin"), manifest);
  if (const TomlValue* build = root.find("build")) manifest.build = read_build(*build);

  const TomlValue& kernels = root.at("kernels");
  if (kernels.members().empty() || kernels.members().size() > max_kernels) {
    kernels.refuse(
        text("a plugin has from 1 to {} kernels, not {}", max_kernels, kernels.members().size()));
  }
  check_spelled_out_size(kernels);
  std::vector<std::string> global_names;
  if (const TomlValue* globals = root.find("globals")) {
    for (const TomlValue& global : globals->members()) {
      manifest.globals.push_back(read_global(global, manifest.name));
      global_names.push_back(global.key());
    }
  }
  for (const TomlValue& kernel : kernels.members()) {
    manifest.kernels.push_back(read_kernel(kernel, manifest.name, global_names));
  }
  read_backwards(kernels.members(), manifest.kernels);
  link_sources(kernels, manifest);
  settle_constants(kernels, manifest);
  manifest.source = std::move(source);
  manifest.origin = std::move(origin);
  return manifest;
}

}  // namespace kerndock::manifest
