#pragma once

// Reading a manifest from disk, which manifest/ leaves to its callers.

#include "base/file.hpp"
#include "manifest/manifest.hpp"

namespace kerndock::compile {

struct ManifestFile {
  manifest::Manifest manifest;
  fs::path folder;  ///< What its paths are relative to. It is absolute.
};

/// Reads a manifest, given its path or the folder that holds it as `plugin.toml`.
ManifestFile read_manifest_file(const fs::path& path);

}  // namespace kerndock::compile
