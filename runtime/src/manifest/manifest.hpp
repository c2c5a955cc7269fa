#pragma once

// A plugin.toml as a model, and the parsing of its text into that.

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "manifest/build_settings.hpp"
#include "manifest/linked_files.hpp"
#include "manifest/source_kind.hpp"
#include "manifest/version.hpp"
#include "schema/schema.hpp"

namespace kerndock::manifest {

inline constexpr std::string_view manifest_file_name = "plugin.toml";
inline constexpr std::size_t max_kernels = 4096;
inline constexpr std::size_t max_requirements = 64;

/// Another plugin that this one calls, and the versions of it that will do.
struct Requirement {
  std::string plugin;
  VersionRange range;
  int line = 0;
};

/// A `__constant__` or `__device__` variable that a host may set and read.
struct GlobalSchema {
  std::string name;
  std::string full_name;  ///< `plugin.global`.
  std::string entry;      ///< As the source spells it.
  /// As a kernel's are.
  std::vector<std::string> sources;
  std::vector<std::string> listed_sources;
  Type type;
  std::int64_t count = 1;
  int line = 0;

  [[nodiscard]] std::size_t bytes() const { return static_cast<std::size_t>(count) * type.size; }
};

/// A `plugin.toml`, read and checked.
struct Manifest {
  std::string name;
  std::string version;
  std::string doc{};
  Meta meta{};
  std::vector<Requirement> requirements{};
  std::vector<schema::KernelSchema> kernels;
  std::vector<GlobalSchema> globals{};
  BuildSettings build;
  LinkedFiles linked;

  std::string origin;  ///< What messages call the file.
  std::string source;  ///< Its text.
  /// Its kernels are a deployment's pipelines. It requires nothing, since they may call any plugin.
  bool is_of_deployment = false;

  /// By its bare name, or null.
  [[nodiscard]] const schema::KernelSchema* find(std::string_view kernel) const;
};

/// Throws `ORIGIN:LINE: ...` at the first thing that is wrong.
Manifest parse_manifest(std::string source, std::string origin);

/// What a deployment's pipelines are the kernels of.
inline constexpr std::string_view pipelines_name = "pipelines";

/// The `[pipelines]` of a deployment file, whose other keys it doesn't read.
Manifest parse_pipelines(std::string source, std::string origin);

/// Whether `name` can be a plugin's: letters, digits, `_` and `-`.
bool is_plugin_name(std::string_view name);

}  // namespace kerndock::manifest
